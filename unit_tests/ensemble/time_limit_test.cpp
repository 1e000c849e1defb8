#include "ensemble/time_limit.hpp"

#include <gtest/gtest.h>

namespace trefoil::test {
namespace {

TEST(TimeLimit, LeavesRoomForTheLongestPieceOfWork) {
  detail::TimeLimit limit(3600, 100);
  for (const double now : {110, 710, 720, 1300, 1900, 2500, 2730}) EXPECT_FALSE(limit.is_up(now)) << now;
  EXPECT_TRUE(limit.is_up(2750));  // 900 seconds and a minute before the end
  EXPECT_TRUE(limit.was_up());
}

}  // namespace
}  // namespace trefoil::test
