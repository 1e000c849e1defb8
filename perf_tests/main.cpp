#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <sstream>
#include <string_view>
#include <vector>

#include "core/collective.hpp"
#include "harness.hpp"
#include "lattice/state.hpp"

namespace trefoil::perf {
namespace {

constexpr const char* usage =
    "perf_tests [flags] [Google Benchmark's flags]\n"
    "  --extents X,Y,Z,T  the whole lattice (default 32,32,32,32)\n"
    "  --ranks X,Y,Z,T    ranks along each direction (default: the grid with the least surface)\n"
    "  --radius X,Y,Z,T   halo radius of the links; above 0 it runs the halo path even in an unsplit direction\n"
    "  --one-of X,Y,Z,T   a lone rank pretends to be one of such a grid, each with the whole of --extents or --field\n"
    "  --network L,B,S    and waits as for a latency of L us, B GB/s and sums of S us (default: not at all)\n"
    "  --sweeps N         of the heatbath at beta 6.2 that makes the links (default 200 on a GPU, 2 on a CPU)\n"
    "  --kappa K          (default 0.1356 after 50 sweeps or more, else 0.12)\n"
    "  --mass-scan K,...  in place of the usual rows, CG, BiCGStab and multigrid at each of these kappas\n"
    "  --field FILE       in place of the usual rows, those of a production ensemble, on this gauge file\n"
    "  --timeline FILE    writes when each kernel and copy ran, for one more call of the last row, on one rank\n"
    "  --gpu-aware-mpi    hands device memory to MPI, even if that cannot say whether it takes it\n"
    "  --staged           passes halos through the host, even if MPI takes device memory\n";

class Silent : public benchmark::BenchmarkReporter {
  bool ReportContext(const Context&) override { return true; }
  void ReportRuns(const std::vector<Run>&) override {}
};

std::istream& operator>>(std::istream& in, Coordinates& x) {
  in >> x[0];
  for (int mu = 1; mu < 4; ++mu) {
    if (in.get() != ',') in.setstate(std::ios::failbit);
    in >> x[mu];
  }
  return in;
}

std::istream& operator>>(std::istream& in, std::vector<double>& numbers) {
  while (in >> numbers.emplace_back() && !in.eof()) {
    if (in.get() != ',') in.setstate(std::ios::failbit);
  }
  return in;
}

/// Removes `--name VALUE` or `--name=VALUE` from the arguments.
std::optional<std::string> take_text(std::vector<char*>& arguments, const std::string& name) {
  for (auto at = arguments.begin(); at != arguments.end(); ++at) {
    const std::string argument = *at;
    const bool separate = argument == name && at + 1 != arguments.end();
    if (!separate && !argument.starts_with(name + '=')) continue;
    std::string value = separate ? at[1] : argument.substr(name.size() + 1);
    arguments.erase(at, at + (separate ? 2 : 1));
    return value;
  }
  return {};
}

template <class T = Coordinates>
std::optional<T> take_flag(std::vector<char*>& arguments, const std::string& name) {
  const std::optional<std::string> value = take_text(arguments, name);
  if (!value) return {};
  std::istringstream text(*value);
  T x{};
  if (!(text >> x) || !text.eof()) throw Error(name + " cannot be " + *value + " (see --help)");
  return x;
}

int run(const Communicator& comm, std::vector<char*> arguments) {
  const auto field = take_text(arguments, "--field");
  const auto given_extents = take_flag(arguments, "--extents");
  const Coordinates extents = field ? inspect_gauge_file(comm, *field, {.extents = given_extents}).extents
                                    : given_extents.value_or(Coordinates{32, 32, 32, 32});
  const auto ranks = take_flag(arguments, "--ranks");
  const auto radius = take_flag(arguments, "--radius");
  const auto pretended = take_flag(arguments, "--one-of");
  const auto network = take_flag<std::vector<double>>(arguments, "--network");
  if (pretended && (comm.size() > 1 || std::ranges::min(*pretended) < 1)) {
    throw Error("--one-of is for one rank, and takes positive numbers");
  }
  if (network && (!pretended || network->size() != 3 || !(std::ranges::min(*network) > 0))) {
    throw Error("--network takes three positive numbers, and needs --one-of");
  }
  const int sweeps = take_flag<int>(arguments, "--sweeps").value_or(detail::Device::is_host() ? 2 : 200);
  const double kappa = take_flag<double>(arguments, "--kappa").value_or(sweeps >= 50 ? 0.1356 : 0.12);
  const auto scan = take_flag<std::vector<double>>(arguments, "--mass-scan");
  const auto timeline = take_text(arguments, "--timeline");
  if (timeline && comm.size() > 1) throw Error("--timeline is for one rank");
  const bool direct = std::erase(arguments, std::string_view("--gpu-aware-mpi")) > 0;
  const bool staged = std::erase(arguments, std::string_view("--staged")) > 0;
  const bool speak = comm.rank() == 0;
  std::erase_if(arguments, [&](std::string_view argument) {
    if (argument.starts_with("--benchmark_enable_random")) throw Error("all ranks must run the rows in one order");
    return !speak && argument.starts_with("--benchmark_out");
  });
  if (std::erase(arguments, std::string_view("--help")) > 0) return speak && std::fputs(usage, stdout) < 0 ? 1 : 0;
  auto count = static_cast<int>(arguments.size());
  benchmark::Initialize(&count, arguments.data());
  if (count > 1) throw Error("unknown flag " + std::string(arguments[1]) + " (see --help)");

  const Transport transport = direct ? Transport::direct : staged ? Transport::staged : Transport::automatic;
  const Lattice lattice(comm,
                        {.extents = extents, .ranks = ranks, .transport = transport, .placement = Placement::by_node});
  lattice.state().grid.pretended_ranks = pretended;
  Setup setup{lattice, transport, radius, kappa, timeline};
  if (field) {
    read_gauge(setup.configuration, *field);
  } else {
    for (int sweep = 0; sweep < sweeps; ++sweep) heatbath_sweep(setup.configuration, sweep, {.beta = 6.2, .seed = 1});
    benchmark::AddCustomContext("kappa", std::to_string(kappa));
  }
  benchmark::AddCustomContext("plaquette", std::to_string(plaquette(setup.configuration)));
  benchmark::AddCustomContext("backend", backend_name());
  benchmark::AddCustomContext("extents", detail::to_text(extents));
  benchmark::AddCustomContext("ranks", detail::to_text(setup.lattice.ranks()));
  if (pretended) benchmark::AddCustomContext("one_of", detail::to_text(*pretended));
  if (network) {
    detail::pretended_network(comm) = {(*network)[0] * 1e-6, 1e-9 / (*network)[1], (*network)[2] * 1e-6};
    benchmark::AddCustomContext("network", fmt::format("{}", fmt::join(*network, ",")));
  }
  benchmark::AddCustomContext("transport", setup.lattice.transport() == Transport::staged ? "staged" : "direct");
  benchmark::AddCustomContext("instructions", build_info().instructions);
  benchmark::AddCustomContext("copy_GB/s", std::to_string(setup.copy_bytes_per_second / 1e9));
  const AddRow add = [&](const std::string& name, const std::function<void(const Row&)>& row) {
    auto* entry =
        benchmark::RegisterBenchmark(name.c_str(), [&setup, row](benchmark::State& state) { row(Row(setup, state)); });
    entry->UseManualTime()->Unit(field ? benchmark::kSecond : benchmark::kMillisecond);
    // These rows report a fraction of their time, so they would otherwise run for very long.
    if (name == "cg_iteration" || name.starts_with("trajectory/")) entry->Iterations(1);
  };
  if (field) {
    add_production_rows(add);
  } else if (scan) {
    add_mass_scan_rows(add, *scan);
  } else {
    for (const auto add_rows :
         {add_force_rows, add_operator_rows, add_solver_rows, add_multigrid_rows, add_variant_rows, add_hmc_rows}) {
      add_rows(add);
    }
    if (comm.size() > 1) add_network_row(add);
  }
  Silent silent;
  const std::size_t rows = benchmark::RunSpecifiedBenchmarks(speak ? nullptr : &silent);
  benchmark::ClearRegisteredBenchmarks();  // they may hold fields
  return rows > 0 ? 0 : 1;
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
