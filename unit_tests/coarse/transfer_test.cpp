#include "support/coarse.hpp"

namespace trefoil::test {
namespace {

template <class Stored>
struct Prolongator : testing::Test {};
TYPED_TEST_SUITE(Prolongator, Storages);

template <class Stored, class Fine>
double span_error(const CoarseLattice& lattice, const Transfer<Stored>& p, const Fine& vectors) {
  CoarseField<RealOf<Stored>> coarse(lattice, {p.colours(), vectors.batch()});
  Fine back = vectors;
  p.to_coarse(coarse, vectors);
  p.to_fine(back, coarse);
  return distance(back, vectors);
}

TYPED_TEST(Prolongator, IsOrthonormalAndSpansItsVectors) {
  using Real = RealOf<TypeParam>;
  const Lattice lattice = small_lattice();
  for (const auto& [block, count] : std::vector<std::pair<Coordinates, int>>{
           {{2, 2, 2, 2}, 24}, {{1, 1, 1, 1}, 6}, {{2, 1, 2, 2}, 33}, {lattice.local_extents(), 1}}) {
    const CoarseLattice coarse(lattice, block);
    const auto vectors = gaussian<Real>(lattice, count, 1);
    for (const TileProduct product : products()) {
      const Transfer<TypeParam> p(coarse, vectors, product);
      EXPECT_LT(orthonormality_error(coarse, p, vectors), accuracy<TypeParam>) << count;
      EXPECT_LT(span_error(coarse, p, vectors), accuracy<TypeParam>) << count;
    }
  }
}

TYPED_TEST(Prolongator, DoesTheSameBetweenCoarseLevels) {
  const CoarseLattice fine = coarse_lattice({3, 1, 1, 2});
  const CoarseLattice coarse(fine, {3, 1, 1, 1});
  for (const auto& [colours, count] : {std::pair{20, 13}, {5, 15}, {64, 96}, {128, 128}}) {
    const auto vectors = gaussian<RealOf<TypeParam>>(fine, {colours, count}, 1);
    for (const TileProduct product : products()) {
      const Transfer<TypeParam> p(coarse, vectors, product);
      EXPECT_LT(orthonormality_error(coarse, p, vectors), accuracy<TypeParam>) << count;
      EXPECT_LT(span_error(coarse, p, vectors), accuracy<TypeParam>) << count;
    }
  }
}

TYPED_TEST(Prolongator, ReplacesDependentVectors) {
  using Real = RealOf<TypeParam>;
  const Lattice lattice = small_lattice();
  const CoarseLattice coarse(lattice, {2, 2, 2, 2});
  SpinorField<Real> vectors(lattice, {.batch = 12});  // constant, like the null vectors of unit links; 0 is zero
  for (int j = 1; j < 12; ++j) {
    const Global spinor = noise(j, 12);
    Global values(12 * lattice.volume());
    for (std::size_t k = 0; k < values.size(); ++k) values[k] = spinor[k % 12];
    auto member = vectors.member(j);
    scatter(member, values);
  }
  for (const TileProduct product : products()) {
    const Transfer<TypeParam> p(coarse, vectors, product);
    EXPECT_LT(orthonormality_error(coarse, p, vectors), accuracy<TypeParam>);
    EXPECT_LT(span_error(coarse, p, vectors), 10 * accuracy<TypeParam>);
  }
}

TYPED_TEST(Prolongator, DoesNotDependOnTheScaleOfAVector) {
  using Real = RealOf<TypeParam>;
  const Lattice lattice = small_lattice();
  const CoarseLattice coarse(lattice, {2, 2, 2, 2});
  const auto vectors = gaussian<Real>(lattice, 3, 1);
  const auto scaled = gaussian<Real>(lattice, 3, 1);
  for (const auto& [j, scale] : {std::pair{0, 1e30}, {2, 1e-30}}) {
    auto member = scaled.member(j);
    axpby(member, scale, vectors.member(j), 0);
  }
  EXPECT_LT(span_error(coarse, Transfer<TypeParam>(coarse, scaled), vectors), accuracy<TypeParam>);
}

TEST(Restriction, IsTheSumOverEachBlockAndChirality) {
  const Lattice lattice = make_lattice();
  const Coordinates block{2, grid()[1] == 1 ? 3 : 1, 2, 1};
  const CoarseLattice coarse(lattice, block);
  const auto vector = noise_spinor(lattice, Parity::both, 1);
  const Transfer p(coarse, vector);
  const Global v = vector.download();
  for (const Parity parity : {Parity::both, Parity::even, Parity::odd}) {
    auto psi = noise_spinor(lattice, parity);
    const Global values = psi.download();
    Global expected(2 * local_sites(coarse));
    std::vector<double> norms(expected.size());
    const auto place = [&](std::size_t k) {
      const Coordinates x = detail::coordinates_of(static_cast<std::int64_t>(k / 12), lattice.local_extents());
      std::size_t n = 0;
      for (int mu = 3; mu >= 0; --mu) n = n * coarse.local_extents()[mu] + x[mu] / block[mu];
      return 2 * n + k % 12 / 6;
    };
    for (std::size_t k = 0; k < v.size(); ++k) norms[place(k)] += std::norm(v[k]);
    for (std::size_t k = 0; k < v.size(); ++k)
      expected[place(k)] += std::conj(v[k]) * values[k] / std::sqrt(norms[place(k)]);
    CoarseField<double> result(coarse, {1});
    p.to_coarse(result, psi);
    EXPECT_LT(spread_distance(result.download(), expected), 1e-14);

    SpinorField<double> whole(lattice);
    p.to_fine(whole, result);
    p.to_fine(psi, result);
    EXPECT_EQ(distance(psi, whole.part(parity)), 0);
  }
}

TEST(CoarseVectors, HaveViewsAndLinearAlgebra) {
  const CoarseLattice lattice = coarse_lattice({1, 3, 1, 1});
  const Global values = noise(world().rank(), local_sites(lattice) * 14 * 2 * 3);
  CoarseField<double> x(lattice, {3, 14});
  EXPECT_EQ(norm2(x), 0);
  x.upload(values);
  EXPECT_EQ(x.download(), values);
  double sum = 0;
  for (const auto& z : values) sum += std::norm(z);
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, world().handle());
  EXPECT_NEAR(norm2(x.part(Parity::even)) + norm2(x.part(Parity::odd)), sum, 1e-13 * sum);

