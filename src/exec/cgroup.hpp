#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

namespace trefoil::detail {

/// The folder of this process's control group for memory, of version 1 or 2. It is empty if there is none.
std::filesystem::path memory_cgroup(const std::filesystem::path& root = "/");

/// What is left to a rank in the group `own` if the node's `bytes`, and the limit of each group around it, are shared
/// equally by the ranks in them. `all` has the groups of the node's ranks.
std::size_t share_of_memory(std::size_t bytes, const std::filesystem::path& own, const std::vector<std::string>& all);

}  // namespace trefoil::detail
