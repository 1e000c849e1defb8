/// \file
/// Links made of paths. They are computed in double, and `out` may be `u`. Fat and long links need a periodic lattice.
#pragma once

#include "trefoil/field/fields.hpp"

namespace trefoil {

/// The weight of each single path from x to x + mu. A staple of 2 n + 1 links takes n steps along different
/// directions other than mu, then the step in mu, then the n steps back. The Lepage term takes one step twice.
/// For asqtad: {5. / 8, 1. / 16, 1. / 64, 1. / 384, -1. / 16}.
struct FatLinkWeights {
  double link = 1;     ///< U_mu(x) itself
  double staple3 = 0;  ///< each of 6 paths
  double staple5 = 0;  ///< each of 24
  double staple7 = 0;  ///< each of 48
  double lepage = 0;   ///< each of 6, of 5 links
};

/// The weighted sum of paths. It is not in SU(3), so `out` has 18 reals. Needs a halo radius of 1.
template <FieldReal Real>
void fat_links(GaugeField<Real>& out, const GaugeField<Real>& u, const FatLinkWeights& weights);

/// U_mu(x) U_mu(x + mu) U_mu(x + 2 mu). Needs a halo radius of 2.
template <FieldReal Real>
void long_links(GaugeField<Real>& out, const GaugeField<Real>& u);

/// The arguments of `stout_smear`.
struct StoutSmearing {
  double rho = 0;  ///< at most 1 in size
  int steps = 1;   ///< 0 to 64
  /// For x, y, z and t. Only links along these move, and only staples within them count. Leaving one out needs a
  /// periodic lattice.
  std::array<bool, 4> directions{true, true, true, true};

  /// In every member.
  bool operator==(const StoutSmearing&) const = default;
};

/// The `directions` of smearing in space only.
inline constexpr std::array<bool, 4> spatial_directions{true, true, true, false};

/// Repeats U <- exp(su3_part(rho C U^dagger)) U, with C the sum of the six 3-link staples. Needs a halo radius of 1.
/// Fixed links stay as they are, and no staple crosses a boundary.
template <FieldReal Real>
void stout_smear(GaugeField<Real>& out, const GaugeField<Real>& u, const StoutSmearing& smearing);

/// The arguments of `ape_smear`.
struct ApeSmearing {
  double alpha = 0.5;  ///< from 0 to 1
  int steps = 1;       ///< 0 to 1000
};

/// Repeats U <- (1 - alpha) U + alpha / 4 times the four spatial staples, on spatial links. Each result is projected
/// onto its unitary polar factor, over the principal cube root of its determinant. Fixed links stay as they are.
template <FieldReal Real>
void ape_smear(GaugeField<Real>& out, const GaugeField<Real>& u, const ApeSmearing& smearing);

}  // namespace trefoil
