/// \file
/// Random fields. A site's value depends on the seed and on its global coordinates alone: not on the rank grid, and
/// only by rounding on the backend or the precision.
#pragma once

#include <cstdint>

#include "trefoil/field/fields.hpp"

namespace trefoil {

/// A new seed from the system's source of entropy. It is below 2^53, so any JSON reader keeps it whole. Not
/// collective: each rank gets another.
std::uint64_t fresh_seed();

/// Draws psi with the weight exp(-psi^dagger psi).
template <FieldStorage Stored>
void draw_gaussian(SpinorField<Stored>& psi, std::uint64_t seed);

/// Draws P with the weight exp(sum tr P^2), so that -tr P^2 averages 4 on a link.
template <FieldReal Real>
void draw_gaussian(MomentumField<Real>& p, std::uint64_t seed);

/// The arguments of `draw_links`.
struct RandomLinks {
  double width = 0;        ///< the plaquette falls from 1 at width 0 to 0.6 near 0.43
  std::uint64_t seed = 1;  ///< of P
};

/// U = exp(width P), with P drawn as above.
template <FieldReal Real>
void draw_links(GaugeField<Real>& u, const RandomLinks& options);

}  // namespace trefoil
