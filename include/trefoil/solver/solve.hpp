/// \file
/// Krylov solvers. Each member of a batch is a system of its own; the operator is applied to all at once.
///
/// A solve ends when the residual, recomputed from x in the precision of x, meets the tolerance. If it stalls, breaks
/// down or reaches its iteration limit, the error gives the residual reached, and x is left as it was. The scale of b
/// does not matter, and b = 0 gives x = 0. x is overwritten, and may be b.
#pragma once

#include <functional>
#include <vector>

#include "trefoil/solver/linear_operator.hpp"

namespace trefoil {

class Multigrid;

/// The Krylov method of a solve.
enum class Method {
  cg,        ///< conjugate gradients on the normal equations: converges for any invertible operator
  bicgstab,  ///< usually the fastest without a twist
  gcr,       ///< restarted and flexible: it takes a preconditioner that may vary
};

/// The precision of the iterations. Reliable updates carry them on to the precision of x. If the operator does not
/// offer the one that is asked for, the next higher one is taken.
enum class InnerPrecision {
  automatic,  ///< 16 bits on a GPU without a preconditioner, else single; higher if those stall or break down
  fixed16,
  single,
  full,  ///< that of x
};

/// Whether a solve starts from 0, or from the x that is passed in.
enum class Start { zero, guess };

/// Where the residual r = b - A x must meet the tolerance.
enum class Stop {
  /// On the whole lattice, and on each time slice t in proportion to the solution there:
  /// |r_t| <= tolerance |b| (10 |x_t| / max_s |x_s| + |b_t| / |b|). A propagator is then right even where it has
  /// fallen by many orders of magnitude. It is an error if it falls below 1e-135 of the source, or 1e-25 in single.
  every_slice,
  /// |r| <= tolerance |b| alone, which says nothing of slices where x is smaller than the tolerance.
  whole_lattice,
};

/// What a solve has reached. In the one that is returned, the residual is recomputed from x.
struct SolverReport {
  int iterations = 0;   ///< over all restarts and precisions
  double residual = 0;  ///< |b - A x| / |b|; the worst of a batch
};

/// The defaults serve any invertible operator in double precision.
struct SolverOptions {
  double tolerance = 1e-10;    ///< of the relative residual; x in single precision reaches about 1e-6
  int max_iterations = 10000;  ///< it is an error if they do not suffice
  Method method = Method::cg;  ///< not used with a multigrid
  InnerPrecision inner = InnerPrecision::automatic;  ///< of the iterations, not of the result
  Start start = Start::zero;                         ///< a guess with a residual above 100 |b| is dropped
  int restart = 16;                                  ///< GCR: the most directions that it keeps, up to 1000
  /// For `Method::gcr` without a multigrid: an approximate inverse of the operator. `solve_adjoint` and
  /// `solve_normal` apply its adjoint.
  const LinearOperator<float>* preconditioner = nullptr;
  /// Solves by GCR with this as its preconditioner, whatever the method. The operator must be a CloverDirac.
  Multigrid* multigrid = nullptr;
  /// Called on every rank after each iteration, with the solver's running estimate of the residual. It must throw on
  /// all ranks or on none.
  std::function<void(const SolverReport&)> progress{};
  /// Actions and forces are sums over the lattice, so their solves always stop on the whole.
  Stop stop = Stop::every_slice;
};

/// Solves M x = b.
template <FieldReal Real>
SolverReport solve(SpinorField<Real>& x, const LinearOperator<Real>& m, const SpinorField<Real>& b,
                   const SolverOptions& options = {});

/// Solves M^dagger x = b.
template <FieldReal Real>
SolverReport solve_adjoint(SpinorField<Real>& x, const LinearOperator<Real>& m, const SpinorField<Real>& b,
                           const SolverOptions& options = {});

/// Solves M^dagger M x = b. BiCGStab and GCR do it as two solves.
template <FieldReal Real>
SolverReport solve_normal(SpinorField<Real>& x, const LinearOperator<Real>& m, const SpinorField<Real>& b,
                          const SolverOptions& options = {});

/// Solves (M^dagger M + shifts[i]) x_i = b by multi-shift CG, for shifts >= 0, one b, and a batch x with a member for
/// each shift. In mixed precision, it runs in single as far as that goes, and then refines each x_i by itself.
/// The report counts all iterations; the limit holds for each shift.
template <FieldReal Real>
SolverReport solve_shifted(SpinorField<Real>& x, const LinearOperator<Real>& m, const std::vector<double>& shifts,
                           const SpinorField<Real>& b, const SolverOptions& options = {});

}  // namespace trefoil
