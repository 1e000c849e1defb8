// The ends of the spectrum of M^dagger M, from the Lanczos matrix that CG builds.
#include "core/fail.hpp"
#include "field/blas.hpp"
#include "field/storage.hpp"
#include "trefoil/hmc/terms.hpp"

namespace trefoil {
namespace {

using namespace detail;

/// Symmetric.
struct Tridiagonal {
  std::vector<double> diagonal;
  std::vector<double> below2{0};  ///< the squares of the entries left of the diagonal

  /// Eigenvalue k, counting from the least, by bisection on the signs of the pivots. All are positive.
  [[nodiscard]] double eigenvalue(std::size_t k) const {
    double low = 1e-100;
    double high = 1e100;
    while (high > low * (1 + 1e-6)) {
      const double middle = std::sqrt(low * high);
      std::size_t less = 0;
      double pivot = 1;
      for (std::size_t i = 0; i < diagonal.size(); ++i) {
        pivot = diagonal[i] - middle - below2[i] / pivot;
        less += pivot < 0 ? 1 : 0;
      }
      (less > k ? high : low) = middle;
    }
    return high;
  }
};

}  // namespace

SpectralRange estimate_spectrum(const CloverDirac<double>& m, int max_iterations) {
  const Shape shape{{Item::spinor, Precision::f64}, 1, m.domain()};
  SpinorField<double> r(make_storage(m.links().lattice(), shape, Lifetime::scratch));
  auto p = scratch_spinor(r, r.parity());
  auto mp = scratch_spinor(r, r.parity());
  auto ap = scratch_spinor(r, r.parity());
  draw_spinor(r, 0x4c616e637a6f73);
  p = r;
  Tridiagonal lanczos;
  double carried = 0;
  // The source has a component of about 1 along each eigenvector. Once the whole residual is far below that, no
  // eigenvalue can lie unseen below the least one found.
  for (double r2 = squared_norm(r); !(r2 < 1e-6);) {
    if (!std::isfinite(r2) || static_cast<int>(lanczos.diagonal.size()) >= max_iterations) {
      fail("the estimate of the spectrum did not converge in {} iterations", lanczos.diagonal.size());
    }
    m.apply(mp, p);
    m.apply(ap, mp, Adjoint::yes);
    const double alpha = r2 / squared_norm(mp);
    const double next2 = combine(r, {{1, r}, {-alpha, ap}}, ap).y2;
    const double beta = next2 / r2;
    combine(p, {{1, r}, {beta, p}});
    lanczos.diagonal.push_back(1 / alpha + carried);
    lanczos.below2.push_back(beta / (alpha * alpha));
    carried = beta / alpha;
    r2 = next2;
  }
  return {lanczos.eigenvalue(0), lanczos.eigenvalue(lanczos.diagonal.size() - 1)};
}

}  // namespace trefoil
