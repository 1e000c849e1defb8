// A linear system without its types, so that each solver is compiled once.
#pragma once

#include <functional>
#include <vector>

#include "field/blas.hpp"
#include "field/storage.hpp"
#include "trefoil/solver/solve.hpp"

namespace trefoil::detail {

/// An operator in one precision.
struct Level {
  Precision precision;
  std::function<void(Field& out, const Field& in, Adjoint adjoint)> apply;
  std::function<void(Field& out, Field& mx, const Field& in)> apply_normal;
};

template <class Stored>
Level level_of(const LinearOperator<Stored>& m) {
  const auto apply = [&m](Field& out, const Field& in, Adjoint adjoint) {
    SpinorField<Stored> typed(out.data());
    m.apply(typed, SpinorField<Stored>(in.data()), adjoint);
  };
  const auto apply_normal = [&m](Field& out, Field& mx, const Field& in) {
    SpinorField<Stored> typed(out.data());
    SpinorField<Stored> between(mx.data());
    m.apply_normal(typed, between, SpinorField<Stored>(in.data()));
  };
  return {precision_of<Stored>, apply, apply_normal};
}

/// The A in A x = b: M, M^dagger, or M^dagger M + shift.
enum class Equation { linear, adjoint, normal };

struct System {
  Level outer;
  /// The operator in the given precision, if there is one. It is asked for only when it is needed.
  std::function<std::optional<Level>(Precision)> in_precision;
  /// The same in single precision, as its owner knows it; null if there is none.
  std::function<const LinearOperator<float>*()> in_single;
  Equation equation = Equation::linear;
  double shift = 0;

  /// r = b - A x
  void residual(Field& r, const Field& x, const Field& b) const;
  /// How an equation that is not the normal one applies M.
  [[nodiscard]] Adjoint adjoint() const { return equation == Equation::adjoint ? Adjoint::yes : Adjoint::no; }
};

template <class Real>
System system_of(const LinearOperator<Real>& m, Equation equation) {
  const auto offered = [](const auto* lower) {
    return lower != nullptr ? std::optional(level_of(*lower)) : std::nullopt;
  };
  const auto in_single = [&m]() -> const LinearOperator<float>* {
    if constexpr (std::is_same_v<Real, float>) {
      return &m;
    } else {
      return m.in_single();
    }
  };
  const auto in_precision = [&m, offered](Precision precision) -> std::optional<Level> {
    if (precision == precision_of<Real>) return level_of(m);
    return precision == Precision::f32 ? offered(m.in_single()) : offered(m.in_fixed16());
  };
  return {level_of(m), in_precision, in_single, equation};
}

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

/// The squared norm of each member.
std::vector<double> squared_norms(const Field& batch);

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

/// Multi-shift CG, then `iterate` on each member of x that still needs it.
Attempt iterate_shifted(Field& x, System system, const std::vector<double>& shifts, const Field& b,
                        const SolverOptions& options);

using Solve = std::function<Attempt(Field& x, const Field& b, const SolverOptions& options)>;

/// Runs `solve` on x and b scaled by powers of two, so that no square overflows or underflows.
Attempt at_unit_scale(Field& x, const Field& b, const SolverOptions& options, const Solve& solve);

Solve by_iteration(const System& system);

/// Defect correction: x += solve(b - A x) until the system's own residual meets the tolerance.
Solve by_refinement(const System& system, const Solve& solve);

/// `solve` for the system, and then, if the options ask for it, corrections until each time slice meets the tolerance.
Solve on_every_slice(const System& system, const Solve& solve);

/// What every public solve does around its work: checks the input, scales it, and either throws or sets x.
SolverReport guarded(Field& x, const Field& b, const SolverOptions& options, const Solve& solve);

/// `options` for a part of a solve, which has `done` iterations behind it and starts at the relative `residual`.
SolverOptions for_part(const SolverOptions& options, int done, double residual = 1);

}  // namespace trefoil::detail
