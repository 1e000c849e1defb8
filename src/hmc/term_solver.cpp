#include "hmc/term_solver.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "exec/region.hpp"
#include "hmc/work.hpp"
#include "solver/adaptive.hpp"
#include "trefoil/core/error.hpp"

namespace trefoil::detail {
namespace {

double digits_of(double tolerance) { return -std::log10(tolerance); }

/// CG's rate at the condition number of M^dagger M + shift. On real spectra it is a tenth better than its bound.
double cg_per_digit(double shift, const SpectralRange& spectrum) {
  return 0.45 * std::numbers::ln10 * std::sqrt((spectrum.largest + shift) / (spectrum.least + shift));
}

/// The work of CG on some shifts of the same system.
struct ShiftWork {
  SpectralRange spectrum;
  bool has_guesses;

  [[nodiscard]] double digits(const ShiftGoal& shift) const {
    constexpr double digits_of_guess = 3;
    return std::max(digits_of(shift.tolerance) - (has_guesses ? digits_of_guess : 0), 0.0);
  }

  [[nodiscard]] double separately(std::span<const ShiftGoal> shifts) const {
    double work = 0;
    for (const ShiftGoal& shift : shifts) work += cg_per_digit(shift.value, spectrum) * digits(shift);
    return work;
  }

  /// Multi-shift CG takes no guess. It gains some digits for all shifts together, and then each is refined by itself.
  [[nodiscard]] double together(std::span<const ShiftGoal> shifts) const {
    constexpr double digits_in_single = 5.5;
    double shared = 0;
    double refinement = 0;
    for (const ShiftGoal& shift : shifts) {
      const double rate = cg_per_digit(shift.value, spectrum);
      shared = std::max(shared, rate * std::min(digits_of(shift.tolerance), digits_in_single));
      refinement += rate * std::max(digits_of(shift.tolerance) - digits_in_single, 0.0);
    }
    return work_table().multi_shift_iteration * shared + refinement;
  }