  auto y = x;
  axpby(y, {0, 2}, x, -1);
  EXPECT_LT(std::abs(inner_product(x, y) - sum * std::complex(-1.0, 2.0)), 1e-13 * sum);
  auto corner = y.member(13).part(Parity::odd);
  y = x;
  axpby(corner, 0, corner, 0);
  EXPECT_NEAR(norm2(y), sum - norm2(x.member(13).part(Parity::odd)), 1e-13 * sum);
}

TEST(Restriction, RefusesWhatDoesNotFit) {
  const Lattice lattice = small_lattice();
  const CoarseLattice coarse(lattice, {2, 2, 2, 2});
  auto vectors = gaussian<double>(lattice, 7, 1);
  expect_error("in direction x, 5 does not divide the local extent 2", [&] { CoarseLattice(lattice, {5, 2, 2, 2}); });
  expect_error("in direction t, 0 does not", [&] { CoarseLattice(lattice, {2, 2, 2, 0}); });
  expect_error("has room for 6", [&] { Transfer(CoarseLattice(lattice, {1, 1, 1, 1}), vectors); });
  expect_error("not 129", [&] { CoarseField<float>(coarse, {129}); });
  expect_error("all sites", [&] { Transfer(coarse, vectors.part(Parity::even)); });
  expect_error("different lattices", [&] { Transfer(CoarseLattice(small_lattice(), {2, 2, 2, 2}), vectors); });
  expect_error("not spinors", [&] { Transfer(CoarseLattice(coarse, {1, 1, 1, 1}), vectors); });
  if (!has_tensor_cores()) {
    expect_error("no tensor cores", [&] { Transfer(coarse, vectors, TileProduct::tensor_cores); });
  }

  const Transfer p(coarse, vectors);
  CoarseField<double> x(coarse, {7});
  expect_error("batch sizes 7 and 1", [&] { p.to_coarse(x, vectors); });
  CoarseField<double> narrow(coarse, {6, 7});
  expect_error("colours 6 and 7", [&] { p.to_fine(vectors, narrow); });
  expect_error("not coarse fields", [&] { p.to_coarse(x, x); });
  expect_error("complex numbers", [&] { x.upload(Global(3)); });
  auto last = vectors.member(6);
  for (int k = 0; k < 2; ++k) axpby(last, 1e300, last, 0);
  expect_error("null vector 6 holds a NaN or an infinity", [&] { Transfer(coarse, vectors); });
}

}  // namespace
}  // namespace trefoil::test
