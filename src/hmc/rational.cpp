#include "hmc/rational.hpp"

#include <Eigen/Jacobi>
#include <algorithm>
#include <map>
#include <numbers>
#include <tuple>

#include "core/fail.hpp"

namespace trefoil::detail {
namespace {

using Long = long double;
using List = std::vector<Long>;
using Column = Eigen::Vector<Long, Eigen::Dynamic>;
using Columns = Eigen::Matrix<Long, Eigen::Dynamic, Eigen::Dynamic>;
constexpr Long pi = std::numbers::pi_v<Long>;

/// (cn / sn)^2 at `share` of the quarter period, for the modulus k^2 = 1 - epsilon, by the arithmetic-geometric mean.
Long cotangent2(Long share, Long epsilon) {
  List ratios;
  for (Long a = 1, b = std::sqrt(epsilon); a - b > 1e-18L * a;) {
    ratios.push_back((a - b) / (a + b));
    std::tie(a, b) = std::pair((a + b) / 2, std::sqrt(a * b));
  }
  Long angle = std::ldexp(share * pi / 2, static_cast<int>(ratios.size()));
  for (auto ratio = ratios.rbegin(); ratio != ratios.rend(); ++ratio)
    angle = (angle + std::asin(*ratio * std::sin(angle))) / 2;
  return std::pow(std::tan(angle), -2);
}

/// On [epsilon, 1]: a multiple of the product of (z + a_{2i-1}) / (z + a_{2i}).
Rational zolotarev(int n, Long epsilon) {
  List zeros;
  List poles;
  for (int r = 1; r <= 2 * n; ++r) (r % 2 == 1 ? zeros : poles).push_back(cotangent2(Long(r) / (2 * n + 1), epsilon));
  const auto product = [&](Long z, int without_pole = -1) {
    Long result = 1;
    for (int i = 0; i < n; ++i) result *= (z + zeros[i]) / (i == without_pole ? 1 : z + poles[i]);
    return result;
  };
  const Long scale = 2 / (product(1) + std::sqrt(epsilon) * product(epsilon));  // the error alternates between the ends
  Rational r{static_cast<double>(scale), {}, {poles.begin(), poles.end()}};
  for (int i = 0; i < n; ++i) r.residues.push_back(static_cast<double>(scale * product(-poles[i], i)));
  return r;
}

/// Rotates orthonormal columns until they are also orthogonal under the weights t. Those span some 70 decades, and only
/// Jacobi's method keeps the digits of the small results.
void diagonalise(Columns& v, const Column& t) {
  for (int sweep = 0, rotations = 1; sweep < 40 && rotations > 0; ++sweep) {
    rotations = 0;
    for (int a = 0; a < v.cols(); ++a) {
      for (int b = 0; b < a; ++b) {
        const auto weighted = [&](int i, int j) { return v.col(i).dot(t.cwiseProduct(v.col(j))); };
        const Long aa = weighted(a, a);
        const Long ab = weighted(a, b);
        const Long bb = weighted(b, b);
        if (ab * ab < 1e-32L * aa * bb) continue;
        ++rotations;
        Eigen::JacobiRotation<Long> rotation;
        rotation.makeJacobi(aa, ab, bb);
        v.applyOnTheRight(a, b, rotation);
      }
    }
  }
}

/// z^-power is an integral over poles at -t, which the trapezoidal rule in ln t turns into w^T (t + z)^-1 w, with some
/// hundred poles. Projecting that onto the vectors (t + s)^-1 w leaves n, and matches value and slope at each s.
Rational projected(Long power, int n, Long epsilon) {
  constexpr Long step = 0.625;
  Column t(static_cast<int>(std::ceil((30 / (1 - power) + 30 / power - std::log(epsilon)) / step)));
  for (int k = 0; k < t.size(); ++k) t[k] = std::exp(30 / power - k * step);
  const Column w = (step * std::sin(pi * power) / pi * t.array().pow(1 - power)).sqrt();

  Columns basis(t.size(), n);
  for (int j = 0; j < n; ++j) {
    const Long c2 = cotangent2((j + Long(0.5)) / n, epsilon);
    const Long s = (c2 + epsilon) / (c2 + 1);  // dn^2: spaced like the zeros of Zolotarev's error
    Column v = w.array() / (t.array() + s);
    for (int k = 0; k < 2 * j; ++k) v -= basis.col(k % j).dot(v) * basis.col(k % j);
    basis.col(j) = v.normalized();
  }
  diagonalise(basis, t);

  Rational r;
  for (const auto& v : basis.colwise()) {
    r.shifts.push_back(static_cast<double>(t.dot(v.cwiseAbs2())));
    r.residues.push_back(static_cast<double>(std::pow(v.dot(w), 2)));
  }
  return r;
}

/// z^-power
Rational inverse_power(double power, double low, double high, double accuracy) {
  const double epsilon = low / high;
  // The error falls as exp(-2 pi^2 n / ln(16 / epsilon)), and faster on a narrow range.
  for (auto n = std::max(1, static_cast<int>(std::log(accuracy) * std::log(epsilon) / 20)); n <= 64; ++n) {
    Rational r = power == 0.5 ? zolotarev(n, epsilon) : projected(power, n, epsilon);
    bool good = true;
    for (int k = 0; k <= 64 * n && good; ++k) {
      const double z = std::pow(epsilon, (1 - std::cos(std::numbers::pi * k / (64 * n))) / 2);
      good = std::abs(r(z) * std::pow(z, power) - 1) <= 0.99 * accuracy;
    }
    if (!good) continue;
    r.constant *= std::pow(high, -power);
    for (double& residue : r.residues) residue *= std::pow(high, 1 - power);
    for (double& shift : r.shifts) shift *= high;
    return r;
  }
  fail("no rational approximation was found for the range from {:.3g} to {:.3g}", low, high);
}

/// z r(z), for an r without a constant.
Rational times_argument(Rational r) {
  for (std::size_t k = 0; k < r.shifts.size(); ++k) {
    r.constant += r.residues[k];
    r.residues[k] *= -r.shifts[k];
  }
  return r;
}

/// r(w(z)). A pole at w = -t moves to z = -s, where s = (light + t heavy) / (1 + t).
Rational composed(const Rational& r, const ShiftRatio& w) {
  std::map<double, double> poles;
  Rational result{r.constant, {}, {}};
  for (std::size_t k = 0; k < r.shifts.size(); ++k) {
    const double t = r.shifts[k];
    if (w.heavy) {
      result.constant += r.residues[k] / (1 + t);
      poles[(w.light + t * *w.heavy) / (1 + t)] += r.residues[k] * (*w.heavy - w.light) / ((1 + t) * (1 + t));
    } else {
      poles[w.light + t] += r.residues[k];
    }
  }
  for (const auto& [shift, residue] : poles) {
    result.shifts.push_back(shift);
    result.residues.push_back(residue);
  }
  return result;
}

}  // namespace

double Rational::operator()(double z) const {
  double sum = constant;
  for (std::size_t k = 0; k < shifts.size(); ++k) sum += residues[k] / (z + shifts[k]);
  return sum;
}

void require_range(const SpectralRange& range) {
  const auto [low, high] = range;
  if (low > 0 && low < high && high < 1e100 && low >= 1e-12 * high) return;
  fail("the spectral range from {:.3g} to {:.3g} must be positive and rising, and span at most 12 decades", low, high);
}

Rational approximate_power(const ShiftRatio& w, double power, const SpectralRange& range, double accuracy) {
  require_range(range);
  const double high = w(range.largest);
  const double low = std::min(w(range.least), 0.9 * high);
  return composed(power < 0 ? inverse_power(-power, low, high, accuracy)
                            : times_argument(inverse_power(1 - power, low, high, accuracy)),
                  w);
}

std::vector<RationalFactor> zolotarev_factors(int degree, const SpectralRange& range) {
  const auto at = [&](int r) {
    return static_cast<double>(range.largest *
                               cotangent2(Long(r) / (2 * degree + 1), Long(range.least) / range.largest));
  };
  std::vector<RationalFactor> factors;
  for (int i = degree; i > 0; --i) factors.push_back({at(2 * i - 1), at(2 * i)});
  return factors;
}

Rational product_of(const std::vector<RationalFactor>& factors) {
  Rational r{1, {}, {}};
  for (const RationalFactor& own : factors) {
    Long residue = own.zero - own.pole;
    for (const RationalFactor& f : factors)
      residue *= &f == &own ? 1 : (Long(f.zero) - own.pole) / (Long(f.pole) - own.pole);
    r.residues.push_back(static_cast<double>(residue));
    r.shifts.push_back(own.pole);
  }
  return r;
}

// With q^2 = z, the inverse is the squared modulus of the product of (q + i sqrt(pole)) / (q + i sqrt(zero)). Its
// partial fractions are a + i q b.
SumOfSquares inverse_as_squares(const std::vector<RationalFactor>& factors) {
  std::vector<RationalFactor> roots;
  roots.reserve(factors.size());
  for (const RationalFactor& f : factors) roots.push_back({std::sqrt(f.pole), std::sqrt(f.zero)});
  const Rational in_q = product_of(roots);
  SumOfSquares squares{{1, {}, {}}, {0, in_q.residues, {}}};
  for (std::size_t k = 0; k < factors.size(); ++k) {
    squares.a.residues.push_back(in_q.residues[k] * in_q.shifts[k]);
    squares.a.shifts.push_back(factors[k].zero);
  }
  squares.b.shifts = squares.a.shifts;
  return squares;
}

}  // namespace trefoil::detail
