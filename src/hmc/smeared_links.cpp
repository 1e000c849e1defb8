#include "trefoil/hmc/smeared_links.hpp"

#include <deque>

#include "core/collective.hpp"
#include "core/fail.hpp"
#include "field/storage.hpp"
#include "hmc/kernels.hpp"
#include "trefoil/gauge/smearing.hpp"

namespace trefoil {

using namespace detail;

struct SmearedLinks::State {
  std::deque<GaugeField<double>> links;  ///< the gauge field, and the result of each step
  double rho = 0;
  std::uint64_t version = 0;
};

SmearedLinks::SmearedLinks(const GaugeField<double>& u, const StoutOptions& stout) : state_(std::make_shared<State>()) {
  agree(u.lattice().communicator(), [&] {
    if (!(std::abs(stout.rho) <= 1)) fail("stout smearing: rho is {}, not between -1 and 1", stout.rho);
    if (stout.steps < 0 || stout.steps > 64) fail("stout smearing takes 0 to 64 steps, not {}", stout.steps);
  });
  state_->rho = stout.rho;
  state_->links.emplace_back(u.data());
  for (int step = 0; step < stout.steps; ++step) {
    state_->links.emplace_back(u.lattice(), GaugeOptions{.radius = thinnest_halo(u)});
  }
}

const GaugeField<double>& SmearedLinks::thin() const { return state_->links.front(); }

const GaugeField<double>& SmearedLinks::smeared() const {
  auto& [links, rho, version] = *state_;
  if (version == thin().data().version()) return links.back();
  for (std::size_t step = 1; step < links.size(); ++step) stout_smear(links[step], links[step - 1], rho);
  version = thin().data().version();
  return links.back();
}

void SmearedLinks::pull_back(MomentumField<double>& force) const {
  require_same_lattice("pull_back", force, smeared());
  for (auto u = state_->links.rbegin() + 1; u != state_->links.rend(); ++u) pull_back_stout(force, *u, state_->rho);
}

}  // namespace trefoil
