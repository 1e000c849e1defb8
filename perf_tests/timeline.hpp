#pragma once

#include <functional>
#include <string>

namespace trefoil::perf {

/// Calls `work`, which must wait for the GPU, and writes a line of CSV for each kernel, copy and fill
/// of a second call. It is an error in a build without TREFOIL_TIMELINE.
void write_timeline(const std::string& path, const std::function<void()>& work);

}  // namespace trefoil::perf