  /// How many of the smallest shifts are cheaper by multigrid, whose batch mostly has other members too.
  [[nodiscard]] std::size_t for_multigrid(std::span<const ShiftGoal> shifts) const {
    std::size_t best = 0;
    double least = INFINITY;
    double by_multigrid = 0;
    for (std::size_t count = 0; count <= shifts.size(); ++count) {
      if (count > 0) by_multigrid += work_table().multigrid_per_digit(3) * digits(shifts[count - 1]);
      const double work = by_multigrid + std::min(separately(shifts.subspan(count)), together(shifts.subspan(count)));
      if (!(work < least)) continue;
      least = work;
      best = count;
    }
    return best;
  }
};

/// The operator whose square is M^dagger M + shift.
std::shared_ptr<Dirac> twisted(const std::shared_ptr<Dirac>& m, double shift) {
  if (shift == 0) return m;
  return std::make_shared<Dirac>(m, std::hypot(m->parameters.schur_mu, std::sqrt(shift) / (2 * m->parameters.kappa)));
}

}  // namespace

TermSolver::TermSolver(const FermionOptions& options)
    : options_(options.solver), on_demand_(options.multigrid_on_demand) {
  if (options_.multigrid != nullptr) given_.emplace(*options_.multigrid);
  options_.multigrid = nullptr;
  options_.stop = Stop::whole_lattice;
}

bool TermSolver::shifts_by_twist(const DiracParameters& quarks) {
  return Schur::takes_twist(quarks.even_odd) && quarks.mu == 0 && !quarks.epsilon && quarks.kappa != 0;
}

SolverOptions TermSolver::with_tolerance(double tolerance, Start start) const {
  SolverOptions options = options_;
  options.tolerance = tolerance;
  options.start = start;
  return options;
}

void TermSolver::forget(Multigrid& multigrid) {
  const double before = upkeep_of(multigrid);
  adaptive(multigrid).forget();
  work_ += upkeep_of(multigrid) - before;
}

void TermSolver::refresh() {
  chosen_.clear();
  if (given_) forget(*given_);
}

Multigrid* TermSolver::demand() {
  Multigrid* multigrid = on_demand_();
  try {
    if (multigrid != nullptr) forget(*multigrid);
  } catch (const Error&) {
    return nullptr;
  }
  return multigrid;
}

void TermSolver::by_method(Field& x, const System& system, const Field& b, const SolverOptions& options) {
  const int iterations = solve_system(x, system, b, options).iterations;
  iterations_ += iterations;
  work_ += iterations;
}

void TermSolver::by_multigrid(NormalSystem& system, Multigrid*& multigrid) {
  const SolverOptions options = with_tolerance(system.tolerance, system.start);
  if (multigrid == nullptr) return by_method(system.x, {system.m, Equation::normal}, system.b, options);
  SolverOptions used = options;
  used.multigrid = multigrid;
  if (!given_) used.max_iterations = std::min(used.max_iterations, multigrid_patience);
  try {
    const double before = upkeep_of(*multigrid);
    const int iterations = solve_system(system.x, {system.m, Equation::normal}, system.b, used).iterations;
    iterations_ += iterations;
    work_ += work_table().multigrid_iteration(1) * iterations + upkeep_of(*multigrid) - before;
  } catch (const Error&) {
    if (given_) throw;
    multigrid = nullptr;
    by_multigrid(system, multigrid);
  }
}

// Without a spectrum, the method may try some digits for as long as multigrid would take. The first four can come from
// the high modes alone, since the source of a ratio has little of the low ones. So three more are judged by themselves.
bool TermSolver::is_slow_without_multigrid(const TermSystems& systems) {
  const DiracParameters& quarks = systems.m->parameters;
  const double affordable = work_table().multigrid_per_digit();
  if (systems.spectrum) {
    return shifts_by_twist(quarks) && cg_per_digit(systems.shifts.front().value, *systems.spectrum) > affordable;
  }
  if (quarks.epsilon) return false;
  Field x = scratch_like(systems.b);
  const double tolerance = systems.shifts.front().tolerance;
  double reached = 1;
  for (const double stage : {1e-4, 1e-7}) {
    SolverOptions trial = with_tolerance(std::max(tolerance, stage), reached < 1 ? Start::guess : Start::zero);
    trial.max_iterations = static_cast<int>(std::ceil(affordable * digits_of(trial.tolerance / reached)));
    if (trial.max_iterations >= options_.max_iterations) return false;
    try {
      by_method(x, {systems.m, Equation::normal}, systems.b, trial);
    } catch (const Error&) {  // any cause but the limit comes up again
      iterations_ += trial.max_iterations;
      work_ += trial.max_iterations;
      return true;
    }
    reached = trial.tolerance;
    if (reached < 10 * tolerance) break;
  }
  return false;  // x is no guess: a force that started from it would not be that of the way back
}

Multigrid*& TermSolver::multigrid_for(const TermSystems& systems) {
  const auto [chosen, is_first] = chosen_.try_emplace(systems.m.get(), given_ ? &*given_ : nullptr);
  if (is_first && !given_ && on_demand_ && is_slow_without_multigrid(systems)) chosen->second = demand();
  return chosen->second;
}

void TermSolver::offer(TermSystems& systems, SolveQueue& queue) {
  std::deque<NormalSystem>& offered = systems.for_multigrid.emplace();
  SolverOptions options = options_;
  options.multigrid = systems.shifts.empty() ? nullptr : multigrid_for(systems);
  if (options.multigrid == nullptr) return;
  const bool has_guesses = !systems.x.empty();
  std::size_t count = systems.spectrum ? ShiftWork{*systems.spectrum, has_guesses}.for_multigrid(systems.shifts) : 1;
  if (given_) count = std::max<std::size_t>(count, 1);
  for (std::size_t k = 0; k < count; ++k) {
    if (!has_guesses) systems.x.push_back(scratch_like(systems.b));
    NormalSystem& system = offered.emplace_back(
        NormalSystem{share(systems.x[k]), twisted(systems.m, systems.shifts[k].value), share(systems.b),
                     systems.shifts[k].tolerance, has_guesses ? Start::guess : Start::zero});
    queue.add({&system, options, systems.is_displaced, [this, &system](double work) {
                 iterations_ += system.iterations;
                 work_ += work;
               }});
  }
}

void TermSolver::solve(TermSystems& systems) {
  if (!systems.for_multigrid) {
    SolveQueue queue;
    offer(systems, queue);
    queue.run();
  }
  for (NormalSystem& system : *systems.for_multigrid) {
    if (!system.is_solved) by_multigrid(system, multigrid_for(systems));
  }

  const std::size_t first = systems.for_multigrid->size();
  const std::span<const ShiftGoal> rest = std::span(systems.shifts).subspan(first);
  bool has_guesses = systems.x.size() > first;
  while (systems.x.size() < systems.shifts.size()) systems.x.push_back(scratch_like(systems.b));
  const ShiftWork work{systems.spectrum.value_or(SpectralRange{}), has_guesses};
  if (rest.size() > 1 && work.together(rest) < work.separately(rest)) {
    const Region region("solver::solve");
    const int iterations = guess_shifts(std::span(systems.x).subspan(first), systems.m, rest, systems.b,
                                        checked_options(options_, systems.b.lattice()));
    iterations_ += iterations;
    work_ += work_table().multi_shift_iteration * iterations;
    has_guesses = true;
  }
  for (std::size_t k = first; k < systems.shifts.size(); ++k) {
    by_method(systems.x[k], {systems.m, Equation::normal, systems.shifts[k].value}, systems.b,
              with_tolerance(systems.shifts[k].tolerance, has_guesses ? Start::guess : Start::zero));
  }
}

Field TermSolver::solve_normal(const std::shared_ptr<Dirac>& m, const Field& b, double tolerance) {
  TermSystems systems{m, share(b), {{0, tolerance}}};
  solve(systems);
  return share(systems.x.front());
}

}  // namespace trefoil::detail
