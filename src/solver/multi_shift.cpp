// Multi-shift CG (Jegerlehner). The residual of each shift is zeta times that of the smallest, so one Krylov space
// serves all. That proportion does not survive a reliable update, which is why the shifts are refined afterwards.
#include "solver/multi_shift.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace trefoil::detail {
namespace {

struct ShiftedSystem {
  double excess;  ///< over the smallest shift
  double goal;    ///< for the squared residual
  double zeta = 1;
  double old_zeta = 1;
  bool active = true;
};

int multi_shift_cg(std::span<Field> x, Operator& m, std::span<const ShiftGoal> shifts, const Field& b,
                   const SolverOptions& options) {
  const auto base = static_cast<int>(std::ranges::min_element(shifts, {}, &ShiftGoal::value) - shifts.begin());
  std::vector<Field> p;
  Field r = scratch_like(b, m.precision());
  Field mp = scratch_like(r);
  Field ap = scratch_like(r);
  copy(r, b);
  const double b2 = squared_norm(r);
  const double rounding = m.precision() == Precision::f64 ? 1e-16 : 1e-7;
  std::vector<ShiftedSystem> systems;
  for (int i = 0; i < std::ssize(x); ++i) {
    const double goal = std::pow(std::max(shifts[i].tolerance / 2, rounding), 2) * b2;
    systems.push_back({.excess = shifts[i].value - shifts[base].value, .goal = goal, .active = b2 > goal});
    set_zero(x[i]);
    copy(p.emplace_back(scratch_like(r)), r);
  }
  double alpha = 1;
  double beta = 0;
  int iterations = 0;
  for (double r2 = b2; std::ranges::any_of(systems, &ShiftedSystem::active) && iterations < options.max_iterations;) {
    m.apply_normal(ap, mp, p[base]);
    const double curvature = combine(ap, {{1, ap}, {shifts[base].value, p[base]}}, p[base]).inner.real();
    if (!(curvature > 0)) break;  // the refinement reports it
    const double old_alpha = std::exchange(alpha, r2 / curvature);
    const double old_r2 = std::exchange(r2, combine(r, {{1, r}, {-alpha, ap}}, ap).y2);
    const double old_beta = std::exchange(beta, r2 / old_r2);
    for (int i = 0; i < std::ssize(x); ++i) {
      ShiftedSystem& s = systems[i];
      if (!s.active && i != base) continue;
      const double ratio = 1 / (1 + alpha * s.excess + alpha * old_beta / old_alpha * (1 - s.zeta / s.old_zeta));
      s.old_zeta = std::exchange(s.zeta, ratio * s.zeta);
      combine(x[i], {{1, x[i]}, {alpha * ratio, p[i]}});
      combine(p[i], {{s.zeta, r}, {beta * ratio * ratio, p[i]}});
      s.active = s.zeta * s.zeta * r2 > s.goal;
    }
    ++iterations;
    if (options.progress) options.progress({iterations, std::sqrt(r2 / b2)});
  }
  return iterations;
}

Attempt iterate_shifted(Field& x, System system, const std::vector<double>& shifts, const Field& b,
                        const SolverOptions& options) {
  std::vector<Field> solutions;
  std::vector<ShiftGoal> goals;
  for (int i = 0; i < std::ssize(shifts); ++i) {
    solutions.push_back(members_of(x, i));
    goals.push_back({shifts[i], options.tolerance});
  }
  Attempt total;
  if (options.start == Start::zero) total.iterations = guess_shifts(solutions, system.m, goals, b, options);
  const int shared = total.iterations;
  for (int i = 0; i < std::ssize(shifts); ++i) {
    system.shift = shifts[i];
    SolverOptions part = for_part(options, total.iterations);
    part.max_iterations = options.max_iterations - shared;
    part.start = Start::guess;
    const Attempt attempt = on_every_slice(system, by_iteration(system))(solutions[i], b, part);
    total.iterations += attempt.iterations;
    if (!(attempt.residual <= total.residual)) total.residual = attempt.residual;
    if (attempt.outcome != Outcome::converged) total = {total, attempt.outcome, attempt.slice};
  }
  return total;
}

}  // namespace

int guess_shifts(std::span<Field> x, const OperatorPtr& m, std::span<const ShiftGoal> shifts, const Field& b,
                 const SolverOptions& options) {
  const OperatorPtr single = options.inner == InnerPrecision::full ? nullptr : System{m}.in_precision(Precision::f32);
  return multi_shift_cg(x, single ? *single : *m, shifts, b, options);
}

SolverReport solve_shifts(Field& x, const OperatorPtr& m, const std::vector<double>& shifts, const Field& b,
                          const SolverOptions& options) {
  return guarded(x, b, options, [&](Field& solutions, const Field& source, const SolverOptions& given) {
    return iterate_shifted(solutions, {m, Equation::normal}, shifts, source, given);
  });
}

}  // namespace trefoil::detail
