#pragma once

#include <deque>
#include <functional>

#include "field/storage.hpp"
#include "field/vectors.hpp"

namespace trefoil::detail {

/// Flexible GCR for A x = b, on a batch: the least residual over directions z_k, whose images w_k = A z_k are made
/// orthogonal. It serves the outer solve and the levels of multigrid.
class Gcr {
 public:
  /// Sets z to a rough A^-1 r, and w = A z.
  using Search = std::function<void(Field& z, Field& w, const Field& r)>;

  /// Keeps up to `capacity` directions of the shape of `like`.
  /// If it is `for_multigrid`, it drops the older images for as long as each step gains much, since they add little
  /// then. The search then also gets no members beyond the last active one.
  Gcr(const Field& like, int capacity, Search search, bool for_multigrid = false);

  /// Adds a direction for the old residuals, and sets the new ones, which may be the same field. Members
  /// that are not active keep theirs, and stay inactive until `finish`.
  void step(Field& residuals, const Field& old_residuals, const std::vector<int>& active);

  [[nodiscard]] bool is_full() const { return count_ == capacity_; }
  ///@{
  /// |r|^2 of each member, before the last step and after it. A breakdown shows as a NaN.
  [[nodiscard]] const std::vector<double>& old_r2() const { return old_r2_; }
  [[nodiscard]] const std::vector<double>& r2() const { return r2_; }
  ///@}

  /// x = start + the sum of the steps so far, which are then forgotten. `start` is null or x.
  void finish(Field& x, const Field* start);

 private:
  struct Direction {
    std::vector<Scalar> overlaps;  ///< of A z with the earlier w
    double w2 = 0;
    Scalar step;
  };

  [[nodiscard]] int first_image() const { return count_ - static_cast<int>(w_.size()); }
  std::vector<Products> orthogonalise(Field& w, int first, const Field& r, const std::vector<int>& active);

  Search search_;
  int capacity_;
  bool for_multigrid_;
  std::vector<Field> z_;
  std::deque<Field> w_;  ///< the last ones
  std::vector<std::vector<Direction>> members_;
  std::vector<double> old_r2_;
  std::vector<double> r2_;
  int count_ = 0;
};

}  // namespace trefoil::detail
