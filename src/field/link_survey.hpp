// How far links are from SU(3), and in what way.
#pragma once

#include <algorithm>
#include <array>

#include "trefoil/field/field.hpp"

namespace trefoil::detail {

/// A link that is further from SU(3) than this has more than rounding errors.
inline constexpr double far_from_su3 = 0.1;

/// The largest of each distance over the whole lattice.
struct LinkSurvey {
  /// Of the links in one direction.
  struct Determinants {
    double inside;            ///< abs(det U - 1), for links that do not cross the boundary
    double crossing;          ///< the same for those that do
    double crossing_negated;  ///< abs(det U + 1), for those that do

    /// Whether the links that cross the boundary have been multiplied by -1.
    [[nodiscard]] bool show_sign() const { return crossing_negated < far_from_su3; }
    /// Whether they are off 1 by more than such a sign.
    [[nodiscard]] bool show_phase() const { return inside > far_from_su3 || (crossing > far_from_su3 && !show_sign()); }
  };

  double unitarity;  ///< the Frobenius norm of U U^dagger - 1
  std::array<Determinants, 4> along;
  /// The norm of the difference from what the boundary demands. The other distances leave out the links that it fixes.
  double boundary;
  /// Whether the spatial links of slice 0 are diagonal, and none of the others is, as with a Schroedinger functional.
  bool shows_fixed_slice;

  /// abs(det U - 1)
  [[nodiscard]] double determinant() const {
    double largest = 0;
    for (const Determinants& off : along) largest = std::max({largest, off.inside, off.crossing});
    return largest;
  }
  [[nodiscard]] double distance() const { return std::max({unitarity, determinant(), boundary}); }
};

/// Collective. The result is kept until the links change.
LinkSurvey survey(const Field& links);

/// For links that are not unitary: what they probably are, as a sentence for a message. Collective.
const char* likely_nature(const Field& links);

}  // namespace trefoil::detail
