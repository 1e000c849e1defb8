// For a Hermitian B above -1, 1 / det(1 + B) is the mean of exp(-eta^dagger B eta) over Gaussian vectors. Its variance
// is small only if B is. So W is written as a product of such factors, each with vectors of its own.
#include "trefoil/measure/reweighting.hpp"

#include <algorithm>

#include "core/collective.hpp"
#include "core/fail.hpp"
#include "hmc/rational.hpp"
#include "hmc/term_solver.hpp"
#include "measure/automatic_solver.hpp"

#include "algebra/random.hpp"

namespace trefoil {
namespace {

using namespace detail;
using Vector = SpinorField<double>;

void check_options(const CloverDirac<double>& m, const ReweightingOptions& options) {
  agree(m.links().lattice().communicator(), [&] {
    if (options.sources < 1 || options.sources > 10000 || options.factors < 1 || options.factors > 16) {
      fail("reweighting takes 1 to 10000 sources, and 1 to 16 factors");
    }
  });
}

/// The logarithm of the mean of exp(-exponent(eta)).
template <class Exponent>
double log_factor(const CloverDirac<double>& m, const ReweightingOptions& options, int factor,
                  const Exponent& exponent) {
  Vector eta(m.links().lattice(), m.spinors());
  std::vector<double> exponents;
  for (int source = 0; source < options.sources; ++source) {
    draw_vectors(eta, RandomStream(options.seed, Purpose::source, source, factor).bits());
    exponents.push_back(exponent(eta));
  }
  const double least = std::ranges::min(exponents);
  double mean = 0;
  for (const double x : exponents) mean += std::exp(least - x) / options.sources;
  return std::log(mean) - least;
}

SolverOptions on_whole_lattice(SolverOptions options) {
  options.stop = Stop::whole_lattice;
  options.start = Start::zero;
  return options;
}

/// r(X) b
Vector applied(const Rational& r, const CloverDirac<double>& m, const Vector& b, const SolverOptions& given) {
  Vector x(b.lattice(), {.parity = b.parity(), .batch = static_cast<int>(r.shifts.size()), .flavours = b.flavours()});
  solve_shifted(x, m, r.shifts, b,
                on_whole_lattice({.tolerance = given.tolerance / 100, .max_iterations = given.max_iterations}));
  Vector sum = b;
  combine(sum, {{r.constant, b}});
  for (int k = 0; k < x.batch(); ++k) combine(sum, {{1, sum}, {r.residues[k], x.member(k)}});
  return sum;
}

}  // namespace

// With shifts that rise from a_0 = 0 to a_n = s, W is the product of det[w(a_i) / w(a_i+1)]. For the first kind
// w(a) = X + a, and for the second w(a) = (X + a) (X + 2 s - a).
double log_reweighting_factor(const CloverDirac<double>& m, const Regularisation& regularisation,
                              const ReweightingOptions& options) {
  check_options(m, options);
  const DiracParameters& quarks = m.parameters();
  if (!TermSolver::shifts_by_twist(quarks) || quarks.schur_mu != 0 || !(regularisation.mu > 0)) {
    fail("a twisted-mass regularisation needs the asymmetric form, quarks without a twist, and a mu above 0");
  }
  const Call call(m.links().lattice());
  const bool is_second = regularisation.kind == Regularisation::Kind::second;
  AutomaticSolver solver(m, on_whole_lattice(options.solver), options.multigrid_if_faster,
                         options.factors * options.sources * (is_second ? 2 : 1));
  const auto base = std::static_pointer_cast<Dirac>(CloverDirac(m).builtin());
  const auto solved = [&](double shift, const Vector& b) {
    const CloverDirac<double> shifted(std::make_shared<Dirac>(base, std::sqrt(shift) / (2 * quarks.kappa)));
    Vector x = b;
    solver([&](const SolverOptions& chosen) { return solve_normal(x, shifted, b, chosen); });
    return x;
  };
  const double s = std::pow(2 * quarks.kappa * regularisation.mu, 2);
  double sum = 0;
  for (int i = 0; i < options.factors; ++i) {
    const double next = std::ldexp(s, 2 * (i + 1 - options.factors));
    const double a = i == 0 ? 0 : next / 4;
    sum += log_factor(m, options, i, [&](const Vector& eta) {
      if (!is_second) return (next - a) * products(eta, solved(a, eta)).inner.real();
      const Vector light = solved(a, eta);
      return (next - a) * (2 * s - next - a) * products(solved(2 * s - a, eta), light).inner.real();
    });
  }
  return sum;
}

// 1 + B is the inverse of R times X^(-1/2). That root is taken on the spectrum as it is, which may leave the range.
double log_reweighting_factor(const CloverDirac<double>& m, int degree, const SpectralRange& range,
                              const ReweightingOptions& options) {
  check_options(m, options);
  require_range(range);
  if (degree < 1 || degree > 64) fail("reweighting: the degree {} is not from 1 to 64", degree);
  const Call call(m.links().lattice());
  std::vector<RationalFactor> factors = zolotarev_factors(degree, range);
  const Rational r = product_of(factors);
  const double scale = 2 / (std::sqrt(range.least) * r(range.least) + std::sqrt(range.largest) * r(range.largest));
  for (RationalFactor& f : factors) std::swap(f.zero, f.pole);
  const Rational inverse = product_of(factors);
  const SpectralRange ends = estimate_spectrum(m, options.solver.max_iterations);
  const Rational root = approximate_power({}, -0.5, {ends.least / 2, 1.2 * ends.largest}, 1e-12);
  return log_factor(m, options, 0, [&](const Vector& eta) {
    const Vector first = applied(inverse, m, eta, options.solver);
    return products(first, applied(root, m, eta, options.solver)).inner.real() / scale - squared_norm(eta);
  });
}

}  // namespace trefoil
