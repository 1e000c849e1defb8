// The ends of the spectrum of M^dagger M, from the Lanczos matrix that CG builds.
#include "solver/spectrum.hpp"

#include <Eigen/Eigenvalues>

#include "core/fail.hpp"
#include "field/vectors.hpp"

namespace trefoil::detail {
namespace {

std::optional<std::array<double, 2>> lanczos_ends(Operator& m, const Field& like, int max_iterations) {
  Field r = scratch_like(like, m.precision());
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
    if (!std::isfinite(r2) || std::ssize(diagonal) >= max_iterations) return {};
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
  return {{lanczos.eigenvalues()[0], lanczos.eigenvalues()[n - 1]}};
}

}  // namespace

std::optional<std::array<double, 2>> spectrum_ends(Operator& m, const Field& like, int max_iterations) {
  const Call call(like.lattice());
  // Less precision serves while its rounding errors are small beside the least eigenvalue.
  for (const auto& [precision, least, most_iterations] :
       {std::tuple(Precision::fixed16, 1e-5, 2000), std::tuple(Precision::f32, 1e-8, max_iterations)}) {
    const OperatorPtr narrow = precision == Precision::fixed16 && Device::is_host() ? nullptr : m.lowered(precision);
    const auto ends = narrow ? lanczos_ends(*narrow, like, std::min(most_iterations, max_iterations)) : std::nullopt;
    if (ends && (*ends)[0] > least * (*ends)[1]) return ends;
  }
  return lanczos_ends(m, like, max_iterations);
}

}  // namespace trefoil::detail
