// What a Krylov method and the loop around it, which makes the reliable updates, know of each other.
#pragma once

#include <memory>

#include "solver/system.hpp"

namespace trefoil::detail {

struct Iteration {
  const System& system;
  Operator& m;               ///< in the precision of the iterations
  Operator* preconditioner;  ///< may be null
  Batch r;                   ///< the residual, in that precision
  Batch correction;          ///< to x since the last update, in at least single precision
  std::vector<double> r2;    ///< |r|^2; a breakdown shows here as a NaN or an infinity
  std::vector<int> active{};
  bool replaced = true;  ///< whether r was recomputed since the last step

  /// A vector for the method's own use. It starts as zero, so that members that are never active stay finite.
  [[nodiscard]] Batch vector() const {
    Batch zero(scratch_like(r.all));
    set_zero(zero.all);
    return zero;
  }
};

class Krylov {
 public:
  virtual ~Krylov() = default;

  /// One iteration on the active members. Returns whether the method needs an update before the next.
  virtual bool step() = 0;
  /// Brings the correction and r2 up to date, before an update.
  virtual void flush() {}
};

std::unique_ptr<Krylov> make_cg(Iteration& iteration);
std::unique_ptr<Krylov> make_bicgstab(Iteration& iteration);
std::unique_ptr<Krylov> make_gcr(Iteration& iteration, int restart);

}  // namespace trefoil::detail
