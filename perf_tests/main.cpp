#include <benchmark/benchmark.h>

#include <cstdio>
#include <sstream>
#include <string_view>
#include <vector>

#include "harness.hpp"
#include "lattice/rank_grid.hpp"

namespace trefoil::perf {
namespace {

constexpr const char* usage =
    "perf_tests [--extents X,Y,Z,T] [--ranks X,Y,Z,T] [--radius X,Y,Z,T] [Google Benchmark's flags]\n"
    "  --extents  the whole lattice (default 32,32,32,32)\n"
    "  --ranks    ranks along each direction (default: the grid with the least surface)\n"
    "  --radius   halo radius of the links; above 0 it runs the halo path even in an unsplit direction\n\n";

class Silent : public benchmark::BenchmarkReporter {
  bool ReportContext(const Context&) override { return true; }
  void ReportRuns(const std::vector<Run>&) override {}
};

/// Removes `--name X,Y,Z,T` or `--name=X,Y,Z,T` from the arguments.
std::optional<Coordinates> take_flag(std::vector<char*>& arguments, const std::string& name) {
  for (auto at = arguments.begin(); at != arguments.end(); ++at) {
    const std::string argument = *at;
    const bool separate = argument == name && at + 1 != arguments.end();
    if (!separate && !argument.starts_with(name + '=')) continue;
    std::istringstream text(separate ? at[1] : argument.substr(name.size() + 1));
    Coordinates x{};
    std::string commas(3, ' ');
    text >> x[0] >> commas[0] >> x[1] >> commas[1] >> x[2] >> commas[2] >> x[3];
    if (!text || !text.eof() || commas != ",,,") throw Error(name + " takes four numbers X,Y,Z,T");
    arguments.erase(at, at + (separate ? 2 : 1));
    return x;
  }
  return {};
}

int run(const Communicator& comm, std::vector<char*> arguments) {
  const Coordinates extents = take_flag(arguments, "--extents").value_or(Coordinates{32, 32, 32, 32});
  const auto ranks = take_flag(arguments, "--ranks");
  const auto radius = take_flag(arguments, "--radius");
  const bool speak = comm.rank() == 0;
  std::erase_if(arguments, [&](std::string_view argument) {
    if (argument.starts_with("--benchmark_enable_random")) throw Error("all ranks must run the rows in one order");
    return !speak && argument.starts_with("--benchmark_out");
  });
  if (std::erase(arguments, std::string_view("--help")) > 0) return speak && std::fputs(usage, stdout) < 0 ? 1 : 0;
  auto count = static_cast<int>(arguments.size());
  benchmark::Initialize(&count, arguments.data());
  if (count > 1) throw Error("unknown flag " + std::string(arguments[1]) + " (see --help)");

  Setup setup{Lattice(comm, {extents, ranks}), radius};
  setup.copy_bytes_per_second = copy_bandwidth(setup.lattice);
  benchmark::AddCustomContext("backend", backend_name());
  benchmark::AddCustomContext("extents", detail::to_text(extents));
  benchmark::AddCustomContext("ranks", detail::to_text(setup.lattice.ranks()));
  benchmark::AddCustomContext("copy_GB/s", std::to_string(setup.copy_bytes_per_second / 1e9));
  const AddRow add = [&](const std::string& name, const std::function<void(const Row&)>& row) {
    // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the registry owns it
    benchmark::RegisterBenchmark(name.c_str(), [&setup, row](benchmark::State& state) { row(Row(setup, state)); })
        ->UseManualTime()
        ->Unit(benchmark::kMillisecond);
  };
  add_force_rows(add);
  add_operator_rows(add);
  Silent silent;
  return benchmark::RunSpecifiedBenchmarks(speak ? nullptr : &silent) > 0 ? 0 : 1;
}

}  // namespace
}  // namespace trefoil::perf

int main(int argc, char** argv) {
  const trefoil::Runtime runtime;
  try {
    return trefoil::perf::run(runtime.world(), {argv, argv + argc});
  } catch (const trefoil::Error& error) {
    if (runtime.world().rank() == 0) std::fprintf(stderr, "perf_tests: %s\n", error.what());
    return 1;
  }
}
