// A host program of 4 ranks that owns MPI and Kokkos, and has kernels of its own.
#include <gtest/gtest.h>

#include <set>
#include <trefoil/kernels.hpp>
#include <trefoil/trefoil.hpp>

namespace {

using namespace trefoil;

int world_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

template <class Work>
std::string error_of(const Work& work) {
  try {
    work();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

/// The squared norms of the solutions on plain and on smeared links, which are alive together.
std::array<double, 2> solve_both(MPI_Comm comm, bool quenched) {
  const Runtime runtime;
  const Lattice lattice(Communicator(comm), {quenched ? Coordinates{8, 8, 8, 16} : Coordinates{4, 6, 8, 12}});
  GaugeField<double> u(lattice);
  GaugeField<double> smeared(lattice);
  draw_links(u, {.width = 0.3});
  for (int sweep = 0; quenched && sweep < 10; ++sweep)
    heatbath_sweep(u, sweep, {.beta = 6, .seed = 1, .over_relaxations = 1});
  stout_smear(smeared, u, {0.1});
  const DiracParameters quarks{.kappa = 0.115, .csw = 1.3, .mu = 0.07, .even_odd = EvenOdd::symmetric};
  const std::array<CloverDirac<double>, 2> m{{{u, quarks}, {smeared, quarks}}};
  SpinorField<double> b(lattice);
  SpinorField<double> x(lattice);
  draw_gaussian(b, 2);
  EXPECT_NE(error_of([&] { solve_dirac(x, m[0], b, {.max_iterations = 2}); }), "");
  std::array<double, 2> norms{};
  for (int k = 0; k < 2; ++k) {
    solve_dirac(x, m[k], b, {.tolerance = 1e-11, .method = Method::bicgstab});
    norms[k] = norm2(x);
  }
  return norms;
}

TEST(Embedding, TwoGroupsOfRanksSolveAtOnceAndAgain) {
  const bool alone = world_rank() == 0;
  MPI_Comm group = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, alone ? 0 : 1, 0, &group);
  const std::array separate{solve_both(MPI_COMM_WORLD, false), solve_both(MPI_COMM_WORLD, true)};
  const std::array<double, 2> expected = separate[alone ? 1 : 0];
  EXPECT_GT(std::abs(expected[0] / expected[1] - 1), 1e-6);  // so mixing up the links would show
  for (int round = 0; round < 2; ++round) {
    const std::array<double, 2> norms = solve_both(group, alone);
    for (int k = 0; k < 2; ++k) EXPECT_NEAR(norms[k], expected[k], 1e-9 * expected[k]);
  }
  EXPECT_EQ(MPI_Comm_free(&group), MPI_SUCCESS);
  EXPECT_TRUE(Kokkos::is_initialized());
}

class Embedded : public testing::Test {
 protected:
  Embedded() { draw_links(u, {.width = 0.3}); }

  Lattice lattice{Communicator(MPI_COMM_WORLD), {{4, 4, 4, 4}, {{2, 1, 1, 2}}}};
  GaugeField<double> u{lattice};
};

struct Forward {
  KOKKOS_FUNCTION void operator()(const kernels::Site& x, const kernels::WritableSpinors& out, const kernels::Links& u,
                                  const kernels::Spinors& in) const {
    out.store(x, 0, transport(u(x, 3), in(x + x.step(3, 1))));
  }
};

struct Square {
  KOKKOS_FUNCTION void operator()(const kernels::Site& x, const kernels::WritableLinks& u) const {
    for (int mu = 0; mu < 4; ++mu) u.store(x, mu, u(x, mu) * u(x, mu));
  }
};

TEST_F(Embedded, KernelsReadNeighboursOnOtherRanks) {
  SpinorField<float> in(lattice, {Parity::odd, {{1, 0, 0, 1}}});
  SpinorField<double> wide(lattice, {Parity::odd});
  SpinorField<double> out(lattice, {Parity::even});
  SpinorField<double> expected(lattice, {Parity::even});
  for (const std::uint64_t seed : {1, 2}) {
    draw_gaussian(in, seed);
    copy(wide, in);
    kernels::for_each_site("shift", lattice, Parity::even, Forward{}, kernels::writes(out), kernels::reads(u),
                           kernels::reads(in, 1));
    covariant_shift(expected, u, wide, 3, Shift::forward, {});
    axpby(out, -1, expected, 1);
    EXPECT_LT(norm2(out), 1e-28 * norm2(expected));
  }
}

TEST(Embedding, ReadingAMemberLeavesTheHaloOfItsBatchStale) {
  const Lattice lattice(Communicator(MPI_COMM_SELF), {{2, 2, 2, 4}});
  const GaugeField<double> u(lattice);
  SpinorField<double> batch(lattice, {.radius = {{1, 1, 1, 1}}, .batch = 2});
  SpinorField<double> out(lattice);
  draw_gaussian(batch, 1);
  const auto shifted = [&](const SpinorField<double>& in) {
    kernels::for_each_site("shift", lattice, Parity::both, Forward{}, kernels::writes(out), kernels::reads(u),
                           kernels::reads(in, 1));
    return out.download();
  };
  const auto expected = shifted(batch.member(0));
  EXPECT_EQ(shifted(batch), expected);
}

TEST_F(Embedded, OperatorsFollowLinksThatAKernelWrote) {
  const DiracParameters quarks{.kappa = 0.12, .csw = 1.3};
  const CloverDirac old(u, quarks);
  const double before = old.log_det_action(Parity::both);
  kernels::for_each_site("square", lattice, Parity::both, Square{}, kernels::writes(u));
  GaugeField<double> fresh(lattice);
  fresh.upload(u.download());
  EXPECT_NE(old.log_det_action(Parity::both), before);
  EXPECT_EQ(old.log_det_action(Parity::both), CloverDirac(fresh, quarks).log_det_action(Parity::both));
}

TEST_F(Embedded, RefusesLaunchesThatCannotBeRight) {
  SpinorField<double> psi(lattice, {.radius = {{1, 0, 0, 1}}});
  SpinorField<double> even(lattice, {Parity::even});
  const auto shift = [&](auto& out, const auto& in, int reach) {
    return error_of([&] {
      kernels::for_each_site("shift", lattice, Parity::odd, Forward{}, kernels::writes(out), kernels::reads(u),
                             kernels::reads(in, reach));
    });
  };
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "is written, and read at other sites", shift(psi, psi, 1));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "needs a halo radius of 1", shift(psi, even, 1));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "wrong parity", shift(even, psi, 1));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "the reach 3", shift(psi, even, 3));
  GaugeField<double> compressed(lattice, {LinkFormat::reals12});
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "18 reals only", error_of([&] {
                        kernels::for_each_site("square", lattice, Parity::both, Square{}, kernels::writes(compressed));
                      }));
}

