#include "trefoil/hmc/hmc.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/collective.hpp"
#include "core/fail.hpp"
#include "core/raised_flag.hpp"
#include "exec/region.hpp"
#include "field/checks.hpp"
#include "field/host_copy.hpp"
#include "field/storage.hpp"
#include "gauge/folded_boundary.hpp"
#include "hmc/integrator.hpp"
#include "hmc/kernels.hpp"
#include "hmc/library_term.hpp"
#include "hmc/retraced_trajectory.hpp"
#include "hmc/solve_queue.hpp"
#include "trefoil/field/linear_algebra.hpp"
#include "trefoil/field/random.hpp"
#include "trefoil/gauge/update.hpp"

#include "algebra/random.hpp"

namespace trefoil {
namespace detail {
namespace {

void check_levels(const Field& u, const std::vector<IntegratorLevel>& levels, const HmcOptions& options) {
  if (!(options.length > 0 && std::isfinite(options.length)))
    fail("Hmc: the length {} is not positive", options.length);
  if (levels.empty()) fail("Hmc: it needs at least one level");
  std::vector<TermPtr> seen;
  for (const IntegratorLevel& level : levels) {
    if (level.steps < 1) fail("Hmc: a level has {} steps", level.steps);
    for (const TermPtr& term : level.terms) {
      if (!term) fail("Hmc: a term is null");
      if (std::find(seen.begin(), seen.end(), term) != seen.end())
        fail("Hmc: the term {} is given twice", term->name());
      if (const auto* own = dynamic_cast<const LibraryTerm*>(term.get()); own && !overlap(own->thin_links(), u))
        fail("Hmc: the term {} is built on other links than those that it moves", term->name());
      seen.push_back(term);
    }
  }
}

}  // namespace

class HmcState : Dynamics {
 public:
  HmcState(GaugeField<double>& u, std::vector<IntegratorLevel> levels, const HmcOptions& options)
      : u_(share(u)),
        start_(u.lattice(), {u.format(), Coordinates{}}),
        p_(u.lattice()),
        levels_(std::move(levels)),
        options_(options) {
    agree(u.lattice().communicator(), [&] { check_levels(u, levels_, options); });
    options_.seed = from_first_rank(u.lattice().communicator(), options.seed);
    require_gauge_field(u, periodic);
    // Projecting twice changes the last bits, which a restart must not.
    if (!(survey(u).distance() < 1e-14)) project_su3(u);
    for (std::size_t l = 0; l < levels_.size(); ++l) {
      for (const TermPtr& term : levels_[l].terms) {
        std::string name = term->name();
        for (int n = 2; std::find(names.begin(), names.end(), name) != names.end(); ++n) {
          name = fmt::format("{}_{}", term->name(), n);
        }
        names.push_back(name);
        terms_.push_back({*term, l});
      }
    }
  }

  TrajectoryReport trajectory(int number, Metropolis metropolis) {
    const double begun = now();
    attempt(number, [&](const ActionSum& before) {
      propose(before, number, metropolis);
      if (!report_.accepted) copy(u_, start_);
    });
    report_.seconds = now() - begun;
    return report_;
  }

  Irreversibility check_reversibility(int number) {
    Irreversibility left;
    attempt(number, [&](const ActionSum& before) {
      integrate(*this, levels_, options_.length);
      left = go_back(before);
    });
    return left;
  }

  RetracedTrajectory retraced_trajectory(int number) {
    RetracedTrajectory both;
    const double begun = now();
    attempt(number, [&](const ActionSum& before) {
      propose(before, number, Metropolis::yes);
      report_.seconds = now() - begun;
      both.report = report_;
      const HostCopy proposed(u_);
      both.left = go_back(before);
      if (report_.accepted) proposed.restore(u_);
    });
    return both;
  }

  [[nodiscard]] std::uint64_t seed() const { return options_.seed; }

  std::vector<std::string> names;
  std::optional<GaugeField<double>> failed_links;

 private:
  struct Placed {
    ActionTerm& term;
    std::size_t level;
  };

  [[nodiscard]] double now() const {
    u_.lattice().fence();
    return MPI_Wtime();
  }

  [[nodiscard]] Call::Of origin_of(std::size_t i) const {
    return dynamic_cast<LibraryTerm*>(&terms_[i].term) != nullptr ? Call::Of::library : Call::Of::user;
  }

