// The loop around every Krylov method. The method iterates in low precision. Whenever its residual has fallen by a
// set factor, the correction is added to x and the true residual takes the place of the iterated one, while the
// method keeps its search directions.
#include <algorithm>
#include <cmath>

#include "core/raised_flag.hpp"
#include "solver/adaptive.hpp"
#include "solver/krylov.hpp"

namespace trefoil::detail {
namespace {

/// The fall of |r|^2, from its peak since the last update, that calls for the next after so many steps.
double update_threshold(Precision inner, Precision outer, Method method, int steps) {
  if (inner == outer) return inner == Precision::f64 ? 1e-12 : 1e-6;
  if (inner == Precision::f32 && method == Method::gcr) return 3e-11;  // an update costs GCR its directions
  // CG that falls fast has a small condition number, so its rounding errors stay small. An update costs it four steps.
  const bool is_fast = method == Method::cg && steps < 32;
  if (inner == Precision::fixed16) return is_fast ? 1e-6 : 1e-2;
  return is_fast ? 1e-10 : 1e-4;
}

/// What the tolerance is relative to, for each member.
std::vector<double> reference_norms(const System& system, const Field& b, double tolerance) {
  if (system.goals.empty()) return squared_norms(b);
  std::vector<double> norms;
  for (const double goal : system.goals) norms.push_back(std::pow(goal / tolerance, 2));
  return norms;
}

class ReliableUpdates {
 public:
  ReliableUpdates(Field& x, const System& system, const Field& b, const SolverOptions& options)
      : x_(x),
        b_(b),
        system_(system),
        options_(options),
        r_(scratch_like(b)),
        b2_(reference_norms(system, b, options.tolerance)),
        true2_(start(x, r_, system, b, options.start)) {}

  [[nodiscard]] SolverReport report() const { return {iterations_, worst_residual(true2_, b2_)}; }

  /// `patience` is the number of iterations without a new least residual that counts as a stall.
  Outcome run(Operator& m, Operator* preconditioner, int patience) {
    const Precision wide = m.precision() == Precision::f64 ? Precision::f64 : Precision::f32;
    const bool mixed = m.precision() != system_.m->precision();
    Iteration it{system_, m, preconditioner, mixed ? Batch(b_, m.precision()) : Batch(r_), Batch(b_, wide), true2_};
    const auto method = options_.method == Method::cg    ? make_cg(it)
                        : options_.method == Method::gcr ? make_gcr(it, options_.restart)
                                                         : make_bicgstab(it);
    std::vector<double> best2 = true2_;
    std::vector<int> setbacks(b2_.size());
    Record record{report().residual, iterations_, patience};
    for (;;) {
      const std::vector<int> open = it.active = unconverged();
      if (open.empty()) return Outcome::converged;
      if (iterations_ >= options_.max_iterations) return Outcome::limit;
      const int most_setbacks = *std::max_element(setbacks.begin(), setbacks.end());
      if (most_setbacks >= 3 || record.is_old(iterations_)) return Outcome::stalled;
      copy(it.r.all, r_);
      set_zero(it.correction.all);
      it.r2 = true2_;
      it.replaced = true;
      if (!advance(*method, it, record)) return Outcome::breakdown;
      method->flush();
      if (record.is_broken_by(worst_residual(it.r2, b2_))) return Outcome::breakdown;
      combine(x_, {{1, x_}, {1, it.correction.all}});
      recompute();
      if (!std::isfinite(report().residual)) return Outcome::breakdown;
      for (const int i : open) {
        // Rounding errors have the upper hand if the method sees progress and the true residual does not.
        const bool promised = it.r2[i] < best2[i] / 2 || is_done(it.r2[i], i) || options_.method == Method::gcr;
        const bool kept = true2_[i] < (it.r2[i] < best2[i] / 2 ? 0.8 : 1 - 1e-6) * best2[i];
        setbacks[i] = kept ? 0 : setbacks[i] + (promised ? 1 : 0);
        best2[i] = std::min(best2[i], true2_[i]);
      }
    }
  }

 private:
  /// The least iterated residual so far.
  struct Record {
    double residual;
    int iteration;
    int patience;

    [[nodiscard]] bool is_old(int now) const { return now - iteration >= patience; }
    [[nodiscard]] bool is_broken_by(double now) const { return !(now < 1e10 * std::max(residual, 1.0)); }
  };

