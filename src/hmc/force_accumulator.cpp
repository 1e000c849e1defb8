#include <list>
#include <utility>

#include "core/fail.hpp"
#include "force/force_sum.hpp"
#include "hmc/kernels.hpp"
#include "trefoil/field/linear_algebra.hpp"

namespace trefoil {

using namespace detail;

struct ForceAccumulator::Group {
  Group(const SmearedLinks& on, const CloverDirac<double>& m) : links(on), first(m) {}

  /// Keeps the storage of a vector from going back to the pool.
  const SpinorField<double>& keep(const SpinorField<double>& x, const CloverDirac<double>& m) {
    require_same_lattice("ForceAccumulator", m.links(), x);
    require_parity("ForceAccumulator", "a vector", x, m.domain());
    return vectors.emplace_back(x.data());
  }

  SmearedLinks links;
  CloverDirac<double> first;
  ForceSum<double> sum{first};
  std::list<SpinorField<double>> vectors;
};

ForceAccumulator::ForceAccumulator(MomentumField<double>& p) : p_(p) {}
ForceAccumulator::~ForceAccumulator() = default;

ForceAccumulator::Group& ForceAccumulator::group(const SmearedLinks& links, const CloverDirac<double>& m) {
  require_same_lattice("ForceAccumulator", p_, links.thin());
  if (!overlap(m.state().source, links.smeared())) fail("ForceAccumulator: the operator is not built on these links");
  for (const auto& known : groups_) {
    const bool same_links =
        overlap(known->first.state().source, m.state().source) && overlap(known->links.thin(), links.thin());
    if (same_links && known->first.parameters().theta == m.parameters().theta) return *known;
  }
  return *groups_.emplace_back(std::make_unique<Group>(links, m));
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
  Group& to = group(links, m);
  to.sum.add_bilinear(coefficient_ * pair.coefficient, m, to.keep(*pair.y, m), to.keep(*pair.x, m));
}

void ForceAccumulator::add_pseudofermion(const SmearedLinks& links, const CloverDirac<double>& m,
                                         const SpinorField<double>& x) {
  Group& to = group(links, m);
  to.sum.add_pseudofermion(coefficient_, m, to.keep(x, m));
}

void ForceAccumulator::add_log_det(const SmearedLinks& links, const CloverDirac<double>& m, const LogDetTerm& term) {
  group(links, m).sum.add_log_det(m, {coefficient_ * term.coefficient, term.parity});
}

void ForceAccumulator::finish() {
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
