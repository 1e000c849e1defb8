#include "solver/gmres.hpp"

#include <Eigen/LU>

namespace trefoil::detail {

GmresCycle::GmresCycle(const Complement& complement, const Field& r, int steps) : v_{&r} {
  powers_.reserve(steps);
  for (int k = 0; k < steps; ++k) {
    Field& next = powers_.emplace_back(scratch_like(r));
    k == 0 ? complement(next, r, -1, &r) : complement(next, *v_.back(), 1, nullptr);
    v_.push_back(&next);
  }

  using Square = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor, max_span, max_span>;
  using Column = Eigen::Matrix<Scalar, Eigen::Dynamic, 1, Eigen::ColMajor, max_span>;
  for (const std::vector<Scalar>& products : gram(v_)) {
    // The normal equations, for vectors of unit length. One that adds nothing above their rounding errors is left out.
    const Eigen::Map<const Square> g(products.data(), steps + 1, steps + 1);
    const Column scale = g.diagonal().tail(steps).unaryExpr(
        [](const Scalar& norm2) { return Scalar(norm2.real() > 0 ? 1 / std::sqrt(norm2.real()) : 0); });
    Eigen::FullPivLU<Square> lu(scale.asDiagonal() * g.bottomRightCorner(steps, steps) * scale.asDiagonal());
    lu.setThreshold(1e-6);
    const Column overlaps = g.col(0).tail(steps);
    const Column c = scale.cwiseProduct(lu.solve(Column(scale.cwiseProduct(overlaps))));

    std::ranges::copy(c, std::back_inserter(c_.emplace_back(1)));
    start2_.push_back(g(0, 0).real());
    left2_.push_back((g(0, 0) - overlaps.dot(c)).real());
  }
}

// D^-1 v_k = (1 - D)^(k - 1) r = v_0 - v_1 - ... - v_(k-1), so e does not need the last power.
void GmresCycle::sum(Field& y, const Field* start, double solution, double residual) const {
  Span v(v_.begin(), v_.end() - (residual == 0 ? 1 : 0));
  PerMember factors = c_;
  for (std::vector<Scalar>& f : factors) {
    Scalar later = 0;  // the sum of the c beyond k
    for (auto k = f.size() - 1; k > 0; --k) {
      const Scalar c = f[k];
      f[k] = -solution * later - residual * c;
      later += c;
    }
    f[0] = solution * later + residual;
    f.resize(v.size());
    f.emplace_back(1);
  }
  if (start != nullptr) v.push_back(start);
  superpose(y, v, factors);
}

// e = sum c_k (1 - D)^(k - 1) r, and D e is the difference of two such sums.
std::vector<Scalar> GmresCycle::in_powers(int member, double solution, double residual) const {
  const std::vector<Scalar>& c = c_[member];
  std::vector<Scalar> factors(c.size());
  factors[0] = residual;
  for (std::size_t k = 1; k < c.size(); ++k) {
    factors[k - 1] += (solution - residual) * c[k];
    factors[k] += residual * c[k];
  }
  return factors;
}

bool reaches(double tolerance, const std::vector<double>& r2, const std::vector<double>& b2) {
  return std::ranges::equal(r2, b2, [&](double left, double b) { return !(left > tolerance * tolerance * b); });
}

void gmres(Field& x, const Complement& complement, const Field& b, double tolerance) {
  constexpr int max_restarts = 16;
  Field r = scratch_like(b);
  std::vector<double> b2;
  for (int k = 1;; ++k) {
    const GmresCycle cycle(complement, k == 1 ? b : r, GmresCycle::max_steps);
    if (k == 1) b2 = cycle.start2();
    cycle.sum(x, k == 1 ? nullptr : &x, 1, 0);
    if (k == max_restarts || reaches(tolerance, cycle.left2(), b2)) return;
    cycle.sum(r, nullptr, 0, 1);
  }
}

}  // namespace trefoil::detail
