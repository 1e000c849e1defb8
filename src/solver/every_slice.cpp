// The stopping rule Stop::every_slice.
//
// A propagator falls exponentially in time, so a small residual on the whole lattice can be larger than the solution
// far from the source. Each slice is therefore allowed a residual in proportion to its own solution. What exceeds that
// is solved for again, without the slices that are done, whose larger residual would hide it. Each such round reaches
// as many more digits as the first solve did.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "field/time_slices.hpp"
#include "solver/system.hpp"

namespace trefoil::detail {
namespace {

/// A slice whose solution is within this factor of the largest is served by the residual of the whole lattice.
constexpr double slack = 10;
/// Rounds that bring no gain are a stall from this many on.
constexpr int max_setbacks = 4;

using Norms = std::vector<double>;

/// For each member, the norm of each time slice.
std::vector<Norms> slice_norms(const Field& field) {
  std::vector<Norms> norms = squared_slice_norms(field);
  for (Norms& member : norms) {
    for (double& norm : member) norm = std::sqrt(norm);
  }
  return norms;
}

double total(const Norms& norms) {
  return std::sqrt(std::inner_product(norms.begin(), norms.end(), norms.begin(), 0.0));
}

double largest(const Norms& norms) { return *std::max_element(norms.begin(), norms.end()); }

/// Whether no slice of any member is much smaller than the others, as for a random source.
bool is_level(const std::vector<Norms>& x) {
  return std::all_of(x.begin(), x.end(), [](const Norms& norms) {
    return slack * *std::min_element(norms.begin(), norms.end()) >= largest(norms);
  });
}

/// The residual that each slice of one member may have. Where waves from both sides cancel, the solution is no more
/// than the rounding errors of its neighbours, and those must be allowed.
Norms allowed_residuals(const Norms& x, const Norms& b, double tolerance, double epsilon) {
  const std::size_t slices = x.size();
  const double scale = largest(x) > 0 ? total(b) / largest(x) : 0;
  Norms allowed(slices);
  for (std::size_t t = 0; t < slices; ++t) {
    const double neighbours = std::min(x[(t + 1) % slices], x[(t + slices - 1) % slices]);
    allowed[t] = tolerance * (slack * scale * x[t] + b[t]) + 100 * epsilon * scale * neighbours;
  }
  return allowed;
}

/// What is left to do for a solution.
struct Shortfall {
  double residual = 0;         ///< of the whole lattice, relative to the source; the worst of a batch
  double excess = 0;           ///< the same of the slices that are not done
  double tolerance = 0.1;      ///< to which their residual must be solved for all slices to be done
  std::optional<int> slice{};  ///< one of them
};

class SliceRefinement {
 public:
  SliceRefinement(Field& x, const System& system, const Field& b, double tolerance)
      : x_(x), b_(b), system_(system), tolerance_(tolerance) {}

  /// A slice whose solution is so small that the square of its allowed residual would underflow.
  [[nodiscard]] std::optional<int> underflow(const std::vector<Norms>& x) const {
    const double least = in_double_ ? 1e-135 : 1e-25;
    for (const Norms& norms : x) {
      const auto found =
          std::find_if(norms.begin(), norms.end(), [&](double norm) { return norm > 0 && norm < least; });
      if (found != norms.end()) return static_cast<int>(found - norms.begin());
    }
    return {};
  }

  /// Sets the source of the next round: the residual on the slices that are not done, and zero on the others.
  Shortfall measure(const std::vector<Norms>& x) {
    system_.residual(source_.all, x_, b_);
    const std::vector<Norms> r = slice_norms(source_.all);
    const double epsilon = in_double_ ? std::numeric_limits<double>::epsilon() : std::numeric_limits<float>::epsilon();
    Shortfall left;
    for (int i = 0; i < source_.size(); ++i) {
      const double b = total(b_norms_[i]);
      if (b == 0) continue;
      const Norms allowed = allowed_residuals(x[i], b_norms_[i], tolerance_, epsilon);
      const bool whole_is_done = total(r[i]) <= tolerance_ * b;
      Norms open = r[i];
      for (int t = 0; t < std::ssize(open); ++t) {
        if (whole_is_done && open[t] <= allowed[t]) {
          open[t] = 0;
          zero_slice(source_[i], t);
        } else {
          left.slice = t;
        }
      }
      left.residual = std::max(left.residual, total(r[i]) / b);
      left.excess = std::max(left.excess, total(open) / b);
      if (total(open) == 0) continue;
      left.tolerance = std::min(left.tolerance, *std::min_element(allowed.begin(), allowed.end()) / (4 * total(open)));
    }
    return left;
  }

  Attempt correct(const Solve& solve, const SolverOptions& options) {
    const Attempt attempt = at_unit_scale(correction_, source_.all, options, solve);
    if (std::isfinite(attempt.residual)) combine(x_, {{1, x_}, {1, correction_}});
    return attempt;
  }

 private:
  Field& x_;
  const Field& b_;
  const System& system_;
  double tolerance_;
  bool in_double_ = b_.data().format.precision == Precision::f64;
  std::vector<Norms> b_norms_ = slice_norms(b_);
  Batch source_{scratch_like(b_)};
  Field correction_ = scratch_like(b_);
};

/// x has met the tolerance on the whole lattice, with the report `done`.
Attempt refine_slices(Field& x, const System& system, const Field& b, const SolverOptions& options, const Solve& solve,
                      SolverReport done) {
  std::vector<Norms> x_norms = slice_norms(x);
  if (is_level(x_norms)) return {done};
  SliceRefinement refinement(x, system, b, options.tolerance);
  double last_excess = HUGE_VAL;
  for (int setbacks = 0;; x_norms = slice_norms(x)) {
    if (const std::optional<int> slice = refinement.underflow(x_norms)) return {done, Outcome::underflow, slice};
    const Shortfall left = refinement.measure(x_norms);
    done.residual = left.residual;
    if (!left.slice) return {done};
    if (done.iterations >= options.max_iterations) return {done, Outcome::limit, left.slice};
    if (!(left.excess < last_excess / 2) && ++setbacks == max_setbacks) return {done, Outcome::stalled, left.slice};
    last_excess = left.excess;

    SolverOptions part = for_part(options, done.iterations, left.excess);
    part.tolerance = std::max(left.tolerance, std::min(options.tolerance, 0.1));
    part.start = Start::zero;
    const Attempt round = refinement.correct(solve, part);
    done.iterations += round.iterations;
    if (!std::isfinite(round.residual)) return {done, Outcome::breakdown, left.slice};
  }
}

}  // namespace

Solve on_every_slice(const System& system, const Solve& solve) {
  return [=](Field& x, const Field& b, const SolverOptions& options) {
    const Attempt first = solve(x, b, options);
    if (first.outcome != Outcome::converged || options.stop == Stop::whole_lattice) return first;
    return refine_slices(x, system, b, options, solve, first);
  };
}

}  // namespace trefoil::detail
