#pragma once

#include "lattice/boundary.hpp"
#include "trefoil/gauge/action.hpp"

namespace trefoil::detail {

/// The weight of each loop of a gauge action, by its plane and by the earliest time t of its corners.
class WeightOfLoop {
 public:
  TREFOIL_INLINE WeightOfLoop(const Boundary& boundary, const LoopWeights& weights, const Array<double, 2>& cg = {1, 1})
      : boundary_(boundary), weights_(weights), cg_(cg) {}

  [[nodiscard]] TREFOIL_INLINE bool has_rectangles() const {
    return weights_.space_rectangle != 0 || weights_.wide_rectangle != 0 || weights_.tall_rectangle != 0;
  }

  [[nodiscard]] TREFOIL_INLINE double plaquette(int mu, int nu, int t) const {
    if (mu < 3 && nu < 3) return weights_.space_plaquette * in_slice(t);
    return lies_inside(t, 1) ? weights_.time_plaquette * (touches(0, t) ? cg_[0] : touches(1, t) ? cg_[1] : 1) : 0;
  }
  /// With two steps along mu.
  [[nodiscard]] TREFOIL_INLINE double rectangle(int mu, int nu, int t) const {
    if (mu < 3 && nu < 3) return weights_.space_rectangle * in_slice(t);
    return !lies_inside(t, mu == 3 ? 2 : 1) ? 0 : mu == 3 ? weights_.tall_rectangle : weights_.wide_rectangle;
  }
  /// Of a plaquette that is run through twice.
  [[nodiscard]] TREFOIL_INLINE double squared_plaquette(int mu, int nu, int t) const {
    return (mu == 3 || nu == 3) && (touches(0, t) || touches(1, t)) ? weights_.tall_rectangle / 2 : 0;
  }

 private:
  [[nodiscard]] TREFOIL_INLINE bool lies_inside(int t, int height) const {
    return t >= boundary_.end(0) && t + height <= boundary_.end(1);
  }
  /// Whether a temporal plaquette touches that end, and the end is fixed.
  [[nodiscard]] TREFOIL_INLINE bool touches(int end, int t) const {
    return t + end == boundary_.end(end) && boundary_.is_fixed(end);
  }
  [[nodiscard]] TREFOIL_INLINE double in_slice(int t) const {
    if (t == boundary_.end(0)) return boundary_.is_fixed(0) ? 0 : cg_[0] / 2;
    if (t == boundary_.end(1)) return boundary_.is_fixed(1) ? 0 : cg_[1] / 2;
    return 1;
  }

  Boundary boundary_;
  LoopWeights weights_;
  Array<double, 2> cg_;
};

inline LoopWeights isotropic_weights(double beta, double c1) {
  return {beta * (1 - 8 * c1), beta * (1 - 8 * c1), beta * c1, beta * c1, beta * c1};
}

}  // namespace trefoil::detail
