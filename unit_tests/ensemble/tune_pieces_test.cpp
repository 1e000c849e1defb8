#include "ensemble/tune_pieces.hpp"

#include "support/support.hpp"

namespace trefoil::test {
namespace {

TEST(PieceTuner, AsksForMoreAccurateForcesAsTheErrorOfHOutgrowsItsBound) {
  constexpr std::int64_t small = std::int64_t{16} * 16 * 16 * 32;
  const auto share_of_bound = [](std::int64_t volume) {
    return static_cast<double>(volume) * detail::force_error_for(volume) /
           detail::allowed_irreversibility(volume).delta_h;
  };
  EXPECT_EQ(detail::force_error_for(256), detail::force_error_for(small));
  EXPECT_LT(share_of_bound(2 * small), share_of_bound(small));
  for (const int times : {16, 81, 1296}) EXPECT_LT(share_of_bound(times * small), share_of_bound(small) / 2);
}

}  // namespace
}  // namespace trefoil::test
