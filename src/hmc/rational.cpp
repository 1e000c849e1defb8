#include "hmc/rational.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <tuple>

#include "core/fail.hpp"

namespace trefoil::detail {
namespace {

using Wide = long double;
using Column = std::vector<Wide>;
constexpr Wide pi = std::numbers::pi_v<Wide>;

/// (cn / sn)^2 at `share` of the quarter period, for the modulus k^2 = 1 - epsilon, by the arithmetic-geometric mean.
Wide cotangent2(Wide share, Wide epsilon) {
  Column ratios;
  for (Wide a = 1, b = std::sqrt(epsilon); a - b > 1e-18L * a;) {
    ratios.push_back((a - b) / (a + b));
    std::tie(a, b) = std::pair((a + b) / 2, std::sqrt(a * b));
  }
  Wide angle = std::ldexp(share * pi / 2, static_cast<int>(ratios.size()));
  for (auto ratio = ratios.rbegin(); ratio != ratios.rend(); ++ratio)
    angle = (angle + std::asin(*ratio * std::sin(angle))) / 2;
  return std::pow(std::tan(angle), -2);
}

/// On [epsilon, 1]: a multiple of the product of (z + a_{2i-1}) / (z + a_{2i}).
Rational zolotarev(int n, Wide epsilon) {
  Column zeros;
  Column poles;
  for (int r = 1; r <= 2 * n; ++r) (r % 2 == 1 ? zeros : poles).push_back(cotangent2(Wide(r) / (2 * n + 1), epsilon));
  const auto product = [&](Wide z, int without_pole = -1) {
    Wide result = 1;
    for (int i = 0; i < n; ++i) result *= (z + zeros[i]) / (i == without_pole ? 1 : z + poles[i]);
    return result;
  };
  const Wide scale = 2 / (product(1) + std::sqrt(epsilon) * product(epsilon));  // the error alternates between the ends
  Rational r{static_cast<double>(scale), {}, {poles.begin(), poles.end()}};
  for (int i = 0; i < n; ++i) r.residues.push_back(static_cast<double>(scale * product(-poles[i], i)));
  return r;
}

Wide dot(const Column& a, const Column& b) { return std::inner_product(a.begin(), a.end(), b.begin(), Wide(0)); }

/// Rotates orthonormal columns until they are also orthogonal under the weights t: Jacobi's method.
void diagonalise(std::vector<Column>& v, const Column& t) {
  const auto weighted = [&](const Column& a, const Column& b) {
    Wide sum = 0;
    for (std::size_t k = 0; k < t.size(); ++k) sum += t[k] * a[k] * b[k];
    return sum;
  };
  for (int sweep = 0, rotations = 1; sweep < 40 && rotations > 0; ++sweep) {
    rotations = 0;
    for (auto a = v.begin(); a != v.end(); ++a) {
      for (auto b = v.begin(); b != a; ++b) {
        const Wide aa = weighted(*a, *a);
        const Wide ab = weighted(*a, *b);
        const Wide bb = weighted(*b, *b);
        if (ab * ab < 1e-32L * aa * bb) continue;
        ++rotations;
        const Wide angle = std::atan(2 * ab / (aa - bb)) / 2;
        const Wide c = std::cos(angle);
        const Wide s = std::sin(angle);
        for (std::size_t k = 0; k < t.size(); ++k) {
          std::tie((*a)[k], (*b)[k]) = std::pair(c * (*a)[k] + s * (*b)[k], c * (*b)[k] - s * (*a)[k]);
        }
      }
    }
  }
}

/// z^-power is an integral over poles at -t, which the trapezoidal rule in ln t turns into w^T (t + z)^-1 w, with some
/// hundred poles. Projecting that onto the vectors (t + s)^-1 w leaves n, and matches value and slope at each s.
Rational projected(Wide power, int n, Wide epsilon) {
  constexpr Wide step = 0.625;
  Column t;
  Column w;
  for (int k = 0; k * step < 30 / (1 - power) + 30 / power - std::log(epsilon); ++k) {
    t.push_back(std::exp(30 / power - k * step));
    w.push_back(std::sqrt(step * std::sin(pi * power) / pi * std::pow(t.back(), 1 - power)));
  }
  std::vector<Column> basis;
  for (int j = 0; j < n; ++j) {
    const Wide c2 = cotangent2((j + Wide(0.5)) / n, epsilon);
    const Wide s = (c2 + epsilon) / (c2 + 1);  // dn^2: spaced like the zeros of Zolotarev's error
    Column v = w;
    for (std::size_t k = 0; k < t.size(); ++k) v[k] /= t[k] + s;
    for (int pass = 0; pass < 2; ++pass) {
      for (const Column& earlier : basis) {
        const Wide overlap = dot(earlier, v);
        for (std::size_t k = 0; k < t.size(); ++k) v[k] -= overlap * earlier[k];
      }
    }
    const Wide norm = std::sqrt(dot(v, v));
    for (Wide& entry : v) entry /= norm;
    basis.push_back(v);
  }
  diagonalise(basis, t);
  Rational r;
  for (const Column& v : basis) {
    Wide shift = 0;
    for (std::size_t k = 0; k < t.size(); ++k) shift += t[k] * v[k] * v[k];
    r.shifts.push_back(static_cast<double>(shift));
    r.residues.push_back(static_cast<double>(std::pow(dot(v, w), 2)));
  }
  return r;
}

/// `make(n, epsilon)` approximates z^-power on [epsilon, 1] with n poles.
template <class Make>
Rational fewest_poles(double power, double low, double high, const Make& make) {
  if (!(low > 0 && low < high && high < 1e100 && low >= 1e-12 * high)) {
    fail("the spectral range from {:.3g} to {:.3g} must be positive and rising, and span at most 12 decades", low,
         high);
  }
  const double epsilon = low / high;
  // The error falls as exp(-2 pi^2 n / ln(16 / epsilon)).
  for (auto n = static_cast<int>(1.15 * std::log(16 / epsilon)); n <= 64; ++n) {
    Rational r = make(n, epsilon);
    bool good = true;
    for (int k = 0; k <= 64 * n && good; ++k) {
      const double z = std::pow(epsilon, (1 - std::cos(std::numbers::pi * k / (64 * n))) / 2);
      good = std::abs(r(z) * std::pow(z, power) - 1) <= 0.99 * rational_accuracy;
    }
    if (!good) continue;
    r.constant *= std::pow(high, -power);
    for (double& residue : r.residues) residue *= std::pow(high, 1 - power);
    for (double& shift : r.shifts) shift *= high;
    return r;
  }
  fail("no rational approximation was found for the range from {:.3g} to {:.3g}", low, high);
}

}  // namespace

double Rational::operator()(double z) const {
  double sum = constant;
  for (std::size_t k = 0; k < shifts.size(); ++k) sum += residues[k] / (z + shifts[k]);
  return sum;
}

Rational inverse_square_root(double low, double high) { return fewest_poles(0.5, low, high, zolotarev); }

Rational inverse_power(double power, double low, double high) {
  return fewest_poles(power, low, high, [&](int n, double epsilon) { return projected(power, n, epsilon); });
}

}  // namespace trefoil::detail
