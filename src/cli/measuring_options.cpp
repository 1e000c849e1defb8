#include "shared_options.hpp"

namespace trefoil::cli {
namespace {

const Allowed<double> above_zero{"a number above 0", 1e-300};

template <class Store>
CLI::Option* add_two(CLI::App& sub, const char* name, const char* form, const Store& store, const char* help) {
  const auto parse = [=](const std::string& text) {
    const std::vector<std::string> words = two_words(name, text, form);
    store(words[0], words[1]);
  };
  return sub.add_option_function<std::string>(name, parse, help)->type_name(form);
}

void add_flow(CLI::App& flow, Arguments& a) {
  add_file(flow, "file", a.gauge, "The gauge file")->required();
  CLI::Option* step = add_number(flow, "--step", a.flow.step, above_zero, "A fixed step (default: it adapts)");
  CLI::Option* steps =
      add_number(flow, "--steps", a.flow_steps, natural, "How many (default: until it has t0 and w0)")->needs(step);
  add_number(flow, "--time", a.flow.time, above_zero, "Where it ends instead")->excludes(steps);
  add_number(flow, "--anisotropy", a.flow.anisotropy, above_zero, "The spatial over the temporal spacing (default 1)");
  add_two(
      flow, "--slices", "FIRST,LAST",
      [&a](const std::string& first, const std::string& last) {
        a.flow.slices = {natural.parse("--slices", first), natural.parse("--slices", last)};
      },
      "Of the mean energies (default: all, or the middle half with a boundary)");
  flow.add_flag("--each-slice", a.each_slice, "Also print the sums over each time slice");
  add_file(flow, "--out", a.out, "Write the flowed links, as ILDG or, if the name ends so, as .npy");
  flow.add_flag("--overwrite", a.overwrite, "Let the output replace a gauge configuration");
}

void add_mesons(CLI::App& mesons, Arguments& a) {
  MesonOptions& options = a.mesons;
  add_operator(mesons, a);
  mesons.get_option("--solver")->description("Solver (default: cg, or multigrid if that is faster)");
  CLI::App& source = *mesons.add_option_group("Source")->require_option(1);
  add_four(source, "--point", options.site, natural, "A point source at this site");
  for (const auto& [name, kind] : {std::pair{"--wall", MesonSource::wall}, {"--stochastic", MesonSource::stochastic}}) {
    const auto store = [&options, option = std::string(name), chosen = kind](const std::string& text) {
      options.source = chosen;
      options.site[3] = natural.parse(option, text);
    };
    source.add_option_function<std::string>(name, store, "A source of that kind on this time slice")->type_name("T");
  }
  add_number(mesons, "--seed", options.seed, any_seed, "Of a stochastic source (default 1)");
  add_number(mesons, "--second-kappa", a.second_kappa, finite, "Of the other quark (default --kappa)");
  add_number(mesons, "--second-mu", a.second_mu, finite, "Of the other quark (default --mu)");
  const auto channel = [&options](const std::string& text) {
    const std::optional<MesonChannel> parsed = meson_channel(text);
    if (!parsed) throw CLI::ValidationError("--channel", fmt::format("\"{}\" is not like x or t5,5", text));
    options.channels.push_back(*parsed);
  };
  mesons.add_option("--channel", "A further correlator, by its gamma matrices of 1, x, y, z, t and 5; may be repeated")
      ->expected(1)
      ->take_all()
      ->each(channel)
      ->type_name("SINK[,SOURCE]");
  CLI::Option* smear = add_two(
      mesons, "--smear", "WIDTH,STEPS",
      [&options](const std::string& width, const std::string& steps) {
        options.smearing = {above_zero.parse("--smear", width), positive.parse("--smear", steps)};
      },
      "Gaussian smearing of the source");
  mesons.add_flag("--smear-sink", options.smears_sink, "The same at the sink")->needs(smear);
  add_two(
      mesons, "--ape", "ALPHA,STEPS",
      [&options](const std::string& alpha, const std::string& steps) {
        options.ape = {finite.parse("--ape", alpha), natural.parse("--ape", steps)};
      },
      "APE smearing of the links in that smearing")
      ->needs(smear);
}

void add_reweight(CLI::App& reweight, Arguments& a) {
  add_operator(reweight, a);
  CLI::Option* regularisation = add_two(
      reweight, "--regularisation", "KIND,MU",
      [&a](const std::string& kind, const std::string& mu) {
        const std::string name = CLI::detail::to_lower(kind);
        if (name != "first" && name != "second")
          throw CLI::ValidationError("--regularisation", "its kind is first or second");
        a.regularisation = {name == "first" ? Regularisation::Kind::first : Regularisation::Kind::second,
                            above_zero.parse("--regularisation", mu)};
      },
      "The factor of a twisted-mass regularisation");
  CLI::Option* degree = add_number(reweight, "--degree", a.degree, positive, "The factor of a rational function")
                            ->excludes(regularisation);
  degree->needs(add_two(
                    reweight, "--range", "LEAST,LARGEST",
                    [&a](const std::string& least, const std::string& largest) {
                      a.range = {above_zero.parse("--range", least), above_zero.parse("--range", largest)};
                    },
                    "Of that function")
                    ->needs(degree));
  add_number(reweight, "--sources", a.reweighting.sources, positive, "Gaussian vectors for each factor (default 4)");
  add_number(reweight, "--factors", a.reweighting.factors, positive, "Of a regularisation (default 4)");
  add_number(reweight, "--seed", a.reweighting.seed, any_seed, "Of the sources (default 1)");
}

}  // namespace

void add_measuring_commands(CLI::App& app, Arguments& a) {
  CLI::App& flow = add_command(app, a, Command::flow, "flow", "Wilson flow: energies, the charge, t0 and w0");
  add_flow(flow, a);
  CLI::App& mesons = add_command(app, a, Command::mesons, "mesons", "Meson correlators and the PCAC mass");
  add_mesons(mesons, a);

  CLI::App& spectrum = add_command(app, a, Command::spectrum, "spectrum", "The lowest eigenvalues of M^dagger M");
  add_quarks(spectrum, a);
  add_number(spectrum, "--count", a.spectrum.count, positive, "How many (default 1)");
  add_number(spectrum, "--tolerance", a.spectrum.tolerance, above_zero, "Residual over eigenvalue (default 1e-8)");
  add_number(spectrum, "--seed", a.spectrum.seed, any_seed, "Of the first vectors (default 1)");

  CLI::App& reweight = add_command(app, a, Command::reweight, "reweight", "The sign of det M, and reweighting factors");
  add_reweight(reweight, a);
  for (CLI::App* sub : {&flow, &mesons, &spectrum, &reweight}) add_boundary(*sub, a);

  CLI::App& measure = add_command(app, a, Command::measure, "measure",
                                  "A run file's measurements, on saved configurations that lack them");
  measure.remove_option(measure.get_option("--extents"));
  add_file(measure, "file", a.run_file, "The run file")->required();
  add_time_limit(measure, a);
}

}  // namespace trefoil::cli
