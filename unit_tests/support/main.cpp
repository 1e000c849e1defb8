// unit_tests [X,Y,Z,T] [GoogleTest's flags]: runs every test on that rank grid, or on the default grid for 4,6,8,12.
#include <cstdio>

#include "support/support.hpp"

namespace trefoil::test {
namespace {

const Communicator* all_ranks = nullptr;
Coordinates rank_grid{};

/// What ranks other than the first print.
class FailuresOnly : public testing::EmptyTestEventListener {
  void OnTestPartResult(const testing::TestPartResult& result) override {
    if (!result.failed()) return;
    std::printf("rank %d: %s:%d: %s\n", world().rank(), result.file_name() != nullptr ? result.file_name() : "",
                result.line_number(), result.message());
  }
};

}  // namespace

const Communicator& world() { return *all_ranks; }
const Coordinates& grid() { return rank_grid; }

}  // namespace trefoil::test

int main(int argc, char** argv) try {
  using namespace trefoil::test;
  testing::InitGoogleTest(&argc, argv);
  const trefoil::Runtime runtime(argc, argv);
  all_ranks = &runtime.world();
  if (argc > 1) {
    std::istringstream text(argv[1]);
    char comma = 0;
    text >> rank_grid[0] >> comma >> rank_grid[1] >> comma >> rank_grid[2] >> comma >> rank_grid[3];
    small_lattice();  // refuses a grid that does not fit the ranks
  } else {
    rank_grid = trefoil::Lattice(world(), {reference_extents}).ranks();
  }
  if (world().rank() != 0) {
    testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
    delete listeners.Release(listeners.default_result_printer());
    listeners.Append(new FailuresOnly);
  }
  return RUN_ALL_TESTS();
} catch (const std::exception& error) {
  std::fprintf(stderr, "unit_tests: %s\n", error.what());
  return 1;
}
