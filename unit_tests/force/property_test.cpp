// How fields are stored and shared out changes no result: seeded random cases against one plain rank in double.
#include <algorithm>
#include <random>

#include "lattice/state.hpp"
#include "support/support.hpp"

namespace trefoil::test {
namespace {

/// The same on all ranks.
class Case {
 public:
  explicit Case(int seed) : random_(seed) {
    Coordinates ranks{1, 1, 1, 1};
    for (int left = world().size(), factor = 2; left > 1; ++factor) {
      for (; left % factor == 0; left /= factor) ranks[below(4)] *= factor;
    }
    Coordinates radius{};
    for (int mu = 0; mu < 4; ++mu) {
      const int local = 2 * (1 + below(mu == 0 ? 5 : 3));
      lattice.extents[mu] = local * ranks[mu];
      radius[mu] = std::clamp(below(4), ranks[mu] > 1 ? 1 : 0, local);
      quarks.theta[mu] = below(2) == 0 ? 0 : between(-1, 1);
    }
    lattice.ranks = ranks;
    lattice.transport = Transport::staged;
    links = {static_cast<LinkFormat>(below(3)), radius};
    quarks.kappa = between(0.08, 0.13);
    quarks.csw = below(3) == 0 ? 0 : between(0.5, 1.8);
    quarks.mu = below(2) == 0 ? 0 : between(-0.2, 0.2);
    quarks.even_odd = static_cast<EvenOdd>(below(3));
    quarks.parity = static_cast<Parity>(below(2));
    quarks.inverse = static_cast<CloverInverse>(below(2));
    batch = 1 + below(4);
  }

  LatticeOptions lattice;
  GaugeOptions links;
  DiracParameters quarks;
  int batch = 1;

 private:
  int below(int count) { return static_cast<int>(random_() % count); }
  double between(double low, double high) { return low + (high - low) * below(1000) / 1000; }

  std::mt19937 random_;
};

/// M x, M^dagger x, and the force from x.
template <class Stored>
std::vector<Global> results(const Lattice& lattice, const GaugeOptions& links, const DiracParameters& quarks,
                            int batch) {
  GaugeField<double> drawn(lattice);
  draw_links(drawn, {.width = 0.4});
  GaugeField<Stored> u(lattice, links);
  copy(u, drawn);
  const CloverDirac m(u, quarks);
  SpinorField<Stored> x(lattice, {.parity = m.domain(), .batch = batch});
  draw_gaussian(x, 2);
  auto y = x;
  std::vector<Global> all;
  for (const Adjoint adjoint : {Adjoint::no, Adjoint::yes}) {
    m.apply(y, x, adjoint);
    all.push_back(gather(y));
  }
  if constexpr (FieldReal<Stored>) {
    MomentumField<Stored> force(lattice);
    two_flavour_force_from_solution(force, m, x);
    all.push_back(gather(force));
  }
  return all;
}

template <class Stored>
void expect_layouts_agree(int first_seed, double tolerance) {
  for (int seed = first_seed; seed < first_seed + 8; ++seed) {
    Case c(seed);
    const Lattice lattice(world(), c.lattice);
    lattice.state().device.enable_poison();
    if (seed % 2 == 0) lattice.state().large_hop = 0;
    lattice.state().overlaps_faces = seed % 3 != 0;
    const std::vector<Global> found = results<Stored>(lattice, c.links, c.quarks, c.batch);
    c.quarks.inverse = CloverInverse::on_the_fly;
    const Lattice plain(Communicator(MPI_COMM_SELF), {c.lattice.extents});
    const std::vector<Global> expected = results<double>(plain, {}, c.quarks, c.batch);
    for (std::size_t k = 0; k < found.size(); ++k) {
      EXPECT_LT(distance(found[k], expected[k]), tolerance) << "seed " << seed << ", result " << k;
    }
  }
}

TEST(AnyLayout, GivesThePlainResultsInDouble) { expect_layouts_agree<double>(100, 1e-13); }
TEST(AnyLayout, GivesThePlainResultsInSingle) { expect_layouts_agree<float>(200, 1e-5); }
TEST(AnyLayout, GivesThePlainResultsIn16Bits) { expect_layouts_agree<Fixed16>(300, 3e-4); }

}  // namespace
}  // namespace trefoil::test
