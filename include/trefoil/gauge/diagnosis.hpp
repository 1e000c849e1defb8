/// \file
/// Why links, such as those of another code's file, are not in SU(3). `link_deviation` says by how much.
#pragma once

#include <string>

#include "trefoil/field/fields.hpp"
#include "trefoil/lattice/boundary.hpp"

namespace trefoil {

/// What takes links further than 0.1 from SU(3). Where several apply, it is the last of them.
enum class LinkDefect {
  none,            ///< they have rounding errors at most
  boundary_sign,   ///< an antiperiodic sign is folded into them, which `remove_boundary_signs` undoes
  boundary_phase,  ///< they are unitary, but their determinants are off 1 by more than such a sign
  not_unitary,     ///< they are no gauge field
};

/// The verdict of `diagnose_links`.
struct LinkDiagnosis {
  LinkDefect defect = LinkDefect::none;  ///< on the whole lattice
  std::string likely_cause{};            ///< if they are not unitary, a sentence on what they probably are
};

/// Finds the defect of the links, if they have one.
template <FieldReal Real>
LinkDiagnosis diagnose_links(const GaugeField<Real>& u);

/// Throws, with the likely cause, if an operator with the boundary `theta` would refuse these links. A folded sign
/// passes, and so do phases that `theta` leaves to the links.
template <FieldReal Real>
void check_links(const GaugeField<Real>& u, const Theta& theta = antiperiodic);

}  // namespace trefoil
