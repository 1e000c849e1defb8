#include <fmt/core.h>

#include "../cli/page.hpp"
#include "../cli/plot.hpp"
#include "long_call.hpp"
#include "options.hpp"
#include "runtime.hpp"

namespace trefoil::python {
namespace {

using RowProgress = std::function<void(const HistoryRow&, const Links&)>;

void bind_chain_reports(nb::module_& module) {
  bind_record<Estimate>(module, "Estimate", "A mean and its error. A NaN stands for a number that there is none of.",
                        Member{"mean", &Estimate::mean, "Of all values."},
                        Member{"error", &Estimate::error, "With the autocorrelation."},
                        Member{"tau", &Estimate::tau, "The integrated autocorrelation time: 1/2 if there is none."},
                        Member{"why_no_error", &Estimate::why_no_error, "Empty if there is an error."});
  module.def(
      "estimate_mean", [](const std::vector<double>& values) { return estimate_mean(values); }, "values"_a,
      "The mean of consecutive measurements. There is no error if they are too few, or drift.");

  bind_record<Checkpoint>(module, "Checkpoint", "Where a chain stands, apart from its links.",
                          Member{"trajectory", &Checkpoint::trajectory, "The last one that has ended."},
                          Member{"last_unchecked", &Checkpoint::last_unchecked, "The last without a Metropolis step."},
                          Member{"seed", &Checkpoint::seed, "As it was given or drawn."},
                          Member{"key", &Checkpoint::key, "The seed of an `Hmc` that continues the chain."},
                          Member{"seconds", &Checkpoint::seconds, "The time of each term so far."});
  bind_record<Measurement>(module, "Measurement", "One measurement on the links of one trajectory.",
                           Member{"columns", &Measurement::columns, "By their names in its CSV file."},
                           Member{"error", &Measurement::error, "Why it has failed; then there are no columns."});
  using R = ChainReport;
  bind_record<R>(module, "ChainReport", "A chain at the end of a run. `load_run` gives its numbers as arrays.",
                 Member{"checkpoint", &R::checkpoint, "Where it stands."},
                 Member{"thermalisation", &R::thermalisation, "Averages leave out the trajectories up to this one."},
                 Member{"is_out_of_time", &R::is_out_of_time, "Whether the time limit ended it with work left."})
      .def_prop_ro(
          "quantities",
          [](const R& chain) {
            std::map<std::string, Estimate> by_name;
            for (const auto& [name, estimate] : chain.analysis.quantities) by_name[name] = estimate;
            return by_name;
          },
          "Those of the report, such as `plaquette` and `pion_mass`, reweighted if the action needs that.")
      .def_prop_ro(
          "warnings", [](const R& chain) { return chain.analysis.warnings; }, "Reasons not to trust the ensemble.");
}

ChainOptions watched_chain(LongCall& call, const std::optional<Coordinates>& ranks, Transport transport) {
  ChainOptions options{.ranks = ranks, .transport = transport};
  options.note = [](const std::string& text) { fmt::print(stderr, "trefoil: {}\n", text); };
  options.activity = [&call](const std::string& text) { call.step(text); };
  return options;
}

template <auto work>
ChainReport with_run_file(const Path& path, nb::handle comm, const std::optional<Coordinates>& ranks,
                          Transport transport, std::optional<double> time_limit, const RowProgress& progress) {
  const Communicator all = communicator_of(comm);
  const RunFile run(all, path);
  LongCall call(all, "chain");
  ChainOptions options = watched_chain(call, ranks, transport);
  options.time_limit = time_limit;
  options.plot = cli::plot;
  options.page = [&](const ChainReport& chain) { return cli::page(run.output().filename(), chain); };
  options.progress = progress;
  watch(options.progress, call, [&](const HistoryRow& row, const Links&) {
    const double number = row.at("trajectory");
    return std::pair(fmt::format("trajectory {}, plaquette {:.6f}", number, row.at("plaquette")),
                     number / run.trajectories());
  });
  return work(all, run, options);
}

Forecast watched_tune_run(TuneOptions options, const Path& path, const Path& out, nb::handle comm,
                          const std::optional<Coordinates>& ranks) {
  const Communicator all = communicator_of(comm);
  LongCall call(all, "tuning");
  watch(options.progress, call, [](const std::string& text) { return std::pair(text, std::nullopt); });
  return tune_run(all, RunFile(all, path, RunFileUse::tuning), out, options,
                  watched_chain(call, ranks, ChainOptions{}.transport));
}

}  // namespace

void bind_chains(nb::module_& module) {
  bind_chain_reports(module);
  module.def("run_chain", with_run_file<run_chain>, "run_file"_a, "comm"_a = nb::none(), nb::kw_only(),
             "ranks"_a = nb::none(), "transport"_a.noconvert() = ChainOptions{}.transport, "time_limit"_a = nb::none(),
             "progress"_a = nb::none(),
             "Starts or continues the chain of a run file, as `trefoil hmc` does. The time limit is in seconds.\n\n"
             "`progress` is called after each trajectory, with its row of the history and a copy of its links.");
  module.def(
      "measure_chain",
      [](const Path& path, nb::handle comm, const std::optional<Coordinates>& ranks, Transport transport,
         std::optional<double> limit) { return with_run_file<measure_chain>(path, comm, ranks, transport, limit, {}); },
      "run_file"_a, "comm"_a = nb::none(), nb::kw_only(), "ranks"_a = nb::none(),
      "transport"_a.noconvert() = ChainOptions{}.transport, "time_limit"_a = nb::none(),
      "Makes the measurements that the saved configurations lack, as `trefoil measure` does.");
  def_with_options(module, "tune_run", watched_tune_run,
                   "Chooses all that a run file leaves open, and writes the whole file to `out`.", "run_file"_a,
                   "out"_a, "comm"_a = nb::none(), "ranks"_a = nb::none());

  module.def(
      "read_checkpoint", [](const Path& path, nb::handle comm) { return read_checkpoint(communicator_of(comm), path); },
      "path"_a, "comm"_a = nb::none(), "Reads a checkpoint without its links. `read_gauge` takes those.");
  module.def(
      "read_chain",
      [](const Path& folder, nb::handle comm) {
        StoredChain chain = read_chain(communicator_of(comm), folder);
        return std::tuple(chain.checkpoint, chain.thermalisation, std::move(chain.history.rows),
                          std::move(chain.measurements));
      },
      "folder"_a, "comm"_a = nb::none(),
      "The checkpoint, the thermalisation, the history and the measurements. `load_run` makes arrays of them.");
}

}  // namespace trefoil::python
