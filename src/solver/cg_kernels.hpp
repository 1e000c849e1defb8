// The two passes over vectors in a step of CG. The second takes its coefficients from the sums of the first, which it
// can read on the device, so that the host need not wait between them.
#pragma once

#include "exec/portability.hpp"
#include "trefoil/field/field.hpp"

namespace trefoil::detail {

/// The sums of one step along p, with A = M^dagger M + shift. They also foretell the next |r|^2.
struct CgSums {
  double r2 = 0;
  double r_ap = 0;       ///< Re r^dagger A p
  double ap2 = 0;        ///< |A p|^2
  double curvature = 0;  ///< p^dagger A p

  [[nodiscard]] TREFOIL_INLINE double alpha() const { return r2 == 0 ? 0 : r2 / curvature; }
  /// r'^dagger (r' - r) for the next residual r': it is |r'|^2 but for rounding errors, and corrects for them.
  [[nodiscard]] TREFOIL_INLINE double gain() const { return alpha() * (alpha() * ap2 - r_ap); }
  /// Rounding errors limit the fall that can be foretold.
  [[nodiscard]] TREFOIL_INLINE double next_r2(bool in_double) const {
    const double foretold = r2 - alpha() * r_ap + gain();
    const double least = (in_double ? 1e-15 : 1e-7) * r2;
    return foretold < least ? least : foretold;
  }
  [[nodiscard]] TREFOIL_INLINE double beta(bool in_double) const {
    return r2 == 0 ? 0 : (gain() < 0 ? next_r2(in_double) : gain()) / r2;
  }
};

/// One member's vectors after the operator has been applied to p. `mmp` is M^dagger M p, without the shift.
struct CgVectors {
  Field& r;
  const Field& p;
  const Field& mp;
  const Field& mmp;
  double shift;
};

/// Sums over this rank's sites into device or pinned memory, without waiting.
void begin_cg_sums(CgSums* result, const CgVectors& v);

/// x += alpha last + earlier_alpha earlier
struct CgCorrection {
  Field& x;
  const Field& last;
  const Field& earlier;
  double earlier_alpha;
};

/// Where a step finds its sums.
struct CgSumsSource {
  CgSums known;
  const CgSums* on_device = nullptr;  ///< if set, these are taken instead,
  CgSums* on_host = nullptr;          ///< and are copied here, to pinned memory
};

/// r -= alpha A p, then next_p = r + beta p, and any correction. `next_p` may be the correction's `earlier`.
void take_cg_step(Field& next_p, const CgVectors& v, const CgCorrection* correction, const CgSumsSource& source);

}  // namespace trefoil::detail
