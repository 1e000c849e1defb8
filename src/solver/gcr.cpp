// Flexible GCR: the least residual over directions z_k = K r, whose images w_k = M z_k are made orthogonal.
// Each reliable update is a restart.
#include <algorithm>

#include "solver/krylov.hpp"

namespace trefoil::detail {
namespace {

class Gcr : public Krylov {
 public:
  Gcr(Iteration& iteration, const SolverOptions& options)
      : it_(iteration), members_(iteration.r2.size(), std::vector<Direction>(options.restart)) {
    for (int k = 0; k < options.restart; ++k) {
      z_.emplace_back(scratch_like(it_.r.all));  // a step writes all members, active or not
      w_.emplace_back(scratch_like(it_.r.all));
      for (auto& directions : members_) directions[k].overlaps.resize(k);
    }
    if (options.preconditioner != nullptr) preconditioner_ = level_of(*options.preconditioner);
  }

  bool step() override {
    const int k = count_++;
    precondition(z_[k].all);
    it_.level.apply(w_[k].all, z_[k].all, it_.system.adjoint());
    for (const int i : it_.active) {
      Direction& direction = members_[i][k];
      Field& w = w_[k][i];
      Products next = k == 0 ? products(it_.r[i], w) : Products{};
      for (int first = 0; first < k; first += max_partners) next = orthogonalise(i, k, first);
      direction.w2 = next.y2;
      direction.step = std::conj(next.inner) / next.y2;
      it_.r2[i] = combine(it_.r[i], {{1, it_.r[i]}, {-direction.step, w}}, w).y2;
    }
    return count_ == static_cast<int>(z_.size());
  }

  /// The z_k were not orthogonalised along with the w_k, so their coefficients come by back substitution.
  void flush() override {
    for (const int i : it_.active) {
      std::vector<Direction>& directions = members_[i];
      for (int k = count_ - 1; k >= 0; --k) {
        for (int j = 0; j < k; ++j) directions[j].step -= directions[k].overlaps[j] * directions[k].step;
      }
      Field& x = it_.correction[i];
      const auto term = [&](int k) { return Term{directions[k].step, z_[k][i]}; };
      for (int k = 1; k < count_; k += 2) combine(x, {{1, x}, term(k - 1), term(k)});
      if (count_ % 2 == 1) combine(x, {{1, x}, term(count_ - 1)});
    }
    count_ = 0;
  }

 private:
  struct Direction {
    std::vector<Scalar> overlaps;  ///< of M z with the earlier w
    double w2 = 0;
    Scalar step;
  };

  /// Classical Gram-Schmidt of member i of w_k against a group of earlier ones. Returns its products with r.
  Products orthogonalise(int i, int k, int first) {
    std::vector<const Field*> group;
    for (int j = first; j < std::min(k, first + max_partners); ++j) group.push_back(&w_[j][i]);
    std::vector<Scalar>& overlaps = members_[i][k].overlaps;
    std::vector<Term> terms;
    for (int j = first; const Scalar inner : inner_products(group, w_[k][i])) {
      overlaps[j] = inner / members_[i][j].w2;
      terms.push_back({-overlaps[j], w_[j][i]});
      ++j;
    }
    return add_terms(w_[k][i], terms, it_.r[i]);
  }

  void precondition(Field& z) const {
    if (!preconditioner_) return copy(z, it_.r.all);
    Field result = it_.level.precision == Precision::f32 ? share(z) : scratch_like(z, Precision::f32);
    preconditioner_->apply(result, in_format(it_.r.all, result.data().format), it_.system.adjoint());
    copy(z, result);
  }

  Iteration& it_;
  std::vector<std::vector<Direction>> members_;
  std::optional<Level> preconditioner_;
  std::vector<Batch> z_;
  std::vector<Batch> w_;
  int count_ = 0;
};

}  // namespace

std::unique_ptr<Krylov> make_gcr(Iteration& iteration, const SolverOptions& options) {
  return std::make_unique<Gcr>(iteration, options);
}

}  // namespace trefoil::detail
