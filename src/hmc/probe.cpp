#include "hmc/probe.hpp"

#include <array>
#include <numeric>

#include "core/collective.hpp"
#include "core/fail.hpp"
#include "field/storage.hpp"
#include "hmc/integrator.hpp"
#include "hmc/kernels.hpp"
#include "hmc/library_term.hpp"
#include "hmc/solve_queue.hpp"
#include "hmc/work.hpp"
#include "trefoil/field/linear_algebra.hpp"
#include "trefoil/gauge/update.hpp"

namespace trefoil::detail {
namespace {

MomentumField<double> loose_force(const Lattice& lattice, const std::vector<TermPtr>& terms) {
  constexpr double slack = 100;
  MomentumField<double> f = zero_momentum(lattice);
  ForceAccumulator force(f, slack);
  for (const TermPtr& term : terms) force.add(*term, 1);
  force.finish();
  return f;
}

}  // namespace

void keeping_links(GaugeField<double>& u, const std::function<void()>& work) {
  const HostCopy start(u);
  try {
    work();
  } catch (...) {
    start.restore(u);
    throw;
  }
  start.restore(u);
}

Probe::Probe(GaugeField<double>& u, const std::vector<TermPtr>& action, Costs costs) : u_(share(u)), costs_(costs) {
  for (bool good = false; !good;) {
    if (step_ < 1e-4) fail("the forces change so fast that a step of 0.0001 does not follow them");
    keeping_links(u_, [&] { good = run(action); });
    if (!good) step_ /= 4;
  }
}

// Leapfrog. Its points lie on the smooth path of a Hamiltonian nearby, so differences between them are derivatives.
//
// That Hamiltonian must be very near. With leapfrog for the gauge force, the plaquette would swing as much on any
// volume, and so would the mass of the quarks. Light quarks would then seem to have very rough forces. So the terms
// that solve nothing get an integrator of the fourth order.
bool Probe::run(const std::vector<TermPtr>& action) {
  constexpr int steps = 6;  // about a quarter of the period of the gauge field, where a drift shows best
  const Lattice& lattice = u_.lattice();
  MomentumField<double> p = zero_momentum(lattice);
  draw_gaussian(p, tuning_seed);
  const double kinetic = norm2(p);
  std::vector<TermPtr> dear;
  std::vector<TermPtr> cheap;
  MomentumField<double> dear_force = zero_momentum(lattice);
  for (std::size_t i = 0; i < action.size(); ++i) {
    action[i]->refresh(tuning_seed + 1 + i);
    const std::int64_t iterations = action[i]->iterations();
    const MomentumField<double> f = loose_force(lattice, {action[i]});
    const bool solves = any_rank(lattice.communicator(), action[i]->iterations() > iterations);
    (solves ? dear : cheap).push_back(action[i]);
    if (solves) axpby(dear_force, 1, f, 1);
  }
  MomentumField<double> cheap_force = loose_force(lattice, cheap);
  const std::vector<double> parts = shares(Integrator::omelyan4);
  path_.clear();
  for (int n = 1; n <= steps; ++n) {
    MomentumField<double> change = dear_force;
    axpby(change, 1, cheap_force, 1);
    axpby(p, -step_ / 2, dear_force, 1);
    for (std::size_t k = 0; k < parts.size(); k += 2) {
      if (k > 0) {
        update_links(u_, parts[k - 1] * step_, p);
        copy(cheap_force, loose_force(lattice, cheap));
      }
      axpby(p, -parts[k] * step_, cheap_force, 1);
    }
    copy(dear_force, loose_force(lattice, dear));
    axpby(p, -step_ / 2, dear_force, 1);
    if (n > steps - points) path_.emplace_back(u_);
    axpby(change, -1, dear_force, 1);
    axpby(change, -1, cheap_force, 1);
    // The change is the step times the square of a frequency times P.
    if (!(step_ * std::sqrt(norm2(change) / norm2(p)) < 0.25)) return false;
  }
  const double noise = 1 / std::sqrt(8 * static_cast<double>(lattice.volume()));
  in_equilibrium_ = std::abs(norm2(p) / kinetic - 1) < 0.05 + 4 * noise;
  return true;
}

template <class Work>
double Probe::cost_of(const ActionTerm& term, const Work& work) const {
  const auto now = [&] {
    u_.lattice().fence();
    return costs_ == Costs::timed ? MPI_Wtime() : term.work();
  };
  const double before = now();
  work();
  std::array cost{now() - before};
  max_over_ranks(u_.lattice().communicator(), cost);
  return cost[0];
}

double Probe::begin_trajectory(ActionTerm& term, std::size_t index) const {
  ActionSum action(u_.lattice());
  const double heatbath = cost_of(term, [&] { term.refresh(tuning_seed + 1 + index); });
  return heatbath + 2 * cost_of(term, [&] { term.add_action(action); });
}

void Probe::solve_together(const std::vector<TermPtr>& terms, std::vector<TermProfile>& spent) const {
  SolveQueue queue;
  std::vector<double> work(terms.size());
  for (std::size_t i = 0; i < terms.size(); ++i) {
    auto* own = dynamic_cast<LibraryTerm*>(terms[i].get());
    if (own != nullptr && std::isfinite(spent[i].force_cost))
      spent[i].force_cost += cost_of(*own, [&] { own->offer_force(queue, 1); });
    work[i] = terms[i]->work();
  }
  const double seconds = cost_of(*terms.front(), [&] { queue.run(); });
  for (std::size_t i = 0; i < terms.size(); ++i) work[i] = terms[i]->work() - work[i];
  const double total = std::reduce(work.begin(), work.end());
  for (std::size_t i = 0; i < terms.size() && total > 0; ++i)
    spent[i].force_cost += costs_ == Costs::timed ? seconds * work[i] / total : work[i];
}

MomentumField<double> Probe::force_of(ActionTerm& term, TermProfile& spent) const {
  MomentumField<double> f = zero_momentum(u_.lattice());
  ForceAccumulator force(f);
  const auto iterations = term.iterations();
  spent.force_cost += cost_of(term, [&] { force.add(term, 1); });
  spent.shared_cost += cost_of(term, [&] { force.finish(); });
  if (costs_ == Costs::counted && term.iterations() > iterations) spent.shared_cost += work_table().shared_force;
  return f;
}

// dF/dt is the Hessian of the term times the momentum, so it lies mostly in the stiffest modes. One more product with
// the Hessian gives the square of their frequency.
double Probe::own_frequency(ActionTerm& term, const MomentumField<float>& slope, const MomentumField<float>& force) {
  constexpr double distance = 0.1;
  const double slope2 = norm2(slope);
  if (!std::isnormal(slope2)) return slope2;
  MomentumField<double> other = zero_momentum(u_.lattice());
  copy(other, slope);
  path_.back().restore(u_);
  update_links(u_, distance / std::sqrt(slope2), other);
  TermProfile ignored;
  MomentumField<double> change = force_of(term, ignored);
  copy(other, force);
  axpby(change, -1, other, 1);
  return std::sqrt(std::sqrt(norm2(change)) / distance);
}

std::vector<TermProfile> Probe::profiles(const std::vector<TermPtr>& terms) {
  constexpr std::array<double, points> first_difference{0, -1, 1, 0};
  constexpr std::array<double, points> third_difference{-1, 3, -3, 1};
  std::vector<TermProfile> found(terms.size());
  std::vector<TermProfile> warming_up = found;  // the first force allocates, and finds all that depends on links ready
  path_[0].restore(u_);
  for (std::size_t i = 0; i < terms.size(); ++i) found[i].trajectory_cost = begin_trajectory(*terms[i], i);
  MomentumField<float> f(u_.lattice());
  for (int n = 0; n < points; ++n) {
    if (n > 0) path_[n].restore(u_);
    std::vector<TermProfile>& spent = n == 0 ? warming_up : found;
    solve_together(terms, spent);
    for (std::size_t i = 0; i < terms.size(); ++i) {
      copy(f, force_of(*terms[i], spent[i]));
      found[i].force2 += norm2(f) / points;
      if (i < forces_[n].size()) {
        forces_[n][i].store(f);
      } else {
        forces_[n].emplace_back(f);
      }
    }
  }
  MomentumField<float> slope(u_.lattice());
  MomentumField<float> third(u_.lattice());
  for (std::size_t i = 0; i < terms.size(); ++i) {
    set_zero(slope);
    set_zero(third);
    for (int n = 0; n < points; ++n) {
      forces_[n][i].restore(f);
      axpby(slope, first_difference[n] / step_, f, 1);
      axpby(third, third_difference[n] / std::pow(step_, 3), f, 1);
    }
    found[i].force_cost /= points - 1;
    found[i].shared_cost /= points - 1;
    found[i].third2 = norm2(third);
    found[i].slope2 = norm2(slope);
    found[i].own_frequency = own_frequency(*terms[i], slope, f);  // f is the last force
    if (!std::isfinite(found[i].third2 + found[i].own_frequency))
      fail("the force of the term {} is not finite", terms[i]->name());
    // The path may be that of other terms, on which this one's modes do not swing.
    found[i].third2 = std::max(found[i].third2, std::pow(found[i].own_frequency, 4) * found[i].slope2);
  }
  return found;
}

std::vector<TermProfile> Probe::costs(const std::vector<TermPtr>& terms) {
  std::vector<TermProfile> spent(terms.size());
  for (int n = 0; n < 2; ++n) {
    path_[n].restore(u_);
    if (n == 1) solve_together(terms, spent);
    for (std::size_t i = 0; i < terms.size(); ++i) {
      try {
        if (n == 0) spent[i].trajectory_cost = begin_trajectory(*terms[i], i);
        if (n == 1 && std::isfinite(spent[i].force_cost)) force_of(*terms[i], spent[i]);
      } catch (const Error&) {
        spent[i].force_cost = INFINITY;
      }
    }
  }
  return spent;
}

std::vector<MomentumField<double>> Probe::forces(const std::vector<TermPtr>& terms) {
  std::vector<MomentumField<double>> found;
  path_[0].restore(u_);
  for (std::size_t i = 0; i < terms.size(); ++i) {
    TermProfile ignored;
    terms[i]->refresh(tuning_seed + 1 + i);
    found.push_back(force_of(*terms[i], ignored));
  }
  return found;
}

}  // namespace trefoil::detail
