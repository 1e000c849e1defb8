#include "multigrid/replica.hpp"

#include "field/host_copy.hpp"
#include "field/vectors.hpp"
#include "support/coarse.hpp"

namespace trefoil::test {
namespace {

using namespace detail;

// Random vectors depend on the global site alone, so a rank can draw all of them for itself.
TEST(Replica, HoldsEverySiteInItsPlaceAndGivesItsOwnBack) {
  const CoarseLattice lattice = coarse_lattice({3, 1, 2, 1});
  const Replica replica(*lattice.blocking().coarse);
  const Shape shape = vector_shape(5, 3, Precision::f32);
  Field spread = make_matrices(lattice.blocking().coarse, shape, Lifetime::own);
  Field back = make_matrices(spread.data().grid, shape, Lifetime::own);
  Field whole = make_matrices(replica.grid(), shape, Lifetime::own);
  draw_vectors(spread, 1);
  draw_vectors(whole, 1);
  replica.take_own(back, whole);
  EXPECT_EQ(back.download(), spread.download());

  const Global expected = whole.download();
  set_zero(whole);
  set_bytes(whole, replica.gather(spread));
  EXPECT_EQ(whole.download(), expected);
  EXPECT_EQ(Replica::pays(grid_of(spread), operator_shape(1, 1, Precision::f32)), world().size() > 1);
  EXPECT_FALSE(Replica::pays(grid_of(spread), operator_shape(128, 100, Precision::f32)));
}

}  // namespace
}  // namespace trefoil::test
