#include "trefoil/gauge/smeared_links.hpp"

#include <deque>

#include "field/checks.hpp"
#include "gauge/stout.hpp"

namespace trefoil {

using namespace detail;

namespace {

/// Keeps links one step of smearing ahead of those before them.
struct StoutStep {
  FieldData before;
  StoutSmearing one_step;
  std::uint64_t seen = 0;

  void operator()(const FieldData& links) {
    const std::uint64_t version = before.version();
    if (seen == version) return;
    GaugeField<double> out(links);
    stout_smear(out, GaugeField<double>(before), one_step);
    seen = version;
  }
};

}  // namespace

struct SmearedLinks::State {
  std::deque<GaugeField<double>> links;  ///< the gauge field, and the result of each step
  StoutSmearing one_step;
};

SmearedLinks::SmearedLinks(const GaugeField<double>& u, const StoutSmearing& stout)
    : state_(std::make_shared<State>()) {
  require_valid(u.lattice(), stout);
  state_->one_step = {stout.rho, 1, stout.directions};
  state_->links.emplace_back(u.data());
  for (int step = 0; step < stout.steps && stout.rho != 0; ++step) {
    const StoutStep follow{state_->links.back().data(), state_->one_step};
    state_->links.emplace_back(u.lattice(), GaugeOptions{.radius = thinnest_halo(u)}).data().half[0]->follow = follow;
  }
}

const GaugeField<double>& SmearedLinks::thin() const { return state_->links.front(); }

const GaugeField<double>& SmearedLinks::smeared() const { return state_->links.back(); }

void SmearedLinks::pull_back(MomentumField<double>& force) const {
  const Call call(force.lattice());
  require_same_lattice("pull_back", force, smeared());
  for (auto u = state_->links.rbegin() + 1; u != state_->links.rend(); ++u)
    pull_back_stout(force, *u, state_->one_step);
}

}  // namespace trefoil
