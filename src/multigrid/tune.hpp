#pragma once
#include <map>
#include <string>
namespace trefoil::detail {
inline std::map<std::string, double> knobs;
inline double counters[4];
inline double knob(const char* name, double value) {
  const auto at = knobs.find(name);
  return at == knobs.end() ? value : at->second;
}
inline void count(int which, int k) { counters[2 * which] += 1, counters[2 * which + 1] += k; }
}  // namespace trefoil::detail