  /// Charges `work` to term i.
  template <class Work>
  void as_term(std::size_t i, const Work& work) {
    const Region region("hmc::" + names[i]);
    ActionTerm& term = terms_[i].term;
    const Call call(u_.lattice(), origin_of(i));
    const std::int64_t iterations = term.iterations();
    const double begun = now();
    running_ = names[i];
    work(term);
    running_.clear();
    report_.terms[i].seconds += now() - begun;
    report_.terms[i].iterations += term.iterations() - iterations;
  }

  /// Draws the momentum and the pseudofermions, and gives `work` the Hamiltonian, which its first kick completes.
  template <class Work>
  void attempt(int number, const Work& work) {
    if (is_moving_) fail("Hmc: a trajectory cannot start within another");
    const RaisedFlag moving(&is_moving_);
    const Region region("hmc::trajectory");
    const Call call(u_.lattice());
    report_ = {};
    for (const std::string& name : names) report_.terms.push_back({name});
    copy(start_, u_);
    const auto seed_of = [&](std::size_t stream) {
      return RandomStream(options_.seed, Purpose::seed, static_cast<std::int64_t>(stream), 0, number).bits();
    };
    try {
      draw_gaussian(p_, seed_of(0));
      for (std::size_t i = 0; i < terms_.size(); ++i)
        as_term(i, [&](ActionTerm& term) { term.refresh(seed_of(i + 1)); });
      ActionSum before(u_.lattice());
      before.add_kinetic(p_);
      add_actions(before, Call::Of::user);  // their forces may rest on what their actions compute
      unfinished_ = &before;
      work(before);
    } catch (const Error& error) {
      const std::string where = running_.empty() ? "" : ", term " + std::exchange(running_, "");
      Field failed = scratch_like(u_, u_.radius());
      copy(failed, u_);
      copy(u_, start_);
      failed_links.emplace(failed.data());
      fail("trajectory {}{}: {}", number, where, error.what());
    } catch (...) {  // a user's own, or an interruption, after which the chain may go on too
      running_.clear();
      copy(u_, start_);
      throw;
    }
  }

  /// Moves the links to the end of the trajectory, and decides whether it is accepted.
  void propose(const ActionSum& before, int number, Metropolis metropolis) {
    integrate(*this, levels_, options_.length);
    project_su3(u_);  // before the actions, whose work on these links then serves the next trajectory too
    report_.delta_h = change_from(before);
    RandomStream stream(options_.seed, Purpose::metropolis, 0, 0, number);
    report_.accepted = metropolis == Metropolis::no || stream.uniform()[0] < std::exp(-report_.delta_h);
  }

  /// From the end of the trajectory to its first links.
  Irreversibility go_back(const ActionSum& before) {
    integrate(*this, levels_, -options_.length);
    const Irreversibility left{largest_difference(u_, start_), change_from(before)};
    copy(u_, start_);
    return left;
  }

  void add_actions(ActionSum& sum, Call::Of origin) {
    for (std::size_t i = 0; i < terms_.size(); ++i) {
      if (origin_of(i) != origin) continue;
      as_term(i, [&](ActionTerm& term) {
        term.add_action(sum);
        require_finite("the action", sum.value());
      });
    }
  }

  double change_from(const ActionSum& before) {
    ActionSum after(u_.lattice());
    after.add_kinetic(p_);
    add_actions(after, Call::Of::user);
    add_actions(after, Call::Of::library);
    const double delta_h = after.minus(before);
    require_finite("delta H", delta_h);
    return delta_h;
  }

  void finish(ForceAccumulator& force) {
    const double begun = now();
    force.finish();
    report_.shared_force_seconds += now() - begun;
  }

  /// Lets the terms on the levels with a factor share their batches of multigrid, and then the time of those.
  void solve_together(const std::vector<double>& factors, double slack) {
    SolveQueue queue;
    std::vector<std::int64_t> iterations(terms_.size());
    for (std::size_t i = 0; i < terms_.size(); ++i) {
      auto* own = dynamic_cast<LibraryTerm*>(&terms_[i].term);
      if (own == nullptr) continue;
      if (factors[terms_[i].level] != 0) as_term(i, [&](ActionTerm&) { own->offer_force(queue, slack); });
      iterations[i] = own->iterations();
    }
    const double begun = now();
    queue.run();
    const double seconds = now() - begun;
    for (std::size_t i = 0; i < terms_.size(); ++i) {
      const auto* own = dynamic_cast<LibraryTerm*>(&terms_[i].term);
      iterations[i] = own != nullptr ? own->iterations() - iterations[i] : 0;
    }
    const auto total = static_cast<double>(std::reduce(iterations.begin(), iterations.end()));
    for (std::size_t i = 0; i < terms_.size() && total > 0; ++i) {
      report_.terms[i].iterations += iterations[i];
      report_.terms[i].seconds += seconds * static_cast<double>(iterations[i]) / total;
    }
  }

