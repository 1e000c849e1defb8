// A linear system on fine or coarse vectors, and the ways to solve one, which wrap each other.
#pragma once

#include <functional>
#include <vector>

#include "field/checks.hpp"
#include "field/vectors.hpp"
#include "solver/operator.hpp"
#include "trefoil/solver/solve.hpp"

namespace trefoil::detail {

/// The A in A x = b: M, M^dagger, or M^dagger M + shift.
enum class Equation { linear, adjoint, normal };

struct System {
  OperatorPtr m;  ///< in the precision of x
  Equation equation = Equation::linear;
  double shift = 0;
  /// If given, `iterate` takes each member to this |r|, in place of the tolerance.
  std::vector<double> goals{};

  /// M in that precision, or null if there is none.
  [[nodiscard]] OperatorPtr in_precision(Precision precision) const {
    return precision == m->precision() ? m : m->lowered(precision);
  }
  /// r = b - A x
  void residual(Field& r, const Field& x, const Field& b) const;
  /// How an equation that is not the normal one applies M.
  [[nodiscard]] Adjoint adjoint() const { return equation == Equation::adjoint ? Adjoint::yes : Adjoint::no; }
};

/// A field together with handles on its members.
class Batch {
 public:
  explicit Batch(const Field& field);
  /// Uninitialised scratch of the shape of `like`.
  Batch(const Field& like, Precision precision) : Batch(scratch_like(like, precision)) {}

  [[nodiscard]] int size() const { return static_cast<int>(members_.size()); }
  Field& operator[](int i) { return members_[i]; }
  const Field& operator[](int i) const { return members_[i]; }

  Field all;

 private:
  std::vector<Field> members_;
};

enum class Outcome { converged, limit, stalled, breakdown, underflow };

/// How a solve ended. Nothing below `guarded` throws for a failure to converge.
struct Attempt : SolverReport {
  Outcome outcome = Outcome::converged;
  std::optional<int> slice{};  ///< a time slice that missed the tolerance, if the whole lattice met it
};

/// The largest |r| / |b| over members whose b is not zero; NaN if any is.
double worst_residual(const std::vector<double>& r2, const std::vector<double>& b2);

/// Sets x to zero unless it is a guess of any use, and r = b - A x. Returns the squared norms of r.
std::vector<double> start(Field& x, Field& r, const System& system, const Field& b, Start from);

/// Improves x, or sets it if `options.start` is zero, by the Krylov method of the options. b has entries of order 1.
Attempt iterate(Field& x, const System& system, const Field& b, const SolverOptions& options);

using Solve = std::function<Attempt(Field& x, const Field& b, const SolverOptions& options)>;

/// Runs `solve` on x and b scaled by powers of two, so that no square overflows or underflows.
Attempt at_unit_scale(Field& x, const Field& b, const SolverOptions& options, const Solve& solve);

Solve by_iteration(const System& system);

/// Defect correction: x += solve(b - A x) until the system's own residual meets the tolerance.
Solve by_refinement(const System& system, const Solve& solve);

/// `solve` for the system, and then, if the options ask for it, corrections until each time slice meets the tolerance.
Solve on_every_slice(const System& system, const Solve& solve);

/// Refuses impossible options, and marks their `progress` as the user's code.
SolverOptions checked_options(SolverOptions options, const Lattice& lattice);

/// What every public solve does around its work: checks the input, scales it, and either throws or sets x.
SolverReport guarded(Field& x, const Field& b, const SolverOptions& given, const Solve& solve);

/// The public solves, once they have checked their fields.
SolverReport solve_system(Field& x, const System& system, const Field& b, const SolverOptions& options);

/// `options` for a part of a solve, which has `done` iterations behind it and starts at the relative `residual`.
SolverOptions for_part(const SolverOptions& options, int done, double residual = 1);

}  // namespace trefoil::detail
