#include "field/vectors.hpp"
#include "hmc/fermion_term.hpp"
#include "hmc/rational.hpp"
#include "solver/spectrum.hpp"
#include "trefoil/field/random.hpp"

namespace trefoil {
namespace {

using namespace detail;

/// S = phi^dagger (M^dagger M)^(-1/2) phi and half the log-determinant.
class OneFlavour : public FermionTerm {
 public:
  OneFlavour(const SmearedLinks& links, const DiracParameters& quarks, const FermionOptions& options,
             const std::optional<SpectralRange>& range)
      : FermionTerm("one_flavour", links, quarks, options), fixed_(range.has_value()) {
    agree(phi_.lattice().communicator(), [&] {
      if (options.solver.method != Method::cg || options.solver.multigrid != nullptr || options.history > 0) {
        fail("one_flavour: its solver is multi-shift CG, which takes no other method and no history");
      }
      if (range) approximate(*range);
    });
  }

  void refresh(std::uint64_t seed) override {
    const Call call(phi_.lattice());
    if (!fixed_) {  // with room for a trajectory, in powers of two so that rounding errors change nothing
      const SpectralRange found = spectrum();
      const auto poles = std::pair(action_.shifts.size(), heatbath_.shifts.size());
      approximate({std::ldexp(1.0, std::ilogb(found.least) - 6), std::ldexp(1.0, std::ilogb(1.5 * found.largest) + 1)});
      // The pool would keep batches of every size that was ever used.
      if (poles != std::pair(action_.shifts.size(), heatbath_.shifts.size())) phi_.lattice().release_scratch();
    }
    check_spectrum();
    // z^(1/4) = z z^(-3/4)
    auto mx = temporary();
    draw_gaussian(mx, seed);
    m_.apply(mx, apply(heatbath_, mx));
    m_.apply(phi_, mx, Adjoint::yes);
  }

  void add_action(ActionSum& sum) override {
    const Call call(phi_.lattice());
    if (action_.shifts.empty()) fail("one_flavour: its pseudofermion has not been drawn");
    check_spectrum();
    sum.add_log_det(m_, eliminated_determinant(m_.state(), 0.5));
    sum.add(1, phi_, apply(action_, phi_));
  }

  void add_force(ForceAccumulator& force) override {
    const Call call(phi_.lattice());
    if (action_.shifts.empty()) fail("one_flavour: its pseudofermion has not been drawn");
    const auto x = solve(action_, phi_, options_.force_tolerance);
    for (int k = 0; k < x.batch(); ++k) {
      auto member = x.member(k);
      combine(member, {{std::sqrt(action_.residues[k]), member}});
    }
    force.add_pseudofermion(links_, m_, x);
    force.add_log_det(links_, m_, eliminated_determinant(m_.state(), 0.5));
  }

 private:
  void approximate(const SpectralRange& range) {
    if (range == range_ && !action_.shifts.empty()) return;
    heatbath_ = inverse_power(0.75, range.least, range.largest);
    action_ = inverse_square_root(range.least, range.largest);
    range_ = range;
  }

  const SpectralRange& spectrum() {
    const std::uint64_t version = links_.thin().data().version();
    if (version != version_) spectrum_ = estimate_spectrum(m_, options_.solver.max_iterations);
    version_ = version;
    return spectrum_;
  }

  void check_spectrum() {
    const SpectralRange& found = spectrum();
    if (found.least >= range_.least && found.largest <= range_.largest) return;
    fail(
        "the spectrum of M^dagger M, from {:.3g} to {:.3g}, has left the range of the rational approximation, from "
        "{:.3g} to {:.3g}; give a wider range",
        found.least, found.largest, range_.least, range_.largest);
  }

  SpinorField<double> solve(const Rational& r, const SpinorField<double>& b, double tolerance) {
    const auto poles = static_cast<int>(r.shifts.size());
    SpinorField<double> x(make_storage(b.lattice(), {b.data().format, poles, b.parity()}, Lifetime::scratch));
    iterations_ += solve_shifted(x, m_, r.shifts, b, solver(tolerance)).iterations;
    return x;
  }

  SpinorField<double> apply(const Rational& r, const SpinorField<double>& b) {
    const auto x = solve(r, b, options_.action_tolerance);
    auto sum = temporary();
    combine(sum, {{r.constant, b}});
    for (int k = 0; k < x.batch(); ++k) combine(sum, {{1, sum}, {r.residues[k], x.member(k)}});
    return sum;
  }

  bool fixed_;
  SpectralRange range_{};
  Rational action_;
  Rational heatbath_;
  SpectralRange spectrum_{};
  std::uint64_t version_ = 0;  ///< of the links that have that spectrum
};

}  // namespace

SpectralRange estimate_spectrum(const CloverDirac<double>& m, int max_iterations) {
  Field r(make_storage(m.state().source.lattice(), {{Item::spinor, Precision::f64}, 1, m.domain()}, Lifetime::scratch));
  const auto [least, largest] = spectrum_ends(*operator_of(m), r, max_iterations);
  return {least, largest};
}

TermPtr one_flavour_term(const SmearedLinks& links, const DiracParameters& quarks, const FermionOptions& options,
                         const std::optional<SpectralRange>& range) {
  return std::make_shared<OneFlavour>(links, quarks, options, range);
}

}  // namespace trefoil