  [[nodiscard]] bool is_done(double r2, int i) const { return std::sqrt(r2) <= options_.tolerance * std::sqrt(b2_[i]); }

  [[nodiscard]] std::vector<int> unconverged() const {
    std::vector<int> members;
    for (int i = 0; i < static_cast<int>(b2_.size()); ++i) {
      if (!is_done(true2_[i], i)) members.push_back(i);
    }
    return members;
  }

  void recompute() {
    system_.residual(r_, x_, b_);
    true2_ = squared_norms(r_);
  }

  /// Iterates until an update is due. Returns false on a breakdown.
  bool advance(Krylov& method, Iteration& it, Record& record) {
    const int first = iterations_;
    std::vector<double> peak2 = it.r2;
    for (bool due = false; !due;) {
      due = method.step();
      it.replaced = false;
      ++iterations_;
      const double residual = worst_residual(it.r2, b2_);
      if (record.is_broken_by(residual)) return false;
      if (options_.progress) options_.progress({iterations_, residual});
      if (residual < record.residual) record = {residual, iterations_, record.patience};
      due = due || iterations_ >= options_.max_iterations || record.is_old(iterations_);
      // An update would restart the other members of GCR, so one that is done waits for them.
      if (options_.method == Method::gcr) std::erase_if(it.active, [&](int i) { return is_done(it.r2[i], i); });
      due = due || it.active.empty();
      const double threshold =
          update_threshold(it.m.precision(), system_.m->precision(), options_.method, iterations_ - first);
      for (const int i : it.active) {
        peak2[i] = std::max(peak2[i], it.r2[i]);
        due = due || it.r2[i] < threshold * peak2[i] || is_done(it.r2[i], i);
      }
    }
    return true;
  }

  Field& x_;
  const Field& b_;
  const System& system_;
  const SolverOptions& options_;
  Field r_;
  std::vector<double> b2_;
  std::vector<double> true2_;
  int iterations_ = 0;
};

/// Runs the solver in the precision that the options ask for, and then in higher ones if they allow.
Attempt in_rising_precision(ReliableUpdates& solver, const System& system, Operator* preconditioner, const Field& b,
                            const SolverOptions& options) {
  const bool automatic = options.inner == InnerPrecision::automatic;
  const bool in_16bit =
      options.inner == InnerPrecision::fixed16 || (automatic && !Device::is_host() && preconditioner == nullptr);
  for (const Precision precision : {Precision::fixed16, Precision::f32, Precision::f64}) {
    const bool full = precision == system.m->precision();
    if (!full && (options.inner == InnerPrecision::full || (precision == Precision::fixed16 && !in_16bit))) continue;
    const OperatorPtr m = system.in_precision(precision);
    if (!m) continue;
    const bool last = full || !automatic;
    const Outcome outcome = solver.run(*m, preconditioner, last ? options.max_iterations : 1000);
    if (last || outcome == Outcome::converged || outcome == Outcome::limit) return {solver.report(), outcome};
    b.lattice().release_scratch();  // the next precision cannot use the vectors of this one
  }
  return {solver.report(), Outcome::breakdown};
}

}  // namespace

Attempt iterate(Field& x, const System& system, const Field& b, const SolverOptions& options) {
  Adaptive* multigrid = options.multigrid != nullptr ? &adaptive(*options.multigrid) : nullptr;
  if (multigrid != nullptr) multigrid->require_idle();
  const RaisedFlag solving(multigrid != nullptr ? &multigrid->is_solving : nullptr);
  const OperatorPtr served = multigrid != nullptr ? multigrid->prepare(system.m) : nullptr;
  const OperatorPtr given = options.preconditioner != nullptr ? operator_of(*options.preconditioner, b) : nullptr;
  SolverOptions used = options;
  if (multigrid != nullptr) used.method = Method::gcr;

  ReliableUpdates solver(x, system, b, used);
  const double first = solver.report().residual;
  if (first <= options.tolerance) return {solver.report()};
  const Attempt attempt = in_rising_precision(solver, system, multigrid != nullptr ? multigrid : given.get(), b, used);
  if (multigrid != nullptr && attempt.outcome == Outcome::converged) {
    multigrid->converged(attempt.iterations, attempt.residual / first);
  }
  return attempt;
}

}  // namespace trefoil::detail
