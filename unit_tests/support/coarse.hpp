#pragma once

#include "lattice/rank_grid.hpp"
#include "support/support.hpp"

namespace trefoil::test {

using Storages = testing::Types<double, float, Fixed16>;

template <class Stored>
using RealOf = typename Transfer<Stored>::Real;

/// What an identity between coarse operators may be off by.
template <class Stored>
inline constexpr double accuracy = std::is_same_v<Stored, double>  ? 1e-12
                                   : std::is_same_v<Stored, float> ? 1e-5
                                                                   : 3e-4;

inline std::vector<TileProduct> products() {
  if (has_tensor_cores()) return {TileProduct::portable, TileProduct::tensor_cores};
  return {TileProduct::portable};
}

template <class Real>
SpinorField<Real> gaussian(const Lattice& lattice, int batch, int seed) {
  SpinorField<Real> x(lattice, {.batch = batch});
  draw_gaussian(x, seed);
  return x;
}

template <class Real>
CoarseField<Real> gaussian(const CoarseLattice& lattice, const CoarseFieldOptions& shape, int seed) {
  CoarseField<Real> x(lattice, shape);
  draw_gaussian(x, seed);
  return x;
}

/// |a - b| / |b|, for arrays that are spread over the ranks.
inline double spread_distance(const Global& a, const Global& b) {
  std::array<double, 2> sums{};
  for (std::size_t k = 0; k < b.size(); ++k) sums = {sums[0] + std::norm(a.at(k) - b[k]), sums[1] + std::norm(b[k])};
  MPI_Allreduce(MPI_IN_PLACE, sums.data(), 2, MPI_DOUBLE, MPI_SUM, world().handle());
  return std::sqrt(sums[0] / sums[1]);
}

template <class Real>
double distance(const CoarseField<Real>& a, const CoarseField<Real>& b) {
  return spread_distance(a.download(), b.download());
}

inline std::size_t local_sites(const CoarseLattice& lattice) {
  const Coordinates& local = lattice.local_extents();
  return std::size_t{1} * local[0] * local[1] * local[2] * local[3];
}

/// This rank's matrices of size 2 N, with `diagonal` on the diagonal and noise of norm about 1/4.
inline Global noise_operators(std::size_t count, int colours, int stream, double diagonal = 0) {
  const std::size_t n = 2UL * colours;
  Global values = noise(stream + 100 * world().rank(), count * n * n);
  for (std::size_t k = 0; k < values.size(); ++k) {
    values[k] = values[k] * (0.15 / std::sqrt(n)) + (k % (n * n) % (n + 1) == 0 ? diagonal : 0);
  }
  return values;
}

template <class Stored>
CoarseOperator<Stored> noise_operator(const CoarseLattice& lattice, int colours, TileProduct product,
                                      const CoarseProperties& properties = {}) {
  CoarseOperator<Stored> m(lattice, colours, product);
  const std::size_t sites = local_sites(lattice);
  m.upload(noise_operators(sites, colours, 1, 1),
           noise_operators(sites * (properties.gamma5_hermitian ? 4 : 8), colours, 2), properties);
  return m;
}

/// With these extents on each rank.
inline CoarseLattice coarse_lattice(const Coordinates& local) {
  Coordinates extents{};
  for (int mu = 0; mu < 4; ++mu) extents[mu] = 2 * local[mu] * grid()[mu];
  return {make_lattice(extents), {2, 2, 2, 2}};
}

/// How far `coarse` and its adjoint are from P^dagger A P, where `apply(out, in, adjoint)` is A on fields like `fine`.
template <class Stored, class Fine, class Apply>
double galerkin_error(const CoarseLattice& lattice, const CoarseOperator<Stored>& coarse, const Transfer<Stored>& p,
                      Fine fine, const Apply& apply) {
  const auto x = gaussian<RealOf<Stored>>(lattice, {p.colours()}, 7);
  auto expected = x;
  auto result = x;
  Fine image = fine;
  p.to_fine(fine, x);
  double error = 0;
  for (const Adjoint adjoint : {Adjoint::no, Adjoint::yes}) {
    apply(image, fine, adjoint);
    p.to_coarse(expected, image);
    coarse.apply(result, x, adjoint);
    error += distance(result, expected);
  }
  return error;
}

template <class Stored, class Real>
double galerkin_error(const CoarseLattice& lattice, const CoarseOperator<Stored>& coarse, const Transfer<Stored>& p,
                      const CloverDirac<Real>& m, bool preconditioned) {
  const auto apply = [&](SpinorField<Real>& out, SpinorField<Real> in, Adjoint adjoint) {
    if (preconditioned && adjoint == Adjoint::yes) m.apply_site_inverse(in, in, adjoint);
    m.apply(out, in, adjoint);
    if (preconditioned && adjoint == Adjoint::no) m.apply_site_inverse(out, out);
  };
  return galerkin_error(lattice, coarse, p, SpinorField<Real>(m.links().lattice()), apply);
}

/// `vectors` are those of `p`.
template <class Stored, class Real>
double galerkin_error(const CoarseLattice& lattice, const CoarseOperator<Stored>& coarse, const Transfer<Stored>& p,
                      const CoarseOperator<Stored>& m, const CoarseField<Real>& vectors, bool preconditioned) {
  const auto apply = [&](CoarseField<Real>& out, const CoarseField<Real>& in, Adjoint adjoint) {
    preconditioned ? m.apply_preconditioned(out, in, adjoint) : m.apply(out, in, adjoint);
  };
  const CoarseField<Real> view = vectors.member(0);
  return galerkin_error(lattice, coarse, p, view, apply);
}

/// How far P^dagger P is from 1.
template <class Stored, class Fine>
double orthonormality_error(const CoarseLattice& lattice, const Transfer<Stored>& p, Fine fine) {
  const auto x = gaussian<RealOf<Stored>>(lattice, {p.colours(), fine.batch()}, 8);
  auto back = x;
  p.to_fine(fine, x);
  p.to_coarse(back, fine);
  return distance(back, x);
}

/// Solves M x = b on all sites at the first attempt, and returns the iterations.
inline int expect_solution(const CloverDirac<double>& m, Multigrid& multigrid) {
  const auto b = gaussian<double>(m.links().lattice(), 1, 3);
  auto x = b;
  auto r = b;
  const SolverOptions options{.multigrid = &multigrid};
  const int setups = multigrid.counts().setups;
  const int iterations = solve_dirac(x, m, b, options).iterations;
  CloverDirac(m.links(), with_scheme(m.parameters(), EvenOdd::none)).apply(r, x);
  axpby(r, -1, b, 1);
  EXPECT_LE(std::sqrt(norm2(r) / norm2(b)), 1e-10);
  EXPECT_EQ(multigrid.counts().setups, setups);
  return iterations;
}

}  // namespace trefoil::test
