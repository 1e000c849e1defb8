#include "exec/cgroup.hpp"

#include <algorithm>
#include <fstream>

namespace trefoil::detail {

std::filesystem::path memory_cgroup(const std::filesystem::path& root) {
  std::filesystem::path found;
  std::ifstream list(root / "proc/self/cgroup");
  for (std::string number, controllers, group;
       getline(list, number, ':') && getline(list, controllers, ':') && getline(list, group);) {
    const std::filesystem::path below = std::filesystem::path(group).relative_path();
    if (("," + controllers + ",").find(",memory,") != std::string::npos)
      return root / "sys/fs/cgroup" / controllers / below;
    if (controllers.empty()) found = root / "sys/fs/cgroup" / below;
  }
  return found;
}

std::size_t share_of_memory(std::size_t bytes, const std::filesystem::path& own, const std::vector<std::string>& all) {
  std::size_t share = bytes / all.size();
  for (std::filesystem::path group = own; group.has_relative_path(); group = group.parent_path()) {
    const std::string prefix = group / "";
    const auto is_inside = [&](const std::string& other) { return (other + '/').starts_with(prefix); };
    for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
      std::size_t limit = 0;  // a group without one says "max"
      if (std::ifstream(group / name) >> limit) share = std::min(share, limit / std::ranges::count_if(all, is_inside));
    }
  }
  return share;
}

}  // namespace trefoil::detail
