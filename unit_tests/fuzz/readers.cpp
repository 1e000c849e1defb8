// A libFuzzer target. Every reader gets every input, and must take it or throw an Error.
#include <unistd.h>
#include <zlib.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "ensemble/checkpoint.hpp"
#include "ensemble/history_csv.hpp"
#include "ensemble/record.hpp"
#include "trefoil/trefoil.hpp"

namespace {

using namespace trefoil;

void attempt(const std::function<void()>& read) try { read(); } catch (const Error&) {
  // A refusal is a right answer.
}

/// Takes the input as the state of a checkpoint, under the checksum that the fuzzer could not guess.
std::string signed_note(std::string_view input) {
  const auto state = nlohmann::json::parse(input.substr(0, 1024), nullptr, /*allow_exceptions=*/false);
  if (state.is_discarded()) return {};
  const std::string text = state.dump();
  const auto crc = crc32_z(0, reinterpret_cast<const Bytef*>(text.data()), text.size());
  return nlohmann::json{{"checkpoint_version", 2}, {"state", state}, {"crc32", crc}}.dump();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const Runtime runtime;
  static const Lattice lattice(runtime.world(), {{2, 2, 2, 2}});
  static GaugeField<double> u(lattice);
  static SpinorField<double> psi(lattice);
  const std::string input(data, size);
  const auto path = std::filesystem::temp_directory_path() / ("trefoil-fuzz-" + std::to_string(getpid()));
  std::ofstream(path, std::ios::binary) << input;

  detail::RunSettings run;
  run.actions.emplace_back().gauge.beta = 5.6;
  const auto continue_from = [&](const std::string& note) {
    detail::chain_for(run, detail::parse_checkpoint_note(note), 1);
  };
  attempt([&] { continue_from(inspect_gauge_file(runtime.world(), path).note); });
  attempt([&] { continue_from(input); });
  attempt([&] { continue_from(signed_note(input)); });
  attempt([&] { read_gauge(u, path, {.ignore_checksum = true}); });
  attempt([&] { read_npy(psi, path); });
  attempt([&] { read_vectors(lattice, path); });
  attempt([&] { detail::read_record(path); });
  attempt([&] { detail::is_plain_copy(input, detail::import_csv(input, 2)); });
  std::filesystem::remove(path);
  return 0;
}
