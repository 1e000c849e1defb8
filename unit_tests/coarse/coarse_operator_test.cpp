#include "coarse/coarse_dirac.hpp"
#include "support/coarse.hpp"

namespace trefoil::test {
namespace {

template <class Stored>
struct Stencil : testing::Test {};
TYPED_TEST_SUITE(Stencil, Storages);

/// The global number of the site one step from local site n; way 8 stays.
std::size_t site_along(const CoarseLattice& lattice, std::size_t n, int way) {
  Coordinates x = detail::coordinates_of(static_cast<std::int64_t>(n), lattice.local_extents());
  if (way < 8) x[way % 4] += way < 4 ? 1 : -1;
  std::size_t number = 0;
  for (int mu = 3; mu >= 0; --mu) {
    const int extent = lattice.extents()[mu];
    number = number * extent + (x[mu] + lattice.origin()[mu] + extent) % extent;
  }
  return number;
}

TYPED_TEST(Stencil, IsTheSumThatItsHeaderStates) {
  const CoarseLattice lattice = coarse_lattice({3, 3, 3, 3});
  constexpr std::size_t n = 6;
  const std::size_t sites = local_sites(lattice);
  const Global x = noise_operators(sites, n / 2, 1, 1);
  const Global y = noise_operators(8 * sites, n / 2, 2);
  const Global psi = noise(3, sites * world().size() * n);
  Global local(sites * n);
  Global expected(sites * n);
  for (std::size_t site = 0; site < sites; ++site) {
    std::copy_n(&psi[site_along(lattice, site, 8) * n], n, &local[site * n]);
    for (int way = 0; way <= 8; ++way) {
      const auto* matrix = way == 8 ? &x[site * n * n] : &y[(8 * site + way) * n * n];
      const auto* there = &psi[site_along(lattice, site, way) * n];
      for (std::size_t k = 0; k < n * n; ++k) expected[site * n + k / n] += matrix[k] * there[k % n];
    }
  }
  CoarseOperator<TypeParam> m(lattice, n / 2);
  m.upload(x, y);
  CoarseField<RealOf<TypeParam>> in(lattice, {n / 2});
  auto out = in;
  in.upload(local);
  m.apply(out, in);
  EXPECT_LT(spread_distance(out.download(), expected), accuracy<TypeParam>);
  EXPECT_LT(spread_distance(m.download(CoarsePart::site_term), x), accuracy<RealOf<TypeParam>>);
  EXPECT_LT(spread_distance(m.download(CoarsePart::links), y), accuracy<TypeParam>);
}

TYPED_TEST(Stencil, IsSolvedByEachKrylovMethod) {
  using Real = RealOf<TypeParam>;
  const CoarseLattice lattice = coarse_lattice({3, 1, 2, 1});
  const auto m = noise_operator<TypeParam>(lattice, 5, TileProduct::automatic);
  auto b = gaussian<Real>(lattice, {5, 3}, 1);
  auto zero = b.member(1);
  set_zero(zero);
  for (const Method method : {Method::cg, Method::bicgstab, Method::gcr}) {
    auto x = gaussian<Real>(lattice, {5, 3}, 2);
    auto image = x;
    EXPECT_GT(solve(x, m, b, {.tolerance = accuracy<Real>, .method = method, .restart = 12}).iterations, 3);
    m.apply(image, x);
    EXPECT_LT(distance(image, b), 1.1 * accuracy<Real>);
    EXPECT_EQ(norm2(x.member(1)), 0);
  }
  expect_error("all sites", [&] {
    auto half = b.part(Parity::even);
    solve(half, m, half);
  });
}

TEST(CoarseFields, AreCopiedAndZeroedLikeOthersButHaveNoFile) {
  const CoarseLattice lattice = coarse_lattice({2, 2, 1, 2});
  const auto x = gaussian<double>(lattice, {5, 3}, 1);
  CoarseField<float> narrow(lattice, {5, 3});
  copy(narrow, x);
  EXPECT_LT(spread_distance(narrow.download(), x.download()), 1e-7);
  EXPECT_EQ(narrow.site_shape(), (std::vector{3, 2, 5}));

  auto rest = x;
  auto odd = rest.part(Parity::odd);
  set_zero(odd);
  EXPECT_EQ(rest.download(), x.part(Parity::even).download());
  expect_error("no file", [&] { write_npy("never written.npy", x); });
}

TYPED_TEST(Stencil, HasAdjointsAndTreatsABatchAsItsMembers) {
  using Operator = CoarseOperator<TypeParam>;
  const CoarseLattice lattice = coarse_lattice({2, 2, 2, 2});
  for (const TileProduct product : products()) {
    for (const auto& [colours, batch] : {std::pair{13, 5}, {24, 2}, {4, 27}}) {
      const auto m = noise_operator<TypeParam>(lattice, colours, product);
      for (const auto& [form, parity] : {std::pair{&Operator::apply, Parity::both},
                                         {&Operator::apply_preconditioned, Parity::both},
                                         {&Operator::apply_site_inverse, Parity::odd},
                                         {&Operator::apply_schur, Parity::even},
                                         {&Operator::apply_schur, Parity::odd}}) {
        const auto x = gaussian<RealOf<TypeParam>>(lattice, {colours, batch}, 1).part(parity);
        const auto y = gaussian<RealOf<TypeParam>>(lattice, {colours, batch}, 2).part(parity);
        auto mx = x;
        auto my = x;
        (m.*form)(mx, x, Adjoint::no);
        (m.*form)(my, y, Adjoint::yes);
        EXPECT_LT(std::abs(inner_product(y, mx) - inner_product(my, x)), accuracy<TypeParam> * std::sqrt(norm2(mx)));
        auto last = my.member(0);
        (m.*form)(last, x.member(batch - 1), Adjoint::no);
        EXPECT_LT(distance(last, mx.member(batch - 1)), accuracy<RealOf<TypeParam>>);
      }
    }
  }
}

TYPED_TEST(Stencil, HasAPreconditionedAndASchurForm) {
  const CoarseLattice lattice = coarse_lattice({2, 2, 2, 2});
  for (const TileProduct product : products()) {
    const auto m = noise_operator<TypeParam>(lattice, 20, product);
    const auto x = gaussian<RealOf<TypeParam>>(lattice, {20}, 1);
    auto mx = x;
    auto expected = x;
    auto result = x;
    m.apply(mx, x);
    m.apply_site_inverse(expected, mx);
    m.apply_preconditioned(result, x);
    EXPECT_LT(distance(result, expected), accuracy<TypeParam>);

    // If X^-1 M y vanishes on the odd sites, it is the Schur form on the even ones.
    auto y = x;  // NOLINT(performance-unnecessary-copy-initialization): it is written through its part
    auto odd = y.part(Parity::odd);
    axpby(odd, -1, result.part(Parity::odd), 1);
    m.apply_preconditioned(expected, y);
    auto even = result.part(Parity::even);
    m.apply_schur(even, x.part(Parity::even));
    EXPECT_LT(distance(even, expected.part(Parity::even)), accuracy<TypeParam>);
  }
}

TYPED_TEST(Stencil, InvertsSiteTermsThatNeedPivoting) {
  const CoarseLattice lattice = coarse_lattice({1, 1, 1, 3});
  for (const int colours : {1, 24, 45}) {
    const std::size_t n = 2UL * colours;
    Global x = noise_operators(3, colours, 1);
    for (std::size_t i = 0; i < n; ++i) {
      x[i * n + i] += 1;                      // the first site needs none
      x[(n + i) * n + n - 1 - i] += 1;        // the second meets a zero
      x[(2 * n + i) * n + (i + 1) % n] += 1;  // and the third a small number
    }
    x[n * n] = 0;
    x[2 * n * n] = 1e-7;
    CoarseOperator<TypeParam> m(lattice, colours);
    m.upload(x, Global(24 * n * n));
    const Global inverse = m.download(CoarsePart::site_inverse);
    Global product(x.size());
    Global one(x.size());
    for (std::size_t k = 0; k < x.size(); ++k) {
      one[k] = k / n % n == k % n ? 1 : 0;
      for (std::size_t l = 0; l < n; ++l) product[k] += x[k / n * n + l] * inverse[(k / n / n * n + l) * n + k % n];
    }
    EXPECT_LT(spread_distance(product, one), accuracy<RealOf<TypeParam>>) << colours;
  }
}

TEST(SixteenBitStencil, HoldsLinksOfAnySize) {
  const CoarseLattice lattice = coarse_lattice({1, 1, 1, 1});
  Global y = noise_operators(8, 2, 1);
  const auto scale = [](std::size_t k) { return std::pow(1e9, static_cast<int>(k / 16) - 3); };
  for (std::size_t k = 0; k < y.size(); ++k) y[k] *= scale(k);
  CoarseOperator<Fixed16> m(lattice, 2);
  m.upload(Global(16), y);
  const Global stored = m.download(CoarsePart::links);
  for (std::size_t k = 0; k < y.size(); ++k) EXPECT_LT(std::abs(stored[k] - y[k]), 3e-6 * scale(k));
}

TEST(SixteenBitStencil, KeepsThreeDigitsWhereItMayBeRough) {
  const CoarseLattice lattice = coarse_lattice({2, 2, 1, 2});
  for (const auto& [colours, batch] : {std::pair(5, 3), {24, 8}, {24, 17}}) {
    const auto m = noise_operator<Fixed16>(lattice, colours, TileProduct::automatic);
    const auto in = gaussian<float>(lattice, {colours, batch}, 1);
    auto exact = in;
    auto rough = in;
    m.apply(exact, in);
    const detail::Stencil& stencil = m.state().m;
    detail::apply_stencil(rough, in, {.site = &stencil.site, .links = &stencil.links, .may_be_rough = true},
                          TileProduct::automatic);
    EXPECT_LT(distance(rough, exact), 1e-3) << batch;
  }
}

TEST(CoarseStencil, RefusesWhatItCannotDo) {
  const CoarseLattice lattice = coarse_lattice({1, 1, 1, 3});
  auto m = noise_operator<double>(lattice, 2, TileProduct::automatic);
  auto x = gaussian<double>(lattice, {2}, 1);
  auto y = x;
  auto even = y.part(Parity::even);
  expect_error("share storage", [&] { m.apply(x, x); });
  expect_error("all sites", [&] { m.apply(even, x.part(Parity::even)); });
  expect_error("even extents", [&] { m.apply_schur(even, x.part(Parity::even)); });
  expect_error("colours 3 and 2", [&] { m.apply(y, gaussian<double>(lattice, {3}, 1)); });

  Global site = m.download(CoarsePart::site_term);
  expect_error("not a finite number", [&] { m.upload(Global(site.size()), Global(8 * site.size(), NAN)); });
  EXPECT_EQ(m.download(CoarsePart::site_term), site);
  m.apply_site_inverse(y, x);
  if (world().rank() == 0) std::copy_n(&site[32], 4, &site[36]);  // two equal rows
  m.upload(site, m.download(CoarsePart::links));
  expect_error("singular at site 0,0,0,2", [&] { m.apply_site_inverse(y, x); });
}

}  // namespace
}  // namespace trefoil::test
