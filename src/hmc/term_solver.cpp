#include "hmc/term_solver.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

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

/// Multi-shift CG gains some digits for all shifts together, and then each is refined by itself.
double multi_shift_work(std::span<const ShiftGoal> shifts, const SpectralRange& spectrum) {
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

/// How many of the smallest shifts are cheaper by multigrid.
int shifts_for_multigrid(std::span<const ShiftGoal> shifts, const SpectralRange& spectrum) {
  int best = 0;
  double least = multi_shift_work(shifts, spectrum);
  double by_multigrid = 0;
  for (int count = 1; count <= std::ssize(shifts); ++count) {
    by_multigrid += work_table().multigrid_per_digit() * digits_of(shifts[count - 1].tolerance);
    if (const double work = by_multigrid + multi_shift_work(shifts.subspan(count), spectrum); work < least) {
      least = work;
      best = count;
    }
  }
  return best;
}

/// Of all its set-ups and rebuilds so far.
double upkeep_of(const Multigrid& multigrid) {
  const MultigridCounts& counts = multigrid.counts();
  const WorkTable& work = work_table();
  return work.multigrid_set_up * (counts.setups + counts.refreshes / 3.0) + work.multigrid_rebuild * counts.rebuilds;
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

void TermSolver::by_method(Field& x, const std::shared_ptr<Dirac>& m, const Field& b, const SolverOptions& options) {
  const int iterations = solve_system(x, {m, Equation::normal}, b, options).iterations;
  iterations_ += iterations;
  work_ += iterations;
}

void TermSolver::by_multigrid(Field& x, const std::shared_ptr<Dirac>& m, const Field& b, const SolverOptions& options,
                              Multigrid*& multigrid) {
  constexpr int patience = 200;  // several times what it needs where it pays
  SolverOptions used = options;
  used.multigrid = multigrid;
  if (!given_) used.max_iterations = std::min(used.max_iterations, patience);
  try {
    const double before = upkeep_of(*multigrid);
    const int iterations = solve_system(x, {m, Equation::normal}, b, used).iterations;
    iterations_ += iterations;
    work_ += work_table().multigrid_iteration * iterations + upkeep_of(*multigrid) - before;
  } catch (const Error&) {
    if (given_) throw;
    multigrid = nullptr;
    by_method(x, m, b, options);
  }
}

void TermSolver::solve_normal(Field& x, const std::shared_ptr<Dirac>& m, const Field& b, double tolerance,
                              Start start) {
  const SolverOptions options = with_tolerance(tolerance, start);
  const auto [chosen, is_first] = chosen_.try_emplace(m.get(), given_ ? &*given_ : nullptr);
  Multigrid*& multigrid = chosen->second;
  SolverOptions trial = options;
  trial.max_iterations = static_cast<int>(std::ceil(work_table().multigrid_per_digit() * digits_of(tolerance)));
  if (is_first && !given_ && on_demand_ && !m->parameters.epsilon && trial.max_iterations < options.max_iterations) {
    try {
      return by_method(x, m, b, trial);
    } catch (const Error&) {  // any cause but the limit comes up again
      iterations_ += trial.max_iterations;
      work_ += trial.max_iterations;
      multigrid = demand();
    }
  }
  multigrid != nullptr ? by_multigrid(x, m, b, options, multigrid) : by_method(x, m, b, options);
}

void TermSolver::solve_shifted(Field& x, const std::shared_ptr<Dirac>& m, const std::vector<ShiftGoal>& shifts,
                               const Field& b, const SpectralRange& spectrum) {
  const auto [chosen, is_first] = chosen_.try_emplace(m.get(), given_ ? &*given_ : nullptr);
  Multigrid*& multigrid = chosen->second;
  if (is_first && !given_ && on_demand_ && shifts_by_twist(m->parameters) &&
      cg_per_digit(shifts.front().value, spectrum) > work_table().multigrid_per_digit()) {
    multigrid = demand();
  }
  const int total = static_cast<int>(shifts.size());
  const int small = multigrid == nullptr ? 0 : std::max(shifts_for_multigrid(shifts, spectrum), given_ ? 1 : 0);
  if (small < total) {
    Field large = members_of(x, small, total - small);
    const int iterations = solve_shifts(large, m, {shifts.begin() + small, shifts.end()}, b, options_).iterations;
    iterations_ += iterations;
    work_ += work_table().multi_shift_iteration * iterations;
  }
  for (int k = small - 1; k >= 0; --k) {  // each starts from the solution of the next larger shift
    Field solution = members_of(x, k);
    if (k + 1 < total) copy(solution, members_of(x, k + 1));
    const double schur_mu = std::hypot(m->parameters.schur_mu, std::sqrt(shifts[k].value) / (2 * m->parameters.kappa));
    const auto twisted = std::make_shared<Dirac>(m, schur_mu);
    const SolverOptions options = with_tolerance(shifts[k].tolerance, k + 1 < total ? Start::guess : Start::zero);
    multigrid != nullptr ? by_multigrid(solution, twisted, b, options, multigrid)
                         : by_method(solution, twisted, b, options);
  }
}

}  // namespace trefoil::detail
