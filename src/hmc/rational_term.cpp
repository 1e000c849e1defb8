#include "hmc/rational_term.hpp"

#include "field/vectors.hpp"

namespace trefoil::detail {

TermSystems RationalTerm::systems_of(const Rational& r, const Field& b,
                                     const std::function<double(std::size_t)>& tolerance_of) const {
  TermSystems systems{m_.dirac, share(b), {}, rough_};
  for (std::size_t k = 0; k < r.shifts.size(); ++k) systems.shifts.push_back({r.shifts[k], tolerance_of(k)});
  return systems;
}

void RationalTerm::add_action(ActionSum& sum) {
  const Call call(phi_.lattice());
  require_drawn();
  if (has_log_det_) sum.add_log_det(m_.front, eliminated_determinant(*m_.dirac, 0.5));
  const Rational& r = action_;
  // A pole's error is at most residue |residual|^2 / (least + shift). Together they stay below tolerance |phi|^2.
  const auto tolerance_of = [&](std::size_t k) {
    const double weight = static_cast<double>(r.shifts.size()) * r.residues[k] / (rough_.least + r.shifts[k]);
    return loosened(action_tolerance_, 1 / std::sqrt(action_tolerance_ * weight));
  };
  for (int i = 0; i < phi_.batch(); ++i) {
    const auto phi = phi_.member(i);
    TermSystems systems = systems_of(r, phi, tolerance_of);
    solver_.solve(systems);
    sum.add(r.constant, phi, phi);
    for (std::size_t k = 0; k < r.shifts.size(); ++k)
      add_inverse_action(sum, r.residues[k], phi, r.shifts[k], systems.x[k]);
  }
}

// A residual gives a solution an error of up to 1 / (least + shift) times its size. In the force, that is multiplied by
// the residue and by M x. Each pole gets the tolerance at which this product is the same.
std::deque<TermSystems> RationalTerm::force_systems(double tolerance) {
  std::vector<double> shares(force_.shifts.size());
  for (std::size_t k = 0; k < shares.size(); ++k) {
    shares[k] = force_.residues[k] / ((rough_.least + force_.shifts[k]) * (rough_.largest + force_.shifts[k]));
  }
  const auto tolerance_of = [&](std::size_t k) { return loosened(tolerance, std::ranges::max(shares) / shares[k]); };
  std::deque<TermSystems> all;
  for (int i = 0; i < phi_.batch(); ++i) all.push_back(systems_of(force_, phi_.member(i), tolerance_of));
  return all;
}

void RationalTerm::add_force(ForceAccumulator& force) {
  const Call call(phi_.lattice());
  for (const TermSystems& systems : solve_for_force(force)) {
    for (std::size_t k = 0; k < systems.x.size(); ++k) add_inverse_force(force, force_.residues[k], systems.x[k]);
  }
  if (has_log_det_) force.add_log_det(links_, m_.front, eliminated_determinant(*m_.dirac, 0.5));
}

SpinorField<double> RationalTerm::apply(const Rational& r, const SpinorField<double>& b) {
  // A pole whose term is smaller than b everywhere in the spectrum needs the fewer digits.
  TermSystems systems = systems_of(r, b, [&](std::size_t k) {
    return loosened(action_tolerance_, (rough_.least + r.shifts[k]) / std::abs(r.residues[k]));
  });
  solver_.solve(systems);
  auto sum = temporary();
  combine(sum, {{r.constant, b}});
  for (std::size_t k = 0; k < r.shifts.size(); ++k) combine(sum, {{1, sum}, {r.residues[k], systems.x[k]}});
  return sum;
}

}  // namespace trefoil::detail
