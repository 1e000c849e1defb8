#include "hmc/rational_term.hpp"

#include "field/vectors.hpp"

namespace trefoil::detail {

void RationalTerm::require_drawn() const {
  if (rough_.least == 0) fail("{}: its pseudofermion has not been drawn", name());
}

void RationalTerm::add_action(ActionSum& sum) {
  const Call call(phi_.lattice());
  require_drawn();
  if (has_log_det_) sum.add_log_det(m_.front, eliminated_determinant(*m_.dirac, 0.5));
  for (int i = 0; i < phi_.batch(); ++i) sum.add(1, phi_.member(i), apply(action_, phi_.member(i)));
}

void RationalTerm::add_force(ForceAccumulator& force) {
  const Call call(phi_.lattice());
  require_drawn();
  const Rational& r = cheap_force_ ? *cheap_force_ : action_;
  for (int i = 0; i < phi_.batch() && !r.shifts.empty(); ++i) {
    const auto x = solve(r, phi_.member(i), force_tolerances(r, force_tolerance(force)));
    for (int k = 0; k < x.batch(); ++k) {
      auto member = x.member(k);
      combine(member, {{std::sqrt(r.residues[k]), member}});
    }
    force.add_pseudofermion(links_, m_.front, x);
    pairs_ += parts_of(x);
  }
  if (has_log_det_) force.add_log_det(links_, m_.front, eliminated_determinant(*m_.dirac, 0.5));
}

// A residual gives a solution an error of up to 1 / (least + shift) times its size. In the force, that is multiplied by
// the residue and by M x. Each pole gets the tolerance at which this product is the same.
std::vector<double> RationalTerm::force_tolerances(const Rational& r, double tolerance) const {
  std::vector<double> shares(r.shifts.size());
  for (std::size_t k = 0; k < shares.size(); ++k) {
    shares[k] = r.residues[k] / ((rough_.least + r.shifts[k]) * (rough_.largest + r.shifts[k]));
  }
  const double largest = std::ranges::max(shares);
  for (double& share : shares) share = loosened(tolerance, largest / share);
  return shares;
}

SpinorField<double> RationalTerm::solve(const Rational& r, const SpinorField<double>& b,
                                        const std::vector<double>& tolerances) {
  std::vector<ShiftGoal> shifts(r.shifts.size());
  for (std::size_t k = 0; k < shifts.size(); ++k) shifts[k] = {r.shifts[k], tolerances[k]};
  auto x = temporary(static_cast<int>(shifts.size()));
  solver_.solve_shifted(x, m_.dirac, shifts, b, rough_);
  return x;
}

SpinorField<double> RationalTerm::apply(const Rational& r, const SpinorField<double>& b) {
  auto sum = temporary();
  combine(sum, {{r.constant, b}});
  if (r.shifts.empty()) return sum;
  // A pole whose term is smaller than b everywhere in the spectrum needs the fewer digits.
  std::vector<double> tolerances(r.shifts.size());
  for (std::size_t k = 0; k < tolerances.size(); ++k) {
    tolerances[k] = loosened(action_tolerance_, (rough_.least + r.shifts[k]) / std::abs(r.residues[k]));
  }
  const auto x = solve(r, b, tolerances);
  for (int k = 0; k < x.batch(); ++k) combine(sum, {{1, sum}, {r.residues[k], x.member(k)}});
  return sum;
}

}  // namespace trefoil::detail
