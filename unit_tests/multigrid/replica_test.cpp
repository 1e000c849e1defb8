#include "multigrid/replica.hpp"

#include "multigrid/support.hpp"
#include "multigrid/vectors.hpp"

namespace trefoil::test {
namespace {

using namespace detail;

// Random vectors depend on the global site alone, so a rank can draw all of them for itself.
TEST(Replica, HoldsEverySiteInItsPlaceAndGivesItsOwnBack) {
  const CoarseLattice lattice = coarse_lattice({3, 1, 2, 1});
  const Replica replica(*lattice.blocking().coarse);
  const MatrixShape shape = vector_shape(5, 3, Precision::f32);
  const Matrices spread(lattice.blocking().coarse, shape, "spread", Lifetime::own);
  const Matrices back(spread.grid, shape, "back", Lifetime::own);
  const Matrices whole(replica.grid(), shape, "whole", Lifetime::own);
  draw_vectors(spread, 1);
  draw_vectors(whole, 1);
  replica.take_own(back, whole);
  EXPECT_EQ(download(back), download(spread));

  const Global expected = download(whole);
  set_zero(whole);
  set_bytes(whole, replica.gather(spread));
  EXPECT_EQ(download(whole), expected);
  EXPECT_EQ(Replica::pays(*spread.grid, operator_shape(1, 1, Precision::f32)), world().size() > 1);
  EXPECT_FALSE(Replica::pays(*spread.grid, operator_shape(128, 100, Precision::f32)));
}

}  // namespace
}  // namespace trefoil::test
