#include <optional>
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
  std::optional<ForceSum> sum;
  std::optional<MomentumField<double>> smeared_force{};

  /// Adds the sum so far to p, or to what is still to be pulled back through the smearing.
  void flush(MomentumField<double>& p) {
    if (!smeared_force && !overlap(links.thin(), links.smeared())) smeared_force.emplace(zero_momentum(p.lattice()));
    sum->apply(smeared_force ? *smeared_force : p, Update::add);
    sum.reset();
  }
};

ForceAccumulator::ForceAccumulator(MomentumField<double>& p, double slack) : p_(p), slack_(slack) {}
ForceAccumulator::~ForceAccumulator() = default;

ForceAccumulator::Group& ForceAccumulator::group(const SmearedLinks& links, const CloverDirac<double>& m) {
  require_same_lattice("ForceAccumulator", p_, links.thin());
  if (!overlap(m.state().source, links.smeared())) fail("ForceAccumulator: the operator is not built on these links");
  for (const auto& known : groups_) {
    const bool same_links =
        overlap(known->links.smeared(), links.smeared()) && overlap(known->links.thin(), links.thin());
    if (!same_links || !ForceSum::may_share(known->first, m.parameters())) continue;
    if (known->sum && known->sum->is_full()) known->flush(p_);
    if (!known->sum) known->sum.emplace(m.state());
    return *known;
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
  group(links, m).sum->add_bilinear(coefficient_ * pair.coefficient, m.state(), *pair.y, *pair.x);
}

void ForceAccumulator::add_pseudofermion(const SmearedLinks& links, const CloverDirac<double>& m,
                                         const SpinorField<double>& x) {
  check_vector(m, x);
  const Call call(p_.lattice());
  group(links, m).sum->add_pseudofermion(coefficient_, m.state(), x);
}

void ForceAccumulator::add_log_det(const SmearedLinks& links, const CloverDirac<double>& m, const LogDetTerm& term) {
  const Call call(p_.lattice());
  group(links, m).sum->add_log_det(m.state(), {coefficient_ * term.coefficient, term.parity});
}

void ForceAccumulator::finish() {
  const Call call(p_.lattice());
  const std::vector<std::unique_ptr<Group>> groups = std::move(groups_);
  groups_.clear();
  for (const auto& group : groups) {
    group->flush(p_);
    if (!group->smeared_force) continue;
    group->links.pull_back(*group->smeared_force);
    axpby(p_, 1, *group->smeared_force, 1);
  }
}

}  // namespace trefoil
