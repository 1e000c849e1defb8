// The GPU's own time stamps, from CUPTI's activity API, which leaves the queues running side by side.
#include "timeline.hpp"

#include "trefoil/core/error.hpp"

#ifdef TREFOIL_TIMELINE
#include <cupti.h>
#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iomanip>
#include <memory>
#include <regex>
#include <vector>

namespace trefoil::perf {
namespace {

struct Activity {
  std::uint64_t from, to;  // nanoseconds
  std::uint32_t stream;
  std::uint64_t size;  // threads of a kernel, or bytes of a copy or fill
  std::string name;
};

std::vector<Activity> activities;  // CUPTI's callbacks take no context

void check(CUptiResult result) {
  if (result == CUPTI_SUCCESS) return;
  const char* text = "";
  cuptiGetResultString(result, &text);
  throw Error(std::string("--timeline: ") + text);
}

std::string functor_name(const char* symbol) {
  static const std::regex scopes(R"((\w+|\(anonymous namespace\))::)");
  const std::unique_ptr<char, void (*)(void*)> name(abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr), std::free);
  return std::regex_replace(name ? name.get() : symbol, scopes, "");
}

void lend_buffer(std::uint8_t** buffer, std::size_t* bytes, std::size_t* max_records) {
  *bytes = std::size_t{1} << 24;
  *buffer = new std::uint8_t[*bytes]();
  *max_records = 0;
}

void read_buffer(CUcontext, std::uint32_t, std::uint8_t* buffer, std::size_t, std::size_t bytes) {
  for (CUpti_Activity* record = nullptr; cuptiActivityGetNextRecord(buffer, bytes, &record) == CUPTI_SUCCESS;) {
    if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
      const auto& copy = *reinterpret_cast<const CUpti_ActivityMemcpy6*>(record);
      activities.push_back({copy.start, copy.end, copy.streamId, copy.bytes, "copy"});
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET) {
      const auto& fill = *reinterpret_cast<const CUpti_ActivityMemset4*>(record);
      activities.push_back({fill.start, fill.end, fill.streamId, fill.bytes, "fill"});
    } else if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
      const auto& k = *reinterpret_cast<const CUpti_ActivityKernel10*>(record);
      const std::uint64_t threads = std::uint64_t{1} * k.gridX * k.gridY * k.gridZ * k.blockX * k.blockY * k.blockZ;
      activities.push_back({k.start, k.end, k.streamId, threads, functor_name(k.name)});
    }
  }
  delete[] buffer;
}

}  // namespace

void write_timeline(const std::string& path, const std::function<void()>& work) {
  constexpr CUpti_ActivityKind kinds[] = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                                          CUPTI_ACTIVITY_KIND_MEMSET};
  check(cuptiActivityRegisterCallbacks(lend_buffer, read_buffer));
  for (const auto kind : kinds) check(cuptiActivityEnable(kind));
  work();  // pays for setting up the tracing
  std::uint64_t begin = 0;
  check(cuptiGetTimestamp(&begin));
  work();
  check(cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED));
  for (const auto kind : kinds) check(cuptiActivityDisable(kind));

  std::erase_if(activities, [&](const Activity& a) { return a.from < begin; });
  std::ranges::sort(activities, {}, &Activity::from);
  std::ofstream out(path);
  out << "stream,from_us,to_us,threads_or_bytes,name\n" << std::fixed << std::setprecision(1);
  for (const Activity& a : activities) {
    const auto since = [](std::uint64_t time) { return static_cast<double>(time - activities.front().from) / 1e3; };
    out << a.stream << ',' << since(a.from) << ',' << since(a.to) << ',' << a.size << ','
        << std::quoted(a.name, '"', '"') << '\n';
  }
  if (!out.flush()) throw Error("cannot write " + path);
}

}  // namespace trefoil::perf
#else
void trefoil::perf::write_timeline(const std::string&, const std::function<void()>&) {
  throw Error("--timeline needs a CUDA build with -DTREFOIL_TIMELINE=ON");
}
#endif
