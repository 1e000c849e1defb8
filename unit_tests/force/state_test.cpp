// What the force does to its output, what it keeps between calls, and what it must not keep.
#include <algorithm>

#include "support/forces.hpp"

namespace trefoil::test {
namespace {

class Force : public testing::Test {
 protected:
  Lattice lattice = small_lattice();
  GaugeField<double> u = noise_links(lattice);
  CloverDirac<double> m{u, with_scheme(twisted_quarks, EvenOdd::symmetric)};
  SpinorField<double> phi = noise_spinor(lattice, Parity::even);
  MomentumField<double> p{lattice};

  [[nodiscard]] Global force_of(const CloverDirac<double>& dirac) const {
    MomentumField<double> force(lattice);
    two_flavour_force(force, dirac, phi);
    return gather(force);
  }
};

TEST_F(Force, AddsToAnUploadedMomentumOrOverwritesIt) {
  const Global force = force_of(m);
  Global momentum = noise(7, force.size());
  for (std::int64_t i = 0; i < 4 * lattice.volume(); ++i) {
    set_matrix(momentum, i, to_matrix(su3_part(matrix_at(momentum, i))));
  }
  scatter(p, momentum);
  two_flavour_force(p, m, phi, {.coefficient = -0.25});
  for (std::size_t k = 0; k < force.size(); ++k) momentum[k] -= 0.25 * force[k];
  EXPECT_LT(distance(gather(p), momentum), 1e-14);
  two_flavour_force(p, m, phi, {.update = Update::overwrite});
  EXPECT_TRUE(gather(p) == force);
}

TEST_F(Force, TakesTheCallersSolutions) {
  auto x = phi;
  solve_normal(x, m, phi);
  two_flavour_force_from_solution(p, m, x);
  EXPECT_TRUE(gather(p) == force_of(m));

  DiracParameters heavier = m.parameters();
  heavier.mu = 0.4;
  const CloverDirac heavy(u, heavier);
  auto source = phi;
  heavy.apply(source, phi, Adjoint::yes);
  solve_normal(x, m, source);
  ratio_force_from_solution(p, m, heavy, phi, x, {.update = Update::overwrite});
  MomentumField<double> expected(lattice);
  ratio_force(expected, m, heavy, phi);
  EXPECT_EQ(distance(p, expected), 0);
}

TEST_F(Force, FollowsEveryChangeOfLinksAndParameters) {
  DiracParameters quarks = m.parameters();
  quarks.inverse = CloverInverse::stored;
  m.set_parameters(quarks);
  draw_gaussian(p, 1);
  const std::vector<std::function<void()>> changes{
      [&] {
        Global links = gather(u);
        set_matrix(links, 4 * lattice.volume() - 1, matrix_at(links, 0));
        scatter(u, links);
      },
      [&] { update_links(u, 0.1, p); }, [&] { u = noise_links(lattice); },
      [&] { draw_links(u, {.width = 0.3, .seed = 2}); },
      [&] {
        m.set_parameters({0.11, 0.9, -0.2, {1, 0.2, 0.4, 0}, EvenOdd::asymmetric});
      }};
  Global before = force_of(m);
  for (const auto& change : changes) {
    change();
    const Global after = force_of(m);
    EXPECT_GT(distance(after, before), 1e-3);
    EXPECT_TRUE(after == force_of(CloverDirac(GaugeField<double>(u), m.parameters())));
    before = after;
  }
}

TEST_F(Force, ABatchIsThatManyPseudofermions) {
  SpinorField<double> x(lattice, {.parity = Parity::even, .batch = 3});
  draw_gaussian(x, 1);
  two_flavour_force_from_solution(p, m, x);
  MomentumField<double> expected(lattice);
  for (int i = 0; i < 3; ++i) two_flavour_force_from_solution(expected, m, x.member(i));
  add_log_det_force(expected, -2, m, Parity::both);
  EXPECT_LT(distance(p, expected), 1e-14);
}

TEST_F(Force, SwappingLinksAwayFromTheirOperatorIsRefused) {
  auto backup = u;
  expect_error("std::swap", [&] { std::swap(backup, u); });
}

TEST_F(Force, FailsWithoutTouchingTheMomentum) {
  draw_gaussian(p, 1);
  const Global before = gather(p);
  const auto other_quarks = [&](const DiracParameters& quarks) { ratio_force(p, m, CloverDirac(u, quarks), phi); };
  expect_error("did not converge", [&] {
    two_flavour_force(p, m, phi, {1, Update::overwrite, {.max_iterations = 3}});
  });
  expect_error("the coefficient is nan", [&] { two_flavour_force(p, m, phi, {.coefficient = NAN}); });
  expect_error("phi has the wrong parity", [&] { two_flavour_force(p, m, noise_spinor(lattice)); });
  expect_error("different lattices", [&] { two_flavour_force(p, m, noise_spinor(small_lattice(), Parity::even)); });
  expect_error("different gauge fields",
               [&] { ratio_force(p, m, CloverDirac(noise_links(lattice), m.parameters()), phi); });
  expect_error("differ in theta", [&] { other_quarks(with_scheme({0.1}, EvenOdd::symmetric)); });
  expect_error("the heavy one on all sites", [&] { other_quarks(twisted_quarks); });
  EXPECT_TRUE(gather(p) == before);
}

template <class Stored>
Global hopped(const Lattice& lattice) {
  SpinorField<Stored> out(lattice);
  CloverDirac(noise_links<Stored>(lattice), twisted_quarks).hop(out, noise_spinor<Stored>(lattice));
  return gather(out);
}

using Job = std::pair<std::string, std::function<Global(const Lattice&)>>;

/// They reuse one another's halo buffers and scratch, for other shapes, depths and precisions.
std::vector<Job> jobs() {
  return {{"hop", hopped<double>},
          {"shift",
           [](const Lattice& lattice) {
             SpinorField<double> out(lattice);
             covariant_shift(out, noise_links(lattice), noise_spinor(lattice), 1, Shift::backward);
             return gather(out);
           }},
          {"laplacian",
           [](const Lattice& lattice) {
             SpinorField<double> out(lattice);
             laplacian(out, noise_links(lattice), noise_spinor(lattice), Directions::all);
             return gather(out);
           }},
          {"single_hop", hopped<float>},
          {"16bit_hop", hopped<Fixed16>},
          {"plaquette",
           [](const Lattice& lattice) {
             return Global{plaquette(noise_links(lattice, {.radius = {{2, 2, 2, 2}}}))};
           }},
          {"rectangle_force",
           [](const Lattice& lattice) {
             return gather(force_of({gauge_term(noise_links(lattice), 2, iwasaki_c1)}, lattice));
           }},
          {"clover_force", [](const Lattice& lattice) {
             MomentumField<double> force(lattice);
             two_flavour_force(force, CloverDirac(noise_links(lattice), twisted_quarks), noise_spinor(lattice));
             return gather(force);
           }}};
}

void forwards_and_backwards(const std::function<void(const Job&)>& run) {
  const std::vector<Job> all = jobs();
  std::for_each(all.begin(), all.end(), run);
  std::for_each(all.rbegin(), all.rend(), run);
}

TEST(ForceState, ResultsDoNotDependOnWhatRanBefore) {
  const Lattice used = small_lattice();
  forwards_and_backwards(
      [&](const Job& job) { EXPECT_TRUE(job.second(used) == job.second(small_lattice())) << job.first; });
}

/// CTest gives each of these a process of its own.
class FreshProcess : public testing::TestWithParam<Job> {};

TEST_P(FreshProcess, ComputesTheBitsThatItDoesAmongAllOtherJobs) {
  if (testing::UnitTest::GetInstance()->test_to_run_count() > 1) GTEST_SKIP() << "needs a process of its own";
  const Global first = GetParam().second(make_lattice());
  const Lattice used = make_lattice();
  forwards_and_backwards([&](const Job& job) {
    const Global result = job.second(used);
    EXPECT_TRUE(job.first != GetParam().first || result == first);
  });
}

INSTANTIATE_TEST_SUITE_P(, FreshProcess, testing::ValuesIn(jobs()), [](const auto& job) { return job.param.first; });

TEST(ForceState, ASolveWithPhasesLeavesTheLinksAndTheirLoopsInEitherFormat) {
  const Lattice lattice = make_lattice();
  for (const LinkFormat format : {LinkFormat::reals18, LinkFormat::reals12}) {
    const auto u = noise_links(lattice, {format});
    const auto bits = [&] { return std::tuple(gather(u), plaquette(u), polyakov_loop(u, 0), polyakov_loop(u, 3)); };
    const auto before = bits();
    const CloverDirac m(u, with_scheme(twisted_quarks, EvenOdd::symmetric));
    auto x = noise_spinor(lattice);
    solve_dirac(x, m, x, {.tolerance = 1e-2});
    EXPECT_TRUE(bits() == before);
    for (const auto& [name, parity] : {std::pair{"even", Parity::even}, {"odd", Parity::odd}}) {
      MomentumField<double> force(lattice);
      add_log_det_force(force, 1, m, parity);
      expect_reference(std::string("twisted+theta/log_det/") + name, m.log_det_action(parity), force);
    }
  }
}

TEST(ForceState, AllocatesOnlyInItsFirstCall) {
  const Lattice lattice = make_lattice();
  auto u = noise_links(lattice);
  const auto psi = noise_spinor(lattice);
  MomentumField<double> p(lattice);
  for (const auto& [scheme, parameters] : in_all_schemes(twisted_quarks)) {
    const CloverDirac m(u, parameters);
    lattice.release_scratch();
    lattice.reset_peak_memory();
    const MemoryUse start = lattice.memory_use();
    two_flavour_force_from_solution(p, m, psi.part(m.domain()), {.coefficient = 1e-3});
    ratio_force_from_solution(p, m, m, psi.part(m.domain()), psi.part(m.domain()), {.coefficient = 1e-3});
    if (world().size() == 1) {  // 1 GB at 32^4
      EXPECT_LE(static_cast<double>(lattice.memory_use().peak_bytes - start.bytes),
                1e9 / (1 << 20) * static_cast<double>(lattice.volume()))
          << scheme;
    }
    const ForceOptions options{.coefficient = 1e-3, .solver = {.tolerance = 1e-2}};
    two_flavour_force(p, m, psi.part(m.domain()), options);
    const std::size_t allocations = lattice.memory_use().allocations;
    update_links(u, 0.01, p);
    two_flavour_force(p, m, psi.part(m.domain()), options);
    EXPECT_EQ(lattice.memory_use().allocations, allocations) << scheme;
  }
}

}  // namespace
}  // namespace trefoil::test
