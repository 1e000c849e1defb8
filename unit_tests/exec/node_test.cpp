// What a rank finds out about its node.
#include <fstream>

#include "exec/cgroup.hpp"
#include "exec/gpus.hpp"
#include "lattice/exchange.hpp"
#include "support/support.hpp"

namespace trefoil::test {
namespace {

using namespace detail;

TEST(Node, MemoryIsSharedWithinEachLimitedGroup) {
  const TemporaryFile file;
  const std::filesystem::path root = file.path.string() + "_" + std::to_string(world().rank());
  const auto put = [&](const std::string& name, const std::string& text) {
    create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  };
  const auto share = [&](const std::vector<std::string>& others) {
    std::vector<std::string> all{memory_cgroup(root)};
    for (const std::string& other : others) all.push_back(root / "sys/fs/cgroup" / other);
    return share_of_memory(12000, memory_cgroup(root), all);
  };
  EXPECT_EQ(share({"a", "b"}), 4000);
  put("proc/self/cgroup", "0::/job/task_1\n");
  put("sys/fs/cgroup/job/task_1/memory.max", "max\n");
  put("sys/fs/cgroup/job/memory.max", "3000\n");
  EXPECT_EQ(share({"job/task_10", "job_2"}), 1500);
  put("sys/fs/cgroup/job/task_1/memory.max", "1000\n");
  EXPECT_EQ(share({"job/task_10"}), 1000);
  put("proc/self/cgroup", "0::/\n");  // as in a container
  put("sys/fs/cgroup/memory.max", "5000\n");
  EXPECT_EQ(share({}), 5000);
  put("proc/self/cgroup", "5:cpu,cpuacct:/other\n4:memory:/job\n0::/\n");
  put("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
  put("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "700\n");
  EXPECT_EQ(share({"memory/job"}), 350);
  remove_all(root);
}

TEST(Node, OnlyAGpuThatIsSharedBesideAnIdleOneIsWorthAWarning) {
  EXPECT_TRUE(is_shared_beside_idle({"a b", "a b"}));
  EXPECT_TRUE(is_shared_beside_idle({"a", "a", "b c"}));
  EXPECT_FALSE(is_shared_beside_idle({"a b c", "b c a"}));
  EXPECT_FALSE(is_shared_beside_idle({"a b", "b a", "a b"}));
  EXPECT_FALSE(is_shared_beside_idle({"", ""}));
}

TEST(Node, HalosGoDirectlyUnaskedOnlyIfMpiSaysThatItTakesThem) {
  EXPECT_EQ(choose_transport(Transport::automatic, true), Transport::direct);
  EXPECT_EQ(choose_transport(Transport::automatic, false), Transport::staged);
  EXPECT_EQ(choose_transport(Transport::automatic, {}), Transport::staged);
  EXPECT_EQ(choose_transport(Transport::staged, true), Transport::staged);
  EXPECT_EQ(choose_transport(Transport::direct, {}), Transport::direct);
  expect_error("takes no GPU memory", [] { choose_transport(Transport::direct, false); });

  const bool is_direct = !build_info().on_gpu || mpi_takes_memory_of(kernel_build.gpu) == true;
  EXPECT_EQ(Lattice(world(), {reference_extents, grid()}).transport(),
            is_direct ? Transport::direct : Transport::staged);
}

}  // namespace
}  // namespace trefoil::test
