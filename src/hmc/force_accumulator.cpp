#include <utility>

#include "core/fail.hpp"
#include "field/checks.hpp"
#include "force/force_sum.hpp"
#include "hmc/kernels.hpp"
#include "trefoil/field/linear_algebra.hpp"
#include "trefoil/hmc/action_term.hpp"

namespace trefoil {

using namespace detail;

namespace {

void check_vector(const CloverDirac<double>& m, const SpinorField<double>& x) {
  require_same_lattice("ForceAccumulator", m.state().source, x);
  require_parity("ForceAccumulator", "a vector", x, m.domain());
}

}  // namespace

struct ForceAccumulator::Group {
  SmearedLinks links;
  DiracParameters first;
  ForceSum sum;
};

ForceAccumulator::ForceAccumulator(MomentumField<double>& p, double slack) : p_(p), slack_(slack) {}
ForceAccumulator::~ForceAccumulator() = default;

ForceAccumulator::Group& ForceAccumulator::group(const SmearedLinks& links, const CloverDirac<double>& m) {
  require_same_lattice("ForceAccumulator", p_, links.thin());
  if (!overlap(m.state().source, links.smeared())) fail("ForceAccumulator: the operator is not built on these links");
  for (const auto& known : groups_) {
    const bool same_links =
        overlap(known->links.smeared(), links.smeared()) && overlap(known->links.thin(), links.thin());
    if (same_links && ForceSum::may_share(known->first, m.parameters())) return *known;
  }
  return *groups_.emplace_back(std::make_unique<Group>(Group{links, m.parameters(), ForceSum(m.state())}));
}

void ForceAccumulator::add(ActionTerm& term, double coefficient) {
  const double outer = std::exchange(coefficient_, coefficient_ * coefficient);
  try {
    term.add_force(*this);
  } catch (...) {
    coefficient_ = outer;
    throw;
  }
  coefficient_ = outer;
}

void ForceAccumulator::add_bilinear(const SmearedLinks& links, const CloverDirac<double>& m,
                                    const VectorPair<double>& pair) {
  require_same_sites("ForceAccumulator", *pair.y, *pair.x);
  check_vector(m, *pair.x);
  const Call call(p_.lattice());
  group(links, m).sum.add_bilinear(coefficient_ * pair.coefficient, m.state(), *pair.y, *pair.x);
}

void ForceAccumulator::add_pseudofermion(const SmearedLinks& links, const CloverDirac<double>& m,
                                         const SpinorField<double>& x) {
  check_vector(m, x);
  const Call call(p_.lattice());
  group(links, m).sum.add_pseudofermion(coefficient_, m.state(), x);
}

void ForceAccumulator::add_log_det(const SmearedLinks& links, const CloverDirac<double>& m, const LogDetTerm& term) {
  const Call call(p_.lattice());
  group(links, m).sum.add_log_det(m.state(), {coefficient_ * term.coefficient, term.parity});
}

void ForceAccumulator::finish() {
  const Call call(p_.lattice());
  const std::vector<std::unique_ptr<Group>> groups = std::move(groups_);
  groups_.clear();
  for (const auto& group : groups) {
    if (overlap(group->links.thin(), group->links.smeared())) {
      group->sum.apply(p_, Update::add);
      continue;
    }
    MomentumField<double> force = zero_momentum(p_.lattice());
    group->sum.apply(force, Update::add);
    group->links.pull_back(force);
    axpby(p_, 1, force, 1);
  }
}

}  // namespace trefoil
