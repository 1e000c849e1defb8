#include "lattice/sweep.hpp"

#include "support/support.hpp"

namespace trefoil::test {
namespace {

using namespace detail;

/// The site number and part of each thread that has one.
template <int lanes>
std::vector<std::pair<int, int>> visits(const Sites& sites, int slab_sites, bool backwards) {
  const Sweep<lanes> sweep(sites, slab_sites, backwards);
  std::vector<std::pair<int, int>> order;
  for (std::int64_t thread = 0; thread < sweep.threads(); ++thread) {
    sweep.visit(thread, [&](const Site& x, int part) { order.emplace_back(x.number, part); });
  }
  return order;
}

/// The faces in x, with their list of sites where the host can read it.
FacePlan x_faces_on_host(const Lattice& lattice) {
  FacePlan plan = lattice.state().face_plan(1);
  const auto list = std::make_shared<std::vector<int>>(2 * plan.shell_count);
  lattice.state().device.copy(list->data(), plan.shell.get(), list->size() * sizeof(int), Route::to_host);
  lattice.state().device.fence();
  plan.shell = {list, list->data()};
  return plan;
}

TEST(Sweep, VisitsEachSiteAndPartOnceWhateverTheSlab) {
  for (Coordinates extents : {Coordinates{16, 12, 6, 4}, {6, 10, 14, 2}, {2, 2, 2, 2}}) {
    for (int mu = 0; mu < 4; ++mu) extents[mu] *= grid()[mu];
    const Lattice lattice = make_lattice(extents);
    std::vector<std::pair<int, int>> expected(3 * lattice.local_volume());
    for (int k = 0; k < static_cast<int>(expected.size()); ++k) expected[k] = {k / 3, k % 3};
    const Sites sites{lattice, Parity::both, 3};
    for (const int slab_sites : {1, 64, 200, 400, 32768}) {
      for (auto order : {visits<4>(sites, slab_sites, false), visits<32>(sites, slab_sites, false),
                         visits<32>(sites, slab_sites, true)}) {
        std::sort(order.begin(), order.end());
        EXPECT_EQ(order, expected) << to_text(extents) << " in slabs of " << slab_sites;
      }
    }
  }
}

TEST(Sweep, TwoRangesOfSlicesMakeUpTheBlockOrAFace) {
  const Lattice lattice = make_lattice({6 * grid()[0], 4 * grid()[1], 2 * grid()[2], 6 * grid()[3]});
  const int slice_sites = 6 * 4 * 2;
  const FacePlan faces = x_faces_on_host(lattice);
  for (const FacePlan* shell : {static_cast<const FacePlan*>(nullptr), &faces}) {
    for (const bool backwards : {false, true}) {
      Sites sites{lattice, Parity::both, 1, shell};
      auto whole = visits<32>(sites, 16, backwards);
      const auto [early, late] = sites.slices.split(2, backwards);
      EXPECT_EQ(early.first, backwards ? 4 : 0);
      for (const Slices slices : {early, late}) {
        sites.slices = slices;
        for (const auto& visit : visits<32>(sites, 16, backwards)) {
          EXPECT_EQ(std::clamp(visit.first / slice_sites, slices.first, slices.end - 1), visit.first / slice_sites);
          EXPECT_EQ(std::erase(whole, visit), 1);
        }
      }
      EXPECT_TRUE(whole.empty());
    }
  }
}

TEST(Sweep, SlabsAreSquareAndKeepTilesWhole) {
  const auto slab = [](const Coordinates& extents, int sites) {
    const SlabExtents chosen = choose_slab(RankGrid({extents}, 0, 1).geometry(), sites, 32);
    return std::pair(chosen.y, chosen.z);
  };
  EXPECT_EQ(slab({32, 32, 32, 32}, 32768), std::pair(32, 32));
  EXPECT_EQ(slab({32, 32, 32, 32}, 2048), std::pair(8, 8));
  EXPECT_EQ(slab({22, 26, 30, 34}, 2048), std::pair(26, 3));
}

TEST(Sweep, SlabsOfPacksLieInOnePiece) {
  const auto slab = [](const Coordinates& extents, int sites) {
    const SlabExtents chosen = choose_unbroken_slab(RankGrid({extents}, 0, 1).geometry(), sites);
    return std::pair(chosen.y, chosen.z);
  };
  EXPECT_EQ(slab({8, 8, 8, 8}, 1024), std::pair(8, 8));
  EXPECT_EQ(slab({12, 12, 12, 12}, 1024), std::pair(12, 6));
  EXPECT_EQ(slab({24, 24, 24, 24}, 128), std::pair(24, 2));
}

}  // namespace
}  // namespace trefoil::test
