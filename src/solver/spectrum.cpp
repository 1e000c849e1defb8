// The ends of the spectrum of M^dagger M, from the Lanczos matrix that CG builds.
#include "solver/spectrum.hpp"

#include <Eigen/Eigenvalues>

#include "core/fail.hpp"
#include "field/vectors.hpp"

namespace trefoil::detail {

std::array<double, 2> spectrum_ends(Operator& m, Field& r, int max_iterations) {
  const Call call(r.lattice());
  Field p = scratch_like(r);
  Field mp = scratch_like(r);
  Field ap = scratch_like(r);
  draw_vectors(r, 0x4c616e637a6f73);
  copy(p, r);

  std::vector<double> diagonal;
  std::vector<double> below;
  double carried = 0;
  // The source has a component of about 1 along each eigenvector. Once the whole residual is far below that, no
  // eigenvalue can lie unseen below the least one found.
  for (double r2 = squared_norm(r); !(r2 < 1e-6);) {
    if (!std::isfinite(r2) || std::ssize(diagonal) >= max_iterations) {
      fail("the estimate of the spectrum did not converge in {} iterations", diagonal.size());
    }
    m.apply_normal(ap, mp, p);
    const double alpha = r2 / squared_norm(mp);
    const double next2 = combine(r, {{1, r}, {-alpha, ap}}, ap).y2;
    const double beta = next2 / r2;
    combine(p, {{1, r}, {beta, p}});
    diagonal.push_back(1 / alpha + carried);
    below.push_back(std::sqrt(beta) / alpha);
    carried = beta / alpha;
    r2 = next2;
  }

  const Eigen::Index n = std::ssize(diagonal);
  Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> lanczos;
  lanczos.computeFromTridiagonal(Eigen::VectorXd::Map(diagonal.data(), n), Eigen::VectorXd::Map(below.data(), n - 1),
                                 Eigen::EigenvaluesOnly);
  if (lanczos.info() != Eigen::Success) fail("the eigenvalues of the Lanczos matrix did not converge");
  return {lanczos.eigenvalues()[0], lanczos.eigenvalues()[n - 1]};
}

}  // namespace trefoil::detail
