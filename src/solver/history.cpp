#include "trefoil/solver/history.hpp"

#include "core/fail.hpp"
#include "solver/system.hpp"

namespace trefoil {
namespace {

using namespace detail;

/// With a basis v whose images w = M v are orthonormal, the best x is sum v (w^dagger b), and for the normal equations
/// sum v (v^dagger b). Successive solutions are nearly parallel, so each is orthogonalised twice, and its
/// image is taken anew in between.
template <class Real>
void extrapolate(Field& x, const std::list<SpinorField<Real>>& solutions, const LinearOperator<Real>& m, const Field& b,
                 Equation equation) {
  require_same_sites("guess", x, b);
  const Call call(b.lattice());
  const OperatorPtr op = operator_of(m, b);
  std::vector<Batch> v;
  std::vector<Batch> w;
  for (const SpinorField<Real>& solution : solutions) {
    require_same_sites("guess", solution, b);
    v.emplace_back(scratch_like(b));
    w.emplace_back(scratch_like(b));
    for (int i = 0; i < solution.batch(); ++i) {
      const auto member = solution.member(i);
      const double largest = largest_entry(member);
      combine(v.back()[i], {{largest > 0 ? 1 / largest : 0, member}});
    }
    op->apply(w.back().all, v.back().all, Adjoint::no);
  }
  const Batch sources(b);
  Batch sum(scratch_like(b));
  set_zero(sum.all);
  const double negligible = std::pow(100 * std::numeric_limits<Real>::epsilon(), 2);
  for (int i = 0; i < sum.size(); ++i) {
    for (std::size_t k = 0; k < v.size(); ++k) {
      const double before = squared_norm(w[k][i]);
      for (std::size_t pass = 0; pass < 2 * k; ++pass) {
        if (pass == k) op->apply(w[k][i], v[k][i], Adjoint::no);
        const std::size_t j = pass % k;
        const Scalar overlap = products(w[j][i], w[k][i]).inner;
        for (std::vector<Batch>* basis : {&v, &w}) {
          combine((*basis)[k][i], {{1, (*basis)[k][i]}, {-overlap, (*basis)[j][i]}});
        }
      }
      const double after = squared_norm(w[k][i]);
      const double scale = after > negligible * before ? 1 / std::sqrt(after) : 0;
      for (Field* vector : {&v[k][i], &w[k][i]}) combine(*vector, {{scale, *vector}});
      const Scalar weight = products(equation == Equation::normal ? v[k][i] : w[k][i], sources[i]).inner;
      combine(sum[i], {{1, sum[i]}, {weight, v[k][i]}});
    }
  }
  copy(x, sum.all);
}

}  // namespace

template <FieldReal Real>
SolutionHistory<Real>::SolutionHistory(int capacity) : capacity_(capacity) {
  if (capacity < 1) fail("a solution history has the capacity {}; it must be at least 1", capacity);
}

template <FieldReal Real>
void SolutionHistory<Real>::add(const SpinorField<Real>& x) {
  if (!solutions_.empty()) require_same_sites("add", solutions_.front(), x);
  if (static_cast<int>(solutions_.size()) < capacity_) return solutions_.push_front(x);
  solutions_.back() = x;
  solutions_.splice(solutions_.begin(), solutions_, std::prev(solutions_.end()));
}

template <FieldReal Real>
void SolutionHistory<Real>::guess(SpinorField<Real>& x, const LinearOperator<Real>& m,
                                  const SpinorField<Real>& b) const {
  extrapolate(x, solutions_, m, b, Equation::linear);
}

template <FieldReal Real>
void SolutionHistory<Real>::guess_normal(SpinorField<Real>& x, const LinearOperator<Real>& m,
                                         const SpinorField<Real>& b) const {
  extrapolate(x, solutions_, m, b, Equation::normal);
}

template class SolutionHistory<double>;
template class SolutionHistory<float>;

}  // namespace trefoil
