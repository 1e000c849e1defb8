#include "solver/system.hpp"

#include <algorithm>
#include <utility>

#include "core/collective.hpp"
#include "core/fail.hpp"
#include "exec/region.hpp"
#include "field/time_slices.hpp"
#include "solver/adaptive.hpp"

namespace trefoil::detail {
namespace {

void check_options(const SolverOptions& options) {
  if (!(options.tolerance > 0 && options.tolerance < 1)) fail("tolerance {} is not between 0 and 1", options.tolerance);
  if (options.max_iterations < 1) fail("max_iterations is {}, and must be at least 1", options.max_iterations);
  if (options.restart < 1 || options.restart > 1000) fail("restart is {}, not between 1 and 1000", options.restart);
  if (options.preconditioner != nullptr && options.method != Method::gcr) fail("only GCR takes a preconditioner");
  if (options.preconditioner != nullptr && options.multigrid != nullptr)
    fail("multigrid takes no other preconditioner");
}

const char* method_name(const SolverOptions& options) {
  if (options.multigrid != nullptr) return "multigrid";
  return options.method == Method::cg ? "CG" : options.method == Method::gcr ? "GCR" : "BiCGStab";
}

const char* outcome_text(Outcome outcome) {
  if (outcome == Outcome::limit) return "reached the iteration limit";
  return outcome == Outcome::stalled ? "stalled" : "broke down";
}

void require_converged(const Attempt& attempt, const SolverOptions& options) {
  if (attempt.outcome == Outcome::converged) return;
  if (attempt.outcome == Outcome::underflow) {
    fail("the solution on time slice {} is too small for its precision, so it cannot be made right", *attempt.slice);
  }
  const std::string stopped = fmt::format("{} did not converge: it {} after {} iterations", method_name(options),
                                          outcome_text(attempt.outcome), attempt.iterations);
  if (attempt.slice) {
    fail("{}. The residual is {:.3e}, but the solution on time slice {} is so small that it needs less there", stopped,
         attempt.residual, *attempt.slice);
  }
  fail("{} at residual {:.3e}, above the tolerance {}", stopped, attempt.residual, options.tolerance);
}

}  // namespace

void System::residual(Field& r, const Field& x, const Field& b) const {
  if (equation == Equation::normal) {
    Field mx = scratch_like(x);
    m->apply_normal(r, mx, x);
  } else {
    m->apply(r, x, adjoint());
  }
  if (shift == 0) return combine(r, {{1, b}, {-1, r}});
  combine(r, {{1, b}, {-1, r}, {-shift, x}});
}

Batch::Batch(const Field& field) : all(field.data()) {
  for (int i = 0; i < batch_of(field); ++i) members_.push_back(members_of(field, i));
}

double worst_residual(const std::vector<double>& r2, const std::vector<double>& b2) {
  double worst = 0;
  for (std::size_t i = 0; i < r2.size(); ++i) {
    if (std::isnan(r2[i])) return r2[i];
    if (b2[i] > 0) worst = std::max(worst, r2[i] / b2[i]);
  }
  return std::sqrt(worst);
}

SolverOptions for_part(const SolverOptions& options, int done, double residual) {
  SolverOptions part = options;
  part.max_iterations -= done;
  if (!options.progress) return part;
  part.progress = [show = options.progress, done, residual](const SolverReport& state) {
    show({done + state.iterations, residual * state.residual});
  };
  return part;
}

std::vector<double> start(Field& x, Field& r, const System& system, const Field& b, Start from) {
  const std::vector<double> b2 = squared_norms(b);
  std::vector<double> r2(b2.size(), NAN);
  if (from == Start::guess) {
    system.residual(r, x, b);
    r2 = squared_norms(r);
  }
  Batch solutions(x);
  Batch residuals(r);
  const Batch sources(b);
  for (int i = 0; i < sources.size(); ++i) {
    if (r2[i] <= 1e4 * b2[i]) continue;  // on the normal equations, a good guess can have a residual above |b|
    set_zero(solutions[i]);
    copy(residuals[i], sources[i]);
    r2[i] = b2[i];
  }
  return r2;
}

Solve by_iteration(const System& system) {
  return [system](Field& x, const Field& b, const SolverOptions& options) { return iterate(x, system, b, options); };
}

Attempt at_unit_scale(Field& x, const Field& b, const SolverOptions& options, const Solve& solve) {
  const Batch sources(b);
  Batch solutions(x);
  const int range = b.data().format.precision == Precision::f64 ? 1020 : 126;
  std::vector<int> exponents(sources.size());
  for (int i = 0; const double largest : largest_entries(b)) {
    if (!std::isfinite(largest)) return {{0, NAN}, Outcome::breakdown};
    if (largest > 0 && std::abs(std::ilogb(largest)) > 8) exponents[i] = std::clamp(std::ilogb(largest), -range, range);
    ++i;
  }
  if (std::all_of(exponents.begin(), exponents.end(), [](int e) { return e == 0; })) return solve(x, b, options);

  const auto scale = [&](Batch& to, const Batch& from, int sign) {
    for (int i = 0; i < to.size(); ++i) {  // with shifts, several x share one b
      combine(to[i], {{std::ldexp(1.0, sign * exponents[i % exponents.size()]), from[i]}});
    }
  };
  Batch scaled(scratch_like(b));
  scale(scaled, sources, -1);
  if (options.start == Start::guess) scale(solutions, solutions, -1);
  const Attempt attempt = solve(x, scaled.all, options);
  scale(solutions, solutions, 1);
  return attempt;
}

namespace {

Attempt refine(Field& x, const System& system, const Field& b, const SolverOptions& options, const Solve& solve) {
  const std::vector<double> b2 = squared_norms(b);
  Field r = scratch_like(b);
  // Without a guess, the first round needs no copy of the source and no correction.
  bool is_plain = options.start == Start::zero && std::ranges::min(b2) > 0;
  Attempt total{{0, is_plain ? 1 : worst_residual(start(x, r, system, b, options.start), b2)}};
  while (!(total.residual <= options.tolerance)) {
    SolverOptions part = for_part(options, total.iterations, total.residual);
    part.tolerance = std::min(options.tolerance / total.residual, 0.1);
    part.start = Start::zero;
    Field correction = is_plain ? share(x) : scratch_like(b);
    const Attempt attempt = is_plain ? solve(x, b, part) : at_unit_scale(correction, r, part, solve);
    total.iterations += attempt.iterations;
    if (!std::isfinite(attempt.residual)) {
      if (is_plain) set_zero(x);
      return {total, Outcome::breakdown};
    }
    if (!std::exchange(is_plain, false)) combine(x, {{1, x}, {1, correction}});
    system.residual(r, x, b);
    const double before = std::exchange(total.residual, worst_residual(squared_norms(r), b2));
    if (total.residual <= options.tolerance) break;
    if (total.iterations >= options.max_iterations) return {total, Outcome::limit};
    if (!(total.residual < before / 2)) {
      return {total, attempt.outcome == Outcome::breakdown ? Outcome::breakdown : Outcome::stalled};
    }
  }
  return total;
}

}  // namespace

Solve by_refinement(const System& system, const Solve& solve) {
  return [=](Field& x, const Field& b, const SolverOptions& options) { return refine(x, system, b, options, solve); };
}

SolverOptions checked_options(SolverOptions options, const Lattice& lattice) {
  agree(lattice.communicator(), [&] { check_options(options); });
  if (!options.progress) return options;
  options.progress = [show = options.progress, lattice](const SolverReport& state) {
    const Call users(lattice, Call::Of::user);
    show(state);
  };
  return options;
}

SolverReport guarded(Field& x, const Field& source, const SolverOptions& given, const Solve& solve) {
  const SolverOptions options = checked_options(given, source.lattice());
  const Region region("solver::solve");
  const Call call(source.lattice());
  const Field b = confined(source);
  Field solution = scratch_like(x);
  if (options.start == Start::guess && !std::isfinite(largest_entry(x))) {
    fail("the initial guess holds a NaN or an infinity");
  }
  const auto run = [&](int done, int most) {
    if (options.start == Start::guess) copy(solution, confined(x));
    SolverOptions part = for_part(options, done);
    part.max_iterations = std::min(options.max_iterations, most);
    Attempt result = at_unit_scale(solution, b, part, solve);
    result.iterations += done;
    return result;
  };
  Attempt attempt = run(0, options.multigrid != nullptr ? multigrid_patience : options.max_iterations);
  if (attempt.outcome == Outcome::breakdown && !std::isfinite(largest_entry(b)))
    fail("the source holds a NaN or an infinity");
  if (attempt.outcome != Outcome::converged && attempt.outcome != Outcome::underflow && options.multigrid != nullptr) {
    adaptive(*options.multigrid).retry();
    attempt = run(attempt.iterations, options.max_iterations);
  }
  require_converged(attempt, options);
  const double largest = largest_entry(solution);
  const double spacing = b.data().format.precision == Precision::f64 ? 0x1p-1074 : 0x1p-149;
  if (!std::isfinite(largest) || (largest > 0 && spacing / largest > options.tolerance)) {
    fail("the solution is beyond the range of its precision: rescale the source");
  }
  copy(x, solution);
  return {attempt.iterations, attempt.residual};
}

}  // namespace trefoil::detail
