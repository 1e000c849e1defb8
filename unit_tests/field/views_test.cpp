// Part of the host program of core/embedding_test.cpp, since it has kernels of its own.
#include <gtest/gtest.h>

#include <trefoil/trefoil.hpp>
#include <trefoil/views.hpp>

namespace trefoil::test {
namespace {

using Space = Kokkos::DefaultExecutionSpace;
using Values = std::vector<std::complex<double>>;

template <class Work>
void expect_refusal(const std::string& cause, const Work& work) {
  try {
    work();
    ADD_FAILURE() << "no error, where one should say: " << cause;
  } catch (const Error& error) {
    EXPECT_NE(std::string(error.what()).find(cause), std::string::npos) << error.what();
  }
}

/// to = from on the lattice's instance, behind the library's back.
void overwrite(const Lattice& lattice, const FieldViews<double>& to, const FieldViews<const double>& from) {
  Kokkos::deep_copy(execution_space(lattice), to.even, from.even);
  Kokkos::deep_copy(execution_space(lattice), to.odd, from.odd);
}

/// Real k of a part at each site, in the order of `download`, as a kernel finds it.
template <class Real>
std::vector<double> reals_at(const Lattice& lattice, const FieldViews<const Real>& views, int part, int k) {
  const Coordinates& extents = lattice.local_extents();
  const int x = extents[0];
  const int y = extents[1];
  const int z = extents[2];
  const Kokkos::View<double*> found("found", lattice.local_volume());
  Kokkos::parallel_for(
      Kokkos::RangePolicy<Space>(execution_space(lattice), 0, lattice.local_volume()),
      KOKKOS_LAMBDA(int n) { found(n) = views((n + n / x + n / (x * y) + n / (x * y * z)) % 2, n / 2, part, k); });
  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), found);
  return {host.data(), host.data() + host.size()};
}

class Views : public testing::Test {
 protected:
  Views() {
    draw_links(first, {.width = 0.3, .seed = 1});
    draw_links(second, {.width = 0.3, .seed = 2});
    draw_gaussian(b, 3);
  }

  [[nodiscard]] Values image(const CloverDirac<double>& m) const {
    SpinorField<double> out(lattice);
    m.apply(out, b);
    return out.download();
  }
  [[nodiscard]] Values image(const GaugeField<double>& u) const { return image(CloverDirac(u, quarks)); }

  Runtime runtime;
  Lattice lattice{runtime.world(), {.extents = {4, 6, 4, 8}}};
  DiracParameters quarks{.kappa = 0.11, .csw = 1.3};
  GaugeField<double> first{lattice}, second{lattice};
  SpinorField<double> b{lattice};
};

TEST_F(Views, HoldEachRealWhereTheHeaderSays) {
  SpinorField<float> batch(lattice, {.batch = 3});
  MomentumField<double> p(lattice);
  draw_gaussian(batch, 4);
  draw_gaussian(p, 5);
  const auto link = reals_at(lattice, views_of(first), 2, 2 * (3 * 1 + 2) + 1);
  const auto spinor = reals_at(lattice, views_of(batch.member(1)), 0, 2 * (3 * 3 + 1));
  const auto momentum = reals_at(lattice, views_of(p), 3, 7);
  const Values links = first.download();
  const Values spinors = batch.download();
  const Values momenta = p.download();
  for (std::size_t n = 0; n < link.size(); ++n) {
    ASSERT_EQ(link[n], links[9 * (4 * n + 2) + 5].imag());
    ASSERT_EQ(spinor[n], spinors[12 * (3 * n + 1) + 10].real());
    ASSERT_EQ(momentum[n], momenta[9 * (4 * n + 3) + 4].imag());
  }
  EXPECT_EQ(views_of(b.part(Parity::odd)).even.size(), 0);
}

TEST_F(Views, OfACoarseFieldAreSiteMajor) {
  const CoarseLattice coarse(lattice, {2, 3, 2, 2});
  const auto own = allocate_views<CoarseField<double>>("coarse", coarse, {.colours = 3, .batch = 2});
  auto x = field_over<CoarseField<double>>(coarse, own, {.colours = 3, .batch = 2});
  draw_gaussian(x, 1);
  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), own.even);
  EXPECT_EQ(host(1, 1, 0, 8 + 2, 1), x.download()[6 * (2 * 1 + 1) + 3 + 2].imag());
  EXPECT_EQ(views_of(x).odd.data(), own.even.data());
  expect_refusal("no View of its own", [&] { views_of(x.member(0)); });
}

TEST_F(Views, OperatorsFollowWritesDuringAndAfterAnAccess) {
  GaugeField<double> u = first;
  const CloverDirac m(u, quarks);
  EXPECT_EQ(image(m), image(first));
  {
    const WriteAccess access(u);
    EXPECT_EQ(image(m), image(first));
    overwrite(lattice, access.views(), views_of(second));
    EXPECT_EQ(image(m), image(second));
    overwrite(lattice, access.views(), views_of(first));
  }
  EXPECT_EQ(image(m), image(first));
}