  /// p += factors[l] F_l
  void add_forces(MomentumField<double>& p, const std::vector<double>& factors, double slack = 1) {
    solve_together(factors, slack);
    ForceAccumulator force(p, slack);
    for (std::size_t i = 0; i < terms_.size(); ++i) {
      const double factor = factors[terms_[i].level];
      if (factor != 0) as_term(i, [&](ActionTerm& term) { force.add(term, factor); });
    }
    finish(force);
  }

  /// The first kick takes each force by itself, for its norm.
  void measuring_kick(const std::vector<double>& steps) {
    solve_together(std::vector<double>(steps.size(), 1), 1);
    for (std::size_t i = 0; i < terms_.size(); ++i) {
      as_term(i, [&](ActionTerm& term) {
        MomentumField<double> f = zero_momentum(u_.lattice());
        ForceAccumulator alone(f);
        alone.add(term, 1);
        alone.finish();
        report_.terms[i].force_norm = std::sqrt(norm2(f) / (4 * static_cast<double>(u_.lattice().volume())));
        require_finite("the force", report_.terms[i].force_norm);
        axpby(p_, -steps[terms_[i].level], f, 1);
      });
    }
  }

  void kick(const std::vector<double>& steps) override {
    if (ActionSum* before = std::exchange(unfinished_, nullptr)) {
      measuring_kick(steps);
      return add_actions(*before, Call::Of::library);  // their solves start from those of the forces
    }
    std::vector<double> factors = steps;
    for (double& factor : factors) factor = -factor;
    add_forces(p_, factors);
  }

  void displaced_kick(int level, double step, double displacement) override {
    std::vector<double> factors(levels_.size());
    MomentumField<double> f = zero_momentum(u_.lattice());
    factors[level] = 1;
    // An error in this force reaches the momentum only through the displacement, times the slope of the force. The
    // slope is about 10, as the reversibility of trajectories shows.
    add_forces(f, factors, std::clamp(0.1 / displacement, 1.0, 1000.0));
    Field undisplaced = scratch_like(u_);
    copy(undisplaced, u_);
    update_links(u_, -displacement, f);
    factors[level] = -step;
    add_forces(p_, factors);
    copy(u_, undisplaced);
  }

  void drift(double step) override {
    if (options_.progress) options_.progress();
    update_links(u_, step, p_);
  }

  GaugeField<double> u_;
  GaugeField<double> start_;
  MomentumField<double> p_;
  std::vector<IntegratorLevel> levels_;
  HmcOptions options_;
  std::vector<Placed> terms_;
  TrajectoryReport report_;
  std::string running_;              ///< the name of the term that is at work, if any
  ActionSum* unfinished_ = nullptr;  ///< the first Hamiltonian, until the first kick has added the library's terms
  bool is_moving_ = false;
};

RetracedTrajectory retraced_trajectory(GaugeField<double>& u, std::vector<IntegratorLevel> levels,
                                       const HmcOptions& options, int number) {
  return HmcState(u, std::move(levels), options).retraced_trajectory(number);
}

}  // namespace detail

Hmc::Hmc(GaugeField<double>& u, std::vector<IntegratorLevel> levels, const HmcOptions& options)
    : state_(std::make_shared<detail::HmcState>(u, std::move(levels), options)) {}

TrajectoryReport Hmc::trajectory(int number, Metropolis metropolis) { return state_->trajectory(number, metropolis); }
Irreversibility Hmc::check_reversibility(int number) { return state_->check_reversibility(number); }
std::uint64_t Hmc::seed() const { return state_->seed(); }
std::vector<std::string> Hmc::term_names() const { return state_->names; }
const GaugeField<double>* Hmc::failed_links() const { return state_->failed_links ? &*state_->failed_links : nullptr; }

}  // namespace trefoil
