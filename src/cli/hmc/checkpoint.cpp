#include "cli/hmc/checkpoint.hpp"

#include <zlib.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "io/layout.hpp"
#include "io/text.hpp"
#include "trefoil/io/gauge_file.hpp"

namespace trefoil::cli {
namespace {

using detail::fail;
using nlohmann::json;

constexpr int format_version = 1;

/// What decides the distribution, and so not the split, the even-odd form, the solver or the order of the terms.
json physics_of(const RunFile& run) {
  json terms = json::array();
  for (const ActionEntry& a : run.actions) {
    if (a.kind == ActionKind::gauge) {
      terms.push_back({{"beta", a.beta}, {"c1", a.c1}});
      continue;
    }
    terms.push_back({{"flavours", a.kind == ActionKind::two_flavours ? 2 : 1},
                     {"kappa", a.quarks.kappa},
                     {"csw", a.quarks.csw},
                     {"mu", a.quarks.mu},
                     {"theta", a.quarks.theta},
                     {"stout_rho", a.stout.rho},
                     {"stout_steps", a.stout.steps}});
  }
  std::sort(terms.begin(), terms.end(), [](const json& a, const json& b) { return a.dump() < b.dump(); });
  return terms;
}

std::uint32_t crc_of(const json& state) {
  const std::string text = state.dump();
  return crc32_z(0, reinterpret_cast<const Bytef*>(text.data()), text.size());
}

void require_same(const std::string& name, const json& stored, const json& asked) {
  if (stored == asked) return;
  if (stored.is_array() && stored.size() == asked.size() && name == "the action") {
    for (std::size_t i = 0; i < stored.size(); ++i) {
      for (const auto& item : stored[i].items()) {
        if (asked[i].contains(item.key())) require_same(item.key(), item.value(), asked[i][item.key()]);
      }
    }
  }
  fail("the run file asks for another chain: {} was {}, and is now {}; choose another output folder", name,
       stored.dump(), asked.dump());
}

}  // namespace

std::string checkpoint_note(const RunFile& run, const Chain& chain) {
  const json state{{"trajectory", chain.trajectory},
                   {"last_unchecked", chain.last_unchecked},
                   {"seconds", chain.seconds},
                   {"seed", run.options.seed},
                   {"action", physics_of(run)}};
  return json{{"checkpoint_version", format_version}, {"state", state}, {"crc32", crc_of(state)}}.dump();
}

Chain continued_chain(const RunFile& run, const std::string& note) {
  if (note.size() > detail::max_note_bytes) fail("its note is longer than {} bytes", detail::max_note_bytes);
  try {
    const json all = json::parse(note, [](int depth, json::parse_event_t, json&) { return depth < 8; });
    if (all.at("checkpoint_version") != format_version) {
      fail("it has the format version {}; this build reads {}", all["checkpoint_version"].dump(), format_version);
    }
    const json& state = all.at("state");
    if (all.at("crc32") != crc_of(state)) fail("it is damaged: the checksum of its note is wrong");
    for (const char* key : {"trajectory", "last_unchecked"}) {
      if (state.at(key).is_number_unsigned() && state[key] <= std::numeric_limits<int>::max()) continue;
      fail("it is damaged: its {} is {}", key, detail::excerpt(state[key].dump()));
    }
    if (state["trajectory"] == 0) return {};
    require_same("the action", state.at("action"), physics_of(run));
    require_same("the seed", state.at("seed"), run.options.seed);
    return {state.at("trajectory"), state.at("last_unchecked"), state.at("seconds").get<decltype(Chain::seconds)>()};
  } catch (const json::exception& error) {
    fail("it is damaged, or is no checkpoint: {}", error.what());
  }
}

}  // namespace trefoil::cli