std::set<std::string> labels;
int depth = 0;

TEST_F(Embedded, AProfilerSeesEveryKernelAndPhaseByName) {
  namespace tools = Kokkos::Tools::Experimental;
  const auto launched = [](const char* name, std::uint32_t, std::uint64_t*) { labels.insert(name); };
  tools::set_begin_parallel_for_callback(launched);
  tools::set_begin_parallel_reduce_callback(launched);
  tools::set_push_region_callback([](const char* name) {
    labels.insert(name);
    ++depth;
  });
  tools::set_pop_region_callback([] { --depth; });
  const CloverDirac m(u, {.kappa = 0.12, .csw = 1.3});
  SpinorField<double> phi(lattice);
  MomentumField<double> p(lattice);
  draw_gaussian(phi, 1);
  two_flavour_force(p, m, phi);
  EXPECT_NE(error_of([&] { two_flavour_force(p, m, phi, {.solver = {.max_iterations = 1}}); }), "");
  tools::pause_tools();

  EXPECT_EQ(depth, 0);
  for (const std::string& label : labels)
    EXPECT_TRUE(label.starts_with("trefoil::") || label.starts_with("Kokkos::")) << label;
  for (const char* name : {"solver::solve", "force::update_momentum", "halo::exchange", "dirac::hop"}) {
    EXPECT_TRUE(labels.contains(std::string("trefoil::") + name)) << name;
  }
}

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  MPI_Init(&argc, &argv);
  Kokkos::initialize(argc, argv);
  const int status = RUN_ALL_TESTS();
  Kokkos::finalize();
  MPI_Finalize();
  return status;
}
