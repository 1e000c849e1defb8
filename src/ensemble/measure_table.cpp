#include "ensemble/measure_table.hpp"

#include <fmt/core.h>

#include "lattice/rank_grid.hpp"

namespace trefoil::detail {
namespace {

const Choices<Names>& measure_keys() {
  static const Choices<Names> keys{
      {"flow", {"step", "time", "anisotropy", "slices", "each_slice"}},
      {"mesons",
       {"kappa", "mu", "csw", "space_hop", "csw_t", "source", "sources", "site", "smearing", "channels", "plateau",
        "max_iterations"}},
      {"spectrum", {"kappa", "mu", "csw", "space_hop", "csw_t", "count", "tolerance", "even_odd"}},
      {"reweighting", {"sources", "factors", "max_iterations"}}};
  return keys;
}

std::array<int, 2> slice_range(const TomlEntry& entry, const RunSettings& run) {
  const int last = (run.extents ? (*run.extents)[3] : max_extent) - 1;
  const int first = entry.list(2)[0].count(0, last);
  return {first, entry.list(2)[1].count(first, last)};
}

/// That of the gauge action's classical limit.
double bare_anisotropy(const RunSettings& run) {
  for (const ActionEntry& action : run.actions) {
    if (!action.weights) continue;
    const LoopWeights& w = *action.weights;
    const double square =
        (w.time_plaquette + 4 * (w.wide_rectangle + w.tall_rectangle)) / (w.space_plaquette + 8 * w.space_rectangle);
    if (square > 0 && std::abs(square - 1) > 1e-9) return std::sqrt(square);
  }
  return 1;
}

FlowEntry read_flow(const TomlTable& table, const RunSettings& run) {
  FlowEntry flow;
  FlowOptions& options = flow.options;
  options.anisotropy = bare_anisotropy(run);
  if (const auto e = table.find("anisotropy")) {
    options.anisotropy = e->number(0, 100);
    if (options.anisotropy != 1 && run.boundary.kind != BoundaryKind::periodic)
      e->refuse("is not defined with a boundary");
  }
  if (const auto e = table.find("step")) options.step = e->number(0, longest_flow_step(options.anisotropy));
  if (const auto e = table.find("time")) options.time = e->number(0, 10000 * options.step.value_or(1));
  if (const auto e = table.find("slices")) options.slices = slice_range(*e, run);
  if (const auto e = table.find("each_slice")) flow.keeps_slices = e->flag();
  return flow;
}

/// The quarks of the action that has the table's kappa and mu, or else of the lightest, with the table's changes.
ValenceQuarks read_valence(const TomlEntry& entry, const TomlTable& table, const RunSettings& run, std::size_t which) {
  const auto value = [&](const std::string& key) -> std::optional<TomlEntry> {
    const std::optional<TomlEntry> e = table.find(key);
    if (!e) return {};
    return e->list(e->list().size() == 1 ? 1 : 2)[which % e->list().size()];
  };
  const auto is = [&](const char* key, double number) { return value(key) && value(key)->number() == number; };
  const auto rank = [&](const ActionEntry& a) {
    return std::tuple(is("kappa", a.quarks.kappa), a.kind != ActionKind::doublet || is("mu", a.quarks.mu),
                      is("mu", a.quarks.mu), a.quarks.kappa, -std::abs(a.quarks.mu));
  };
  const ActionEntry* base = nullptr;
  for (const ActionEntry& action : run.actions) {
    if (action.kind != ActionKind::gauge && (base == nullptr || rank(action) > rank(*base))) base = &action;
  }
  if (base == nullptr && !value("kappa")) entry.refuse("needs a kappa, since the action has no quarks");
  ValenceQuarks valence = base != nullptr ? ValenceQuarks{base->quarks, base->stout} : ValenceQuarks{};
  DiracParameters& quarks = valence.quarks;
  quarks.even_odd = EvenOdd::asymmetric;  // whatever a tuner chooses for the action
  quarks.parity = Parity::even;
  if (const auto e = value("kappa")) quarks.kappa = e->number(0);
  if (const auto e = value("mu")) quarks.mu = e->number();
  if (const auto e = table.find("csw")) quarks.csw = e->number();
  for (const char* key : {"space_hop", "csw_t"}) {
    if (const auto e = table.find(key); e && run.boundary.kind != BoundaryKind::periodic)
      e->refuse("is not defined with a boundary");
  }
  if (const auto e = table.find("space_hop")) quarks.space_hop = e->number(0);
  if (const auto e = table.find("csw_t")) quarks.csw_t = e->number();
  if (base == nullptr && bare_anisotropy(run) != 1 && !table.find("space_hop"))
    entry.refuse("needs a space_hop, since the lattice is anisotropic");
  return valence;
}

void read_smearing(MesonOptions& options, const TomlEntry& entry) {
  const TomlTable table(entry, {"width", "steps", "sink", "ape_alpha", "ape_steps"});
  options.smearing = {table.at("width").number(0, 100), table.at("steps").count(1, 100000)};
  if (options.smearing.steps < 1.5 * std::pow(options.smearing.width, 2))
    table.at("steps").refuse("must be at least 1.5 times the squared width");
  if (const auto e = table.find("sink")) options.smears_sink = e->flag();
  if (const auto e = table.find("ape_alpha")) options.ape.alpha = e->number(0, 1);
  if (const auto e = table.find("ape_steps")) options.ape.steps = e->count(0, 1000);
}

Coordinates site_of(const TomlEntry& entry, const RunSettings& run) {
  Coordinates site{};
  for (int mu = 0; mu < 4; ++mu) {
    const int extent = run.extents ? (*run.extents)[mu] : max_extent;
    const bool has_ends = mu == 3 && run.boundary.kind != BoundaryKind::periodic;
    site[mu] = entry.list(4)[mu].count(has_ends ? 1 : 0,
                                       extent - (has_ends && run.boundary.kind == BoundaryKind::open ? 2 : 1));
  }
  return site;
}

MesonsEntry read_mesons(const TomlEntry& entry, const TomlTable& table, const RunSettings& run) {
  static const Choices<MesonSource> sources{
      {"point", MesonSource::point}, {"wall", MesonSource::wall}, {"stochastic", MesonSource::stochastic}};
  MesonsEntry mesons{read_valence(entry, table, run, 0)};
  if (const ValenceQuarks second = read_valence(entry, table, run, 1); second.quarks != mesons.quarks) {
    if (second.stout != mesons.stout || second.quarks.flavours() != mesons.quarks.flavours())
      entry.refuse("has two quarks that differ in their smearing or their flavours");
    mesons.second = second.quarks;
  }
  mesons.is_anisotropic = bare_anisotropy(run) != 1;
  MesonOptions& options = mesons.options;
  options.source = table.find("source") ? table.at("source").choice(sources) : MesonSource::stochastic;
  if (const auto e = table.find("sources")) mesons.sources = e->count(1, 1000);
  if (const auto e = table.find("site")) mesons.site = site_of(*e, run);
  if (const auto e = table.find("smearing")) read_smearing(options, *e);
  if (const auto e = table.find("plateau")) {
    mesons.plateau = slice_range(*e, run);
    const int last = mesons.last_time(run.boundary.kind, run.extents ? (*run.extents)[3] : max_extent);
    if ((*mesons.plateau)[1] > last) e->refuse(fmt::format("goes beyond {}, the last time with a mass", last));
  }
  if (const auto e = table.find("max_iterations")) options.solver.max_iterations = e->count(1);
  for (const TomlEntry& item : table.find("channels") ? table.at("channels").list() : std::vector<TomlEntry>()) {
    const std::optional<MesonChannel> channel = meson_channel(item.text());
    if (!channel)
      item.refuse(R"(must be like "x" or "t5,5": gamma matrices of 1, x, y, z, t and 5 at the sink and the source)");
    options.channels.push_back(*channel);
  }
  return mesons;
}

SpectrumEntry read_spectrum(const TomlEntry& entry, const TomlTable& table, const RunSettings& run) {
  SpectrumEntry spectrum{read_valence(entry, table, run, 0)};
  if (read_valence(entry, table, run, 1).quarks != spectrum.quarks) entry.refuse("takes one mass for a spectrum");
  if (const auto e = table.find("tolerance")) spectrum.options.tolerance = e->number(0, 1);
  if (const auto e = table.find("even_odd")) spectrum.quarks.even_odd = e->choice(even_odd_names());
  double most = (spectrum.quarks.even_odd == EvenOdd::none ? 3 : 1.5) * spectrum.quarks.flavours();
  for (int mu = 0; mu < 4; ++mu) most *= run.extents ? (*run.extents)[mu] : max_extent;
  if (const auto e = table.find("count")) spectrum.options.count = e->count(1, static_cast<int>(std::min(most, 256.0)));
  return spectrum;
}

ReweightingOptions read_reweighting(const TomlTable& table) {
  ReweightingOptions options;
  if (const auto e = table.find("sources")) options.sources = e->count(1, 10000);
  if (const auto e = table.find("factors")) options.factors = e->count(1, 16);
  if (const auto e = table.find("max_iterations")) options.solver.max_iterations = e->count(1);
  return options;
}

void add_measure(RunSettings& run, const TomlEntry& entry, const std::string& kind, const Names& keys) {
  const TomlTable table(entry, keys);
  MeasureEntry measure{kind, run.save_every, FlowEntry{},
                       kind + table.text_without({"kind", "name", "every", "plateau", "max_iterations"})};
  if (const auto e = table.find("every")) measure.every = e->count(1);
  if (const auto e = table.find("name")) {
    measure.name = e->text();
    const bool is_plain = measure.name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos;
    if (measure.name.empty() || measure.name.size() > 40 || !is_plain)
      e->refuse("must have 1 to 40 small letters, digits or underscores");
    if (measure.name != kind && measure_keys().contains(measure.name)) e->refuse("is that of another kind");
  }
  if (std::ranges::count(run.measures, measure.name, &MeasureEntry::name) > 0) {
    entry.refuse(fmt::format("is the second with the name {}; give it a name of its own", measure.name));
  }
  if (kind == "flow") measure.what = read_flow(table, run);
  if (kind == "mesons") measure.what = read_mesons(entry, table, run);
  if (kind == "spectrum") measure.what = read_spectrum(entry, table, run);
  if (kind == "reweighting") {
    measure.what = read_reweighting(table);
    measure.request = kind;  // any options give an unbiased factor, and not all links are there to measure again
  }
  run.measures.push_back(std::move(measure));
}

}  // namespace

void read_measures(RunSettings& run, const std::optional<TomlEntry>& tables) {
  const bool has_quarks =
      std::ranges::any_of(run.actions, [](const ActionEntry& a) { return a.kind != ActionKind::gauge; });
  const bool has_weight =
      std::ranges::any_of(run.actions, [](const ActionEntry& a) { return a.has_sign() || a.has_factor(); });
  Names all_keys{"kind", "name", "every"};
  Choices<std::string> kinds;
  for (const auto& [kind, keys] : measure_keys()) {
    kinds[kind] = kind;
    std::ranges::copy_if(keys, std::back_inserter(all_keys),
                         [&](const std::string& key) { return std::ranges::count(all_keys, key) == 0; });
  }
  for (const TomlEntry& entry : tables ? tables->list() : std::vector<TomlEntry>()) {
    const std::optional<TomlEntry> given = TomlTable(entry, all_keys).find("kind");
    if (!given) {
      for (const char* kind : {"flow", "mesons", "spectrum"}) {
        if (has_quarks || kind == std::string("flow")) add_measure(run, entry, kind, {"kind", "every"});
      }
      continue;
    }
    const std::string kind = given->choice(kinds);
    if (kind == "reweighting" && !has_weight)
      given->refuse("is reweighting, but the action has neither a factor nor a sign");
    Names keys = measure_keys().at(kind);
    keys.insert(keys.end(), {"kind", "every"});
    if (kind != "reweighting") keys.emplace_back("name");
    add_measure(run, entry, kind, keys);
  }
  if (has_weight && std::ranges::none_of(run.measures, &MeasureEntry::is_reweighting)) {
    run.measures.push_back({"reweighting", run.save_every, ReweightingOptions{}, "reweighting"});
  }
}

}  // namespace trefoil::detail
