#include "ensemble/checkpoint.hpp"

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>

#include "core/collective.hpp"
#include "core/fail.hpp"
#include "io/checksum.hpp"
#include "io/input_file.hpp"
#include "io/layout.hpp"
#include "io/text.hpp"
#include "lattice/boundary.hpp"
#include "trefoil/io/gauge_file.hpp"

namespace trefoil::detail {
namespace {

using nlohmann::json;

// A key that version 1 did not have is left out where it has its default.

json gauge_physics(const ActionEntry& a) {
  json term{{"beta", a.gauge.beta}, {"c1", a.gauge.c1}};
  if (a.gauge.cg != PerEnd{1, 1}) term["cg"] = a.gauge.cg;
  for (const auto& [key, member] : loop_names()) {
    if (a.weights) term[key] = *a.weights.*member;
  }
  return term;
}

json quark_physics(const ActionEntry& a) {
  const DiracParameters& q = a.quarks;
  json term{{"flavours", a.kind == ActionKind::one_flavour ? 1 : 2},
            {"kappa", q.kappa},
            {"csw", q.csw},
            {"mu", q.mu},
            {"theta", q.theta},
            {"stout_rho", a.stout.rho},
            {"stout_steps", a.stout.steps}};
  if (q.clover != CloverKind::standard) term["clover"] = name_in(clover_names(), q.clover);
  if (q.epsilon) term["epsilon"] = *q.epsilon;
  if (q.space_hop != 1) term["space_hop"] = q.space_hop;
  if (q.csw_t) term["csw_t"] = *q.csw_t;
  if (q.cf != PerEnd{1, 1}) term["cf"] = q.cf;
  if (a.stout.directions != StoutSmearing().directions) term["stout_directions"] = a.stout.directions;
  if (a.regularisation)
    term["regularisation"] =
        json::array({name_in(regularisation_names(), a.regularisation->kind), a.regularisation->mu});
  if (a.degree) term.update({{"degree", *a.degree}, {"range", {a.range->least, a.range->largest}}});
  if (a.regularisation || a.degree) {  // their weights depend on the form
    term.update({{"even_odd", name_in(even_odd_names(), q.even_odd)}, {"parity", name_in(parity_names(), q.parity)}});
  }
  return term;
}

/// What decides the distribution, and so not the split, the solver or the order of the terms.
json physics_of(const RunSettings& run) {
  json terms = json::array();
  for (const ActionEntry& a : run.actions)
    terms.push_back(a.kind == ActionKind::gauge ? gauge_physics(a) : quark_physics(a));
  if (run.boundary.kind != BoundaryKind::periodic) terms.push_back({{"boundary", to_text(run.boundary)}});
  std::sort(terms.begin(), terms.end(), [](const json& a, const json& b) { return a.dump() < b.dump(); });
  return terms;
}

template <class T>
T whole_number(const json& object, const char* key) {
  const json& value = object.at(key);
  if (value.is_number_unsigned() && value.get<std::uint64_t>() <= std::uint64_t{std::numeric_limits<T>::max()})
    return value;
  fail("it is damaged: its {} is {}", key, excerpt(value.dump()));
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

void require_known_version(const ChainState& chain) {
  if (chain.version <= checkpoint_version) return;
  fail("it has the format version {}; this build reads up to {}", chain.version, checkpoint_version);
}

}  // namespace

std::filesystem::path CheckpointFiles::newest(const Communicator& comm) const {
  bool between_renames = false;
  on_first_rank(comm, [&] { between_renames = !exists(last) && exists(previous); });
  return any_rank(comm, between_renames) ? previous : last;
}

std::string checkpoint_note(const ChainState& chain) {
  json state{{"trajectory", chain.trajectory},
             {"last_unchecked", chain.last_unchecked},
             {"seconds", chain.seconds},
             {"seed", chain.seed},
             {"seed_was_drawn", chain.seed_was_drawn},
             {"key", chain.key},
             {"action", json::parse(chain.action)}};
  if (const auto& t = chain.tuning) {
    state["tuning"] = {{"algorithm", t->algorithm},
                       {"request", t->request},
                       {"for_good", t->for_good},
                       {"was_outgrown", t->was_outgrown}};
  }
  for (const auto& [key, range] : chain.force_ranges) state["force_ranges"][key] = {range.least, range.largest};
  return json{{"checkpoint_version", checkpoint_version}, {"state", state}, {"crc32", crc_of(state.dump())}}.dump();
}

ChainState parse_checkpoint_note(const std::string& note) {
  if (note.size() > max_note_bytes) fail("its note is longer than {} bytes", max_note_bytes);
  try {
    const json all = json::parse(note, [](int depth, json::parse_event_t, json&) { return depth < 8; });
    ChainState chain;
    chain.version = whole_number<int>(all, "checkpoint_version");
    if (chain.version > checkpoint_version) return chain;
    const json& state = all.at("state");
    if (all.at("crc32") != crc_of(state.dump())) fail("it is damaged: the checksum of its note is wrong");
    chain.trajectory = whole_number<int>(state, "trajectory");
    chain.last_unchecked = whole_number<int>(state, "last_unchecked");
    chain.seed = whole_number<std::uint64_t>(state, "seed");
    chain.seed_was_drawn = state.value("seed_was_drawn", false);
    chain.key = whole_number<std::uint64_t>(state, state.contains("key") ? "key" : "seed");
    chain.action = state.at("action").dump();
    state.at("seconds").get_to(chain.seconds);
    if (const auto t = state.find("tuning"); t != state.end()) {
      chain.tuning = {t->at("algorithm"), whole_number<std::uint32_t>(*t, "request"), t->at("for_good"),
                      t->at("was_outgrown")};
    }
    using Ends = std::map<std::string, std::array<double, 2>>;
    for (const auto& [key, ends] : state.value("force_ranges", Ends())) chain.force_ranges[key] = {ends[0], ends[1]};
    return chain;
  } catch (const json::exception& error) {
    fail("it is damaged, or is no checkpoint: {}", error.what());
  }
}

ChainState parse_checkpoint_note(const Communicator& comm, const std::filesystem::path& path, const std::string& note) {
  ChainState chain;
  agree(comm, [&] { chain = naming(path, [&] { return parse_checkpoint_note(note); }); });
  return chain;
}

ChainState chain_for(const RunSettings& run, const std::optional<ChainState>& stored, std::uint64_t drawn) {
  if (stored) require_known_version(*stored);
  if (stored && stored->trajectory > 0) {
    require_same("the action", json::parse(stored->action), physics_of(run));
    if (run.seed) require_same("the seed", stored->seed, *run.seed);
    return *stored;
  }
  ChainState chain;
  chain.version = stored ? stored->version : checkpoint_version;
  chain.action = physics_of(run).dump();
  if (chain.version == 1) {  // its chain would have had the seed 1 by default
    chain.seed = run.seed.value_or(1);
  } else {
    chain.seed = run.seed.value_or(stored && stored->seed_was_drawn ? stored->seed : drawn);
    chain.seed_was_drawn = !run.seed;
  }
  chain.key = chain.seed;
  return chain;
}

}  // namespace trefoil::detail

namespace trefoil {

Checkpoint read_checkpoint(const Communicator& comm, const std::filesystem::path& path) {
  detail::ChainState chain = detail::parse_checkpoint_note(comm, path, inspect_gauge_file(comm, path).note);
  detail::agree(comm, [&] { detail::naming(path, [&] { detail::require_known_version(chain); }); });
  return chain;
}

}  // namespace trefoil