TEST_F(Views, OfTheUsersOwnCountAsChangedOnceInEachCall) {
  const auto own = allocate_views<GaugeField<double>>("links", lattice);
  const auto u = field_over<GaugeField<double>>(lattice, own);
  overwrite(lattice, own, views_of(first));
  const CloverDirac m(u, quarks);
  const SmearedLinks smeared(u, {.rho = 0.1, .steps = 2});
  const CloverDirac on_smeared(smeared.smeared(), quarks);
  for (const GaugeField<double>* links : {&first, &second}) {
    overwrite(lattice, own, views_of(*links));
    EXPECT_EQ(plaquette(u), plaquette(*links));
    EXPECT_EQ(image(m), image(*links));
    EXPECT_EQ(image(on_smeared), image(SmearedLinks(*links, {.rho = 0.1, .steps = 2}).smeared()));
  }

  SpinorField<double> x(lattice);
  const std::uint64_t before = u.data().half[0]->version;
  EXPECT_GT(solve(x, m, b).iterations, 10);
  EXPECT_EQ(u.data().half[0]->version, before + 1);
}

TEST_F(Views, OfTheUsersOwnGiveSmearedLinksAWholeHalo) {
  const GaugeOptions options{.radius = {{2, 2, 2, 2}}};
  auto u =
      field_over<GaugeField<double>>(lattice, allocate_views<GaugeField<double>>("links", lattice, options), options);
  u = first;
  const SmearedLinks found(u, {.rho = 0.1, .steps = 1});
  const SmearedLinks expected(first, {.rho = 0.1, .steps = 1});
  EXPECT_EQ(plaquette(found.smeared()), plaquette(expected.smeared()));
  EXPECT_EQ(rectangle(found.smeared()), rectangle(expected.smeared()));
}

TEST_F(Views, OfTheUsersOwnCostATrajectoryNoFurtherSetUp) {
  const auto run = [&](GaugeField<double>& u) {
    u = first;
    Multigrid multigrid(CloverDirac(u, quarks), {.vectors = {2}, .setup_rounds = 0});
    DiracParameters heavy = quarks;
    heavy.mu = 0.5;
    const FermionOptions options{1e-3, 1e-3, {.multigrid = &multigrid}};
    Hmc hmc(u, {{Integrator::leapfrog, 1, split_two_flavour_terms(u, quarks, {heavy}, options)}},
            {.length = 0.01, .seed = 1});
    const double delta_h = hmc.trajectory(1).delta_h;
    return std::pair(delta_h, multigrid.counts().setups);
  };
  auto own = field_over<GaugeField<double>>(lattice, allocate_views<GaugeField<double>>("links", lattice));
  const auto [delta_h, setups] = run(own);
  const auto [expected, fewest] = run(second);
  EXPECT_EQ(delta_h, expected);
  EXPECT_EQ(setups, fewest + 1);  // since the links may have changed after the multigrid was made
}

TEST_F(Views, ThatAreWrappedAnewMoveAMultigridOn) {
  const auto own = allocate_views<GaugeField<double>>("links", lattice);
  const auto wrapped = [&](const GaugeField<double>& links) {
    overwrite(lattice, own, views_of(links));
    return CloverDirac(field_over<GaugeField<double>>(lattice, own, {}, Writes::announced), quarks);
  };
  Multigrid multigrid(wrapped(first), {.vectors = {2}, .setup_rounds = 0});
  SpinorField<double> x(lattice);
  solve(x, wrapped(second), b, {.tolerance = 0.01, .multigrid = &multigrid});
  EXPECT_EQ(multigrid.counts().rebuilds, 1);
}

TEST_F(Views, WithAnnouncedWritesChangeOnlyThen) {
  const auto own = allocate_views<GaugeField<double>>("links", lattice);
  auto u = field_over<GaugeField<double>>(lattice, own, {}, Writes::announced);
  u = first;
  const CloverDirac m(u, quarks);
  const std::uint64_t before = u.data().version();
  EXPECT_EQ(image(m), image(first));
  EXPECT_EQ(u.data().version(), before);
  overwrite(lattice, own, views_of(second));
  announce_write(u);
  EXPECT_EQ(image(m), image(second));
}

TEST_F(Views, ThatAreWrittenInACallbackAreSeenByItsCalls) {
  const auto own = allocate_views<GaugeField<double>>("links", lattice);
  auto u = field_over<GaugeField<double>>(lattice, own);
  u = first;
  const CloverDirac m(u, quarks);
  const std::array expected{image(first), image(second)};
  const auto progress = [&](const SolverReport& state) {
    overwrite(lattice, own, views_of(state.iterations % 2 == 0 ? first : second));
    EXPECT_EQ(image(m), expected[state.iterations % 2]);
  };
  SpinorField<double> x(lattice);
  EXPECT_GT(solve(x, CloverDirac(first, quarks), b, {.tolerance = 0.01, .progress = progress}).iterations, 2);
}

