#include "support/coarse.hpp"

namespace trefoil::test {
namespace {

template <class Stored>
struct Coarsening : testing::Test {};
TYPED_TEST_SUITE(Coarsening, Storages);

std::vector<CoarsenOptions> variants() {
  std::vector<CoarsenOptions> all;
  for (const TileProduct product : products()) {
    all.push_back({.product = product});
    all.push_back({.both_directions = true, .product = product});
    all.push_back({.preconditioned = true, .product = product});
  }
  return all;
}

// Both coarse lattices have at least 3 sites along each direction, so that forward and backward differ.
TYPED_TEST(Coarsening, IsTheGalerkinProductOnTwoLevels) {
  using Real = RealOf<TypeParam>;
  const Lattice lattice = make_lattice();
  const CoarseLattice first(lattice, {1, 1, 2, 2});
  const CoarseLattice second(first, {1, 2, 1, 1});
  const CloverDirac m(noise_links<Real>(lattice), twisted_quarks);
  const Transfer<TypeParam> p(first, gaussian<Real>(lattice, 6, 1));
  const auto vectors = gaussian<Real>(first, {6, 6}, 2);
  const Transfer<TypeParam> q(second, vectors);
  CoarseOperator<TypeParam> coarse(first, 6);
  CoarseOperator<TypeParam> coarser(second, 6);
  for (const CoarsenOptions& how : variants()) {
    coarsen(coarse, m, p, how);
    EXPECT_LT(galerkin_error(first, coarse, p, m, how.preconditioned), accuracy<TypeParam>);
    for (const CoarsenOptions& next : {how, CoarsenOptions{!how.preconditioned}}) {
      if (how.both_directions && next.preconditioned) continue;
      coarsen(coarser, coarse, q, next);
      EXPECT_LT(galerkin_error(second, coarser, q, coarse, vectors, next.preconditioned), accuracy<TypeParam>);
    }
  }
}

TYPED_TEST(Coarsening, TakesEachKindOfQuarkAndAnyNumberOfVectors) {
  using Real = RealOf<TypeParam>;
  const Lattice lattice = small_lattice();
  const auto u = noise_links<Real>(lattice, {LinkFormat::reals12});
  DiracParameters stored = twisted_quarks;
  stored.inverse = CloverInverse::stored;
  for (const auto& [quarks, block, count] : std::vector<std::tuple<DiracParameters, Coordinates, int>>{
           {{.kappa = 0.12}, {2, 2, 2, 2}, 24},
           {{.kappa = 0.12, .mu = 0.07}, {1, 1, 1, 1}, 3},
           {{.kappa = 0.125, .csw = 1.3}, lattice.local_extents(), 32},
           {stored, {2, 2, 1, 2}, 13}}) {
    const CoarseLattice sites(lattice, block);
    const CloverDirac m(u, quarks);
    const Transfer<TypeParam> p(sites, gaussian<Real>(lattice, count, 1));
    CoarseOperator<TypeParam> coarse(sites, count);
    for (const CoarsenOptions& how : variants()) {
      coarsen(coarse, CloverDirac(u, with_scheme(quarks, EvenOdd::asymmetric)), p, how);
      EXPECT_LT(galerkin_error(sites, coarse, p, m, how.preconditioned), accuracy<TypeParam>) << count;
    }
  }
}

TYPED_TEST(Coarsening, TakesUsersOperatorsWithAnyNumberOfColours) {
  const CoarseLattice fine = coarse_lattice({2, 1, 1, 1});
  const CoarseLattice sites(fine, {2, 1, 1, 1});
  for (const auto& [colours, count] : {std::pair{24, 24}, {24, 32}, {32, 32}, {64, 64}, {64, 96}, {20, 13}}) {
    const auto m = noise_operator<TypeParam>(fine, colours, TileProduct::automatic, {.gamma5_hermitian = count != 32});
    const auto vectors = gaussian<RealOf<TypeParam>>(fine, {colours, count}, 1);
    const Transfer<TypeParam> p(sites, vectors);
    CoarseOperator<TypeParam> coarse(sites, count);
    for (const CoarsenOptions& how : variants()) {
      coarsen(coarse, m, p, how);
      EXPECT_LT(galerkin_error(sites, coarse, p, m, vectors, how.preconditioned), accuracy<TypeParam>) << count;
    }
  }
}

TYPED_TEST(Coarsening, GoesToAnyDepth) {
  CoarseLattice fine = coarse_lattice({3, 1, 2, 2});
  int colours = 24;
  auto m = noise_operator<TypeParam>(fine, colours, TileProduct::automatic, {.gamma5_hermitian = true});
  for (const auto& [block, count] : {std::pair{Coordinates{3, 1, 1, 1}, 64}, {{1, 1, 2, 1}, 7}, {{1, 1, 1, 2}, 2}}) {
    const CoarseLattice sites(fine, block);
    const auto vectors = gaussian<RealOf<TypeParam>>(fine, {colours, count}, 1);
    const Transfer<TypeParam> p(sites, vectors);
    CoarseOperator<TypeParam> coarse(sites, count);
    coarsen(coarse, m, p, {.preconditioned = count == 7});
    EXPECT_LT(galerkin_error(sites, coarse, p, m, vectors, count == 7), accuracy<TypeParam>) << count;
    fine = sites;
    colours = count;
    m = coarse;
  }
}

// Single precision is compared with double, on either product; so this states how accurate they are.
TEST(TileProducts, ReachThePrecisionThatTheyComputeIn) {
  const Lattice lattice = small_lattice();
  const CoarseLattice sites(lattice, lattice.local_extents());
  const auto links = [&]<class Real>(Real, TileProduct product) {
    CoarseOperator<Real> coarse(sites, 24);
    coarsen(coarse, CloverDirac(noise_links<Real>(lattice), twisted_quarks),
            Transfer(sites, gaussian<Real>(lattice, 24, 1), product), {.product = product});
    return coarse.download(CoarsePart::links);
  };
  const Global exact = links(0.0, TileProduct::portable);
  for (const TileProduct product : products()) {
    const double in_double = spread_distance(links(0.0, product), exact);
    const double in_single = spread_distance(links(0.0F, product), exact);
    RecordProperty(product == TileProduct::portable ? "portable" : "tensor_cores",
                   (testing::Message() << in_double << " in double, " << in_single << " in single").GetString());
    EXPECT_LT(in_double, 4e-15);
    EXPECT_LT(in_single, 1e-6);
  }
}

TEST(CoarseMass, IsThatOfAnotherFineOperator) {
  const Lattice lattice = small_lattice();
  const CoarseLattice first(lattice, {2, 2, 1, 1});
  const CoarseLattice second(first, {1, 1, 2, 2});
  const auto u = noise_links(lattice);
  const Transfer p(first, gaussian<double>(lattice, 5, 1));
  const Transfer q(second, gaussian<double>(first, {5, 3}, 1));
  const auto twice = [&](const DiracParameters& quarks, const CoarsenOptions& above, const CoarsenOptions& below) {
    CoarseOperator<double> coarse(first, 5);
    CoarseOperator<double> coarser(second, 3);
    coarsen(coarse, CloverDirac(u, quarks), p, above);
    coarsen(coarser, coarse, q, below);
    Global x = coarser.download(CoarsePart::site_term);
    for (auto& z : x) z /= quarks.kappa;
    return x;
  };
  DiracParameters heavy = twisted_quarks;
  heavy.kappa = 1 / (1 / heavy.kappa + 2 * 0.3);
  heavy.mu *= 6;
  EXPECT_LT(
      spread_distance(twice(twisted_quarks, {.mass_shift = 0.1, .mu_factor = 2}, {.mass_shift = 0.2, .mu_factor = 3}),
                      twice(heavy, {}, {})),
      1e-13);

  CoarseOperator<double> wrong(first, 4);
  expect_error("colours 4 and 5", [&] { coarsen(wrong, CloverDirac(u, heavy), p); });
  expect_error("not for spinors", [&] { coarsen(wrong, CloverDirac(u, heavy), q); });
  expect_error("mass_shift", [&] { twice(heavy, {.mass_shift = NAN}, {}); });
}

}  // namespace
}  // namespace trefoil::test
