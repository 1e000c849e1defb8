#include "ensemble/chain_measurer.hpp"

#include <fmt/core.h>

#include "ensemble/analysis.hpp"
#include "ensemble/files.hpp"
#include "ensemble/measuring.hpp"
#include "io/checksum.hpp"
#include "io/input_file.hpp"

#include "algebra/random.hpp"

namespace trefoil::detail {
namespace {

int last_unaveraged(const RunSettings& run, const ChainState& chain) {
  return std::max(run.thermalisation, chain.last_unchecked);
}

/// A flow goes as far as any before it, so that the curves of a chain share a range that holds its scales.
MeasureEntry after(MeasureEntry entry, const std::map<int, Measurement>& earlier) {
  auto* flow = std::get_if<FlowEntry>(&entry.what);
  for (const auto& [trajectory, result] : earlier) {
    if (flow == nullptr || !result.error.empty()) continue;
    flow->options.least_time = std::max(flow->options.least_time, result.columns.at("time").back());
  }
  return entry;
}

}  // namespace

ChainMeasurer::ChainMeasurer(Communicator comm, const RunSettings& run, RunFolder& folder, const ChainOptions& options)
    : comm_(std::move(comm)), run_(run), folder_(folder), options_(options), files_(run.output) {
  if (run.measures.empty()) return;
  std::string record;
  folder.as_owner([&] { record = files_.read_record(); });
  record = from_rank(comm_, 0, std::move(record));
  const ChainHistory history = folder.history();
  agree(comm_, [&] { results_ = parse_measurements(record, run.measures, history); });
}

bool ChainMeasurer::lacks(const MeasureEntry& entry, const ChainState& chain, int trajectory, Failed failed) const {
  if (trajectory <= last_unaveraged(run_, chain)) return false;
  const std::map<int, Measurement>& series = results_.at(entry.name);
  if (const auto done = series.find(trajectory); done != series.end())
    return failed == Failed::is_repeated && !done->second.error.empty();
  const auto is_due = [&](const MeasureEntry& any) { return trajectory % any.every == 0; };
  if (!entry.is_reweighting()) return is_due(entry);
  // Whatever is measured needs its weight, as does any configuration that is saved.
  return failed == Failed::is_repeated || trajectory % run_.save_every == 0 ||
         std::ranges::any_of(run_.measures, is_due);
}

bool ChainMeasurer::lacks(const ChainState& chain, int trajectory, Failed failed) const {
  return std::ranges::any_of(run_.measures,
                             [&](const MeasureEntry& entry) { return lacks(entry, chain, trajectory, failed); });
}

void ChainMeasurer::fill_in(const ChainState& chain, int trajectory, const GaugeField<double>& u, Failed failed) {
  for (const MeasureEntry& entry : run_.measures) {
    if (!lacks(entry, chain, trajectory, failed)) continue;
    const HistoryRow row = folder_.history().rows[trajectory];
    if (!row.contains("plaquette") || is_stopped(comm_, options_)) return;  // without it, no result is ever read
    if (options_.activity) options_.activity(fmt::format("measuring {} after trajectory {}", entry.name, trajectory));
    const std::uint64_t seed = RandomStream(chain.key, Purpose::measurement, crc_of(entry.name), 0, trajectory).bits();
    const Measurement result = measure_links(u, run_, after(entry, results_.at(entry.name)), seed);
    const bool has_failed = !result.error.empty();
    if (has_failed && !folder_.configurations().contains(trajectory)) folder_.write_links("cfg", trajectory, u);
    folder_.as_owner([&] {
      files_.append(entry, trajectory, row.at("plaquette"), result);
      if (!has_failed || !options_.note) return;
      options_.note(fmt::format("the measurement {} has failed after trajectory {}, whose links are saved: {}",
                                entry.name, trajectory, result.error));
    });
    results_[entry.name][trajectory] = result;
    has_succeeded_ = has_succeeded_ || !has_failed;
  }
}

void ChainMeasurer::keep_thermalisation(const ChainState& chain) const {
  const std::filesystem::path path = run_.output / raised_thermalisation_file;
  const bool was_raised = std::min(run_.thermalisation, chain.trajectory) > chain.last_unchecked;
  folder_.as_owner([&] {
    if (was_raised) return replace_file(path, std::to_string(run_.thermalisation) + '\n');
    naming(path, [&] { remove(path); });
  });
}

ChainReport ChainMeasurer::report(const ChainState& chain) const {
  ChainReport report{chain, folder_.history(), last_unaveraged(run_, chain), {}, results_};
  report.analysis = analyse(report, run_, folder_.configurations());
  return report;
}

void ChainMeasurer::write_files(const ChainReport& report) {
  folder_.as_owner([&] {
    files_.write_csv(
        results_, options_.note ? options_.note : [](const std::string&) {});
  });
  if (options_.plot) folder_.write_text("history.svg", [&] { return options_.plot(report.history); });
  if (options_.page) folder_.write_text("report.html", [&] { return options_.page(report); });
}

}  // namespace trefoil::detail