TEST_F(Views, ThatDoNotFitAreRefused) {
  using Spinors = SpinorField<double>;
  const auto own = allocate_views<Spinors>("spinors", lattice);
  expect_refusal("this spinor field needs [2, ", [&] { field_over<Spinors>(lattice, own, {.batch = 2}); });
  expect_refusal("the odd sites has the extents", [&] { field_over<Spinors>(lattice, {own.even, {}}); });
  expect_refusal("share memory", [&] { field_over<Spinors>(lattice, {own.even, own.even}); });
  const FieldView<double> shifted(own.odd.data() + 1, own.odd.layout());
  expect_refusal("multiple of 16 bytes", [&] { field_over<Spinors>(lattice, {own.even, shifted}); });

  Spinors out = field_over<Spinors>(lattice, own);
  const CloverDirac m(first, quarks);
  expect_refusal("shares storage", [&] { m.apply(out, field_over<Spinors>(lattice, own)); });
  expect_refusal("no instance of Kokkos::DefaultExecutionSpace", [&] {
    Lattice(runtime.world(), {.extents = {4, 6, 4, 8}, .execution_space = 1});
  });
  const Kokkos::View<Kokkos::complex<double>***> sites_last("spinors", 5, 3, lattice.local_volume());
  expect_refusal("first indices must run over the sites", [&] { import_view(out, sites_last); });
}

TEST_F(Views, OfAnyLayoutAndSpaceGoInAndOut) {
  const Coordinates& n = lattice.local_extents();
  const auto sites = static_cast<std::size_t>(lattice.local_volume());
  const Values links = first.download();

  const Kokkos::View<Kokkos::complex<double>**** [4][3][3], Kokkos::LayoutLeft, Kokkos::HostSpace> left(
      "left", n[3], n[2], n[1], n[0]);
  export_view(left, first);
  EXPECT_EQ(left(1, 0, 2, 1, 3, 0, 2).imag(), links[36 * (1 + n[0] * (2 + n[1] * n[2])) + 29].imag());
  import_view(second, left);
  EXPECT_EQ(second.download(), links);

  const Kokkos::View<double***, Kokkos::LayoutRight> wide("wide", sites, 24, 2);
  const auto strided = Kokkos::subview(wide, Kokkos::ALL, Kokkos::ALL, 1);
  export_view(strided, b);
  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), wide);
  EXPECT_EQ(host(5, 7, 1), b.download()[12 * 5 + 3].imag());
  EXPECT_EQ(host(5, 7, 0), 0);
  SpinorField<double> back(lattice);
  import_view(back, strided);
  EXPECT_EQ(back.download(), b.download());

  const Kokkos::View<float*, Kokkos::LayoutRight> flat("flat", 24 * sites);
  export_view(flat, b, milc_layout(lattice));
  import_view(back, Kokkos::View<const float*, Kokkos::LayoutRight>(flat), milc_layout(lattice));
  axpby(back, -1, b, 1);
  EXPECT_LT(norm2(back), 1e-14 * norm2(b));
}

#ifdef KOKKOS_ENABLE_CUDA
/// Keeps the instance busy until the host sets the flag, or for about ten seconds. Then it sets the second number.
void block(const Space& instance, volatile int* flags) {
  Kokkos::parallel_for(
      Kokkos::RangePolicy<Space>(instance, 0, 1), KOKKOS_LAMBDA(int) {
        for (int k = 0; k < 5'000'000 && flags[0] == 0; ++k) {
        }
        flags[1] = 1;
      });
}

TEST(Instances, OrderTheWorkOfALatticeAndHoldUpNoOther) {
  const Runtime runtime;
  const auto instances = Kokkos::Experimental::partition_space(Space(), 1, 1);
  const auto on = [&](int k) {
    return Lattice(Communicator(MPI_COMM_SELF), {.extents = {8, 8, 8, 8}, .execution_space = instances[k]});
  };
  const Lattice held = on(0);
  const Lattice free = on(1);
  GaugeField<double> u(free, {.radius = {{1, 1, 1, 1}}});  // its faces take the other queues
  draw_links(u, {.width = 0.3});
  const CloverDirac m(u, {.kappa = 0.11, .csw = 1.3, .even_odd = EvenOdd::symmetric});
  SpinorField<double> b(free);
  SpinorField<double> x(free);
  SpinorField<double> late(held);
  draw_gaussian(b, 1);
  const int iterations = solve_dirac(x, m, b).iterations;  // allocating, and loading a kernel, wait for the whole GPU

  const Kokkos::View<int[2], Kokkos::SharedHostPinnedSpace> flags("flags");
  const Kokkos::View<double, Kokkos::SharedHostPinnedSpace> seen("seen");
  const auto first_real = Kokkos::subview(views_of(late).even, 0, 0, 0, 0, 0);
  block(instances[0], flags.data());
  draw_gaussian(late, 1);
  EXPECT_EQ(solve_dirac(x, m, b).iterations, iterations);
  Kokkos::deep_copy(instances[1], seen, first_real);
  instances[1].fence();
  EXPECT_EQ(flags(1), 0) << "the solve waited for the other instance";
  EXPECT_EQ(seen(), 0) << "the draw did not wait for its own instance";
  flags(0) = 1;
  EXPECT_EQ(late.download(), b.download());
}
#endif

}  // namespace
}  // namespace trefoil::test
