#include "multigrid/smoother.hpp"

#include <array>

namespace trefoil::detail {
namespace {

/// The root of the ratio, up to a limit.
double share_left(double left2, double start2, double most) {
  return left2 > 0 && start2 > 0 ? std::min(std::sqrt(left2 / start2), most) : 0;
}

/// The factors of the geometric series are 1. One that is far from that suits only the residual that it was made for.
bool is_usual(const Scalar& factor) {
  return std::abs(factor.real()) > 1e-3 && std::abs(factor) < 16 &&
         std::abs(factor.imag()) < 0.3 + 0.2 * std::abs(factor);
}

}  // namespace

void Smoother::add_by_gmres(Field& x, const Complement& complement, const Field& r, const Field& b) {
  const GmresCycle gmres(complement, r, steps_);
  const auto largest = static_cast<int>(std::ranges::max_element(gmres.start2()) - gmres.start2().begin());
  const double left2 = gmres.left2()[largest];
  // GMRES knows its residual, which gives one more step for nothing. The more is left, the lower are its modes.
  const double last_step = 1 + share_left(left2, gmres.start2()[largest], 0.5);
  gmres.sum(x, &x, 1, last_step);
  over_correction_ = 1 + share_left(left2, squared_norm(members_of(b, largest)), 0.3);

  polynomial_.clear();
  const std::vector<Scalar> factors = gmres.in_powers(largest, 1, last_step);
  if (!std::ranges::all_of(factors, is_usual)) return;
  for (const Scalar& factor : factors) polynomial_.push_back(factor.real());
}

void Smoother::add(Field& out, Field& x, const Complement& complement, const Field& r, const Field& b) {
  // The first residual is unlike the others, and a slow solve needs all the help that it can get.
  const int cycle = cycles_++;
  if (polynomial_.empty() || cycle % 24 == 1 || cycle > 36) {
    add_by_gmres(x, complement, r, b);
    return copy(out, x);
  }

  std::array<Field, 2> sums{scratch_like(r), scratch_like(r)};
  const Field* sum = &r;
  for (int k = steps_; k > 0; --k) {
    complement(sums[k % 2], *sum, polynomial_[k] / polynomial_[k - 1], &r);
    sum = &sums[k % 2];
  }
  combine(out, {{1, x}, {polynomial_[0], *sum}});
}

}  // namespace trefoil::detail
