#include "arguments.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <limits>

#include "outputs.hpp"

namespace trefoil::cli {
namespace {

/// The values that an option takes, and their name in a message.
template <class T>
struct Allowed {
  const char* description;
  T least = std::numeric_limits<T>::lowest();
  T most = std::numeric_limits<T>::max();

  /// Decimal, with nothing left over. CLI11 would take "010" as octal, "-1" as a huge seed, and "nan" as a number.
  [[nodiscard]] T parse(const std::string& option, const std::string& text) const {
    const std::string word = CLI::detail::trim_copy(text);
    const char* last = word.data() + word.size();
    T value{};
    const auto [end, error] = std::from_chars(word.data() + (word.starts_with('+') ? 1 : 0), last, value);
    if (error == std::errc() && end == last && value >= least && value <= most) return value;
    throw CLI::ValidationError(option, fmt::format("\"{}\" is not {}", text, description));
  }

  [[nodiscard]] std::array<T, 4> parse_four(const std::string& option, const std::string& text) const {
    const std::vector<std::string> words = CLI::detail::split(text, ',');
    if (words.size() != 4) throw CLI::ValidationError(option, fmt::format("\"{}\" is not four numbers X,Y,Z,T", text));
    return {parse(option, words[0]), parse(option, words[1]), parse(option, words[2]), parse(option, words[3])};
  }
};

const Allowed<double> finite{"a finite number"};
const Allowed<int> natural{"a whole number, 0 or above", 0};
const Allowed<std::uint64_t> any_seed{natural.description};
const Allowed<int> positive{"a whole number above 0", 1};

std::vector<std::string> two_words(const std::string& option, const std::string& text, const char* form) {
  std::vector<std::string> words = CLI::detail::split(text, ',');
  if (words.size() != 2) throw CLI::ValidationError(option, fmt::format("\"{}\" is not two numbers {}", text, form));
  return words;
}

template <class T, class Target>
CLI::Option* add_number(CLI::App& app, const std::string& name, Target& target, Allowed<T> allowed,
                        const std::string& help) {
  const auto store = [&target, name, allowed](const std::string& text) { target = allowed.parse(name, text); };
  return app.add_option_function<std::string>(name, store, help)->type_name(std::is_integral_v<T> ? "N" : "NUMBER");
}

template <class T, class Target>
CLI::Option* add_four(CLI::App& app, const std::string& name, Target& target, Allowed<T> allowed,
                      const std::string& help) {
  const auto store = [&target, name, allowed](const std::string& text) { target = allowed.parse_four(name, text); };
  return app.add_option_function<std::string>(name, store, help)->type_name("X,Y,Z,T");
}

template <class T>
CLI::Option* add_choice(CLI::App& app, const std::string& name, T& target, const std::map<std::string, T>& choices,
                        const std::string& help) {
  const auto store = [&target, choices](const std::string& text) { target = choices.at(text); };
  return app.add_option_function<std::string>(name, store, help)->transform(CLI::IsMember(choices, CLI::ignore_case));
}

CLI::Option* add_file(CLI::App& app, const std::string& name, std::string& target, const std::string& help) {
  // An unset shell variable must not select the built-in field, or drop an output.
  const auto named = [](const std::string& text) { return std::string(text.empty() ? "the file name is empty" : ""); };
  return app.add_option(name, target, help)->type_name("FILE")->check(named);
}

CLI::App& add_command(CLI::App& app, Arguments& a, Command command, const std::string& name, const std::string& help) {
  CLI::App& sub = *app.add_subcommand(name, help)->callback([&a, command] { a.command = command; });
  add_four(sub, "--ranks", a.ranks, positive, "Ranks along each direction (default: the grid with the least surface)");
  add_four(sub, "--extents", a.read.extents, positive, "Extents, where no gauge file states them");
  sub.add_flag("--ignore-checksum", a.read.ignore_checksum, "Read a gauge file whose checksum is wrong");
  add_choice(sub, "--gauge-format", a.read.format,
             {{"openqcd", GaugeFormat::openqcd}, {"ddalphaamg", GaugeFormat::ddalphaamg}},
             "Of a gauge file whose content leaves that open");
  sub.add_flag("--remove-signs", a.remove_signs,
               "Undo an antiperiodic sign that is folded into the links, whatever theta is");
  sub.add_flag("--project", a.project, "Project the links that are read onto SU(3)");
  sub.add_flag_callback(
      "--gpu-aware-mpi", [&a] { a.transport = Transport::direct; }, "Hand device memory to MPI");
  sub.add_flag("--json", a.json, "Print one JSON object");
  sub.add_flag("--verbose", a.verbose, "Show progress even if standard error is not a terminal");
  return sub;
}

/// An option that is given once for each coarse level.
CLI::Option* add_per_level(CLI::App& app, const std::string& name, const std::function<void(const std::string&)>& store,
                           const std::string& help) {
  return app.add_option(name, help)->expected(1)->take_all()->each(store)->group("Multigrid");
}

void add_multigrid(CLI::App& sub, Arguments& a) {
  MultigridOptions& options = a.multigrid;
  const auto block = [&](const std::string& text) { options.blocks.push_back(positive.parse_four("--block", text)); };
  const auto count = [&](const std::string& text) { options.vectors.push_back(positive.parse("--vectors", text)); };
  const auto factor = [&](const std::string& text) { options.mu_factors.push_back(finite.parse("--mu-factor", text)); };
  add_per_level(sub, "--block", block, "Once for each coarse level (default: chosen)")->type_name("X,Y,Z,T");
  add_per_level(sub, "--vectors", count, "Once for each coarse level (default 24)")->type_name("N");
  add_per_level(sub, "--mu-factor", factor, "Once for each coarse level (default 1, and 4 on the last of several)")
      ->type_name("NUMBER");
  CLI::Option* rounds =
      add_number(sub, "--setup-rounds", options.setup_rounds, natural, "Of inverse iteration (default 5)");
  rounds->group("Multigrid");
  add_file(sub, "--save-vectors", a.save_vectors, "Write the vectors after the set-up")->group("Multigrid");
  add_file(sub, "--load-vectors", a.load_vectors, "Take saved vectors in place of a set-up")
      ->group("Multigrid")
      ->excludes(rounds);
}

void add_boundary(CLI::App& sub, Arguments& a) {
  std::map<std::string, BoundaryKind> kinds;
  for (const BoundaryKind kind : boundary_kinds) kinds[boundary_name(kind)] = kind;
  add_choice(sub, "--boundary", a.read.boundary.kind, kinds, "In time (default periodic)");
  add_four(sub, "--sf-angles", a.read.boundary.sf_angles, finite, "Of the fixed links at both ends (default 0)")
      ->type_name("A,B,A',B'");
}

/// The options that only some actions need.
void add_variants(CLI::App& sub, Arguments& a) {
  add_choice(sub, "--clover", a.dirac.clover,
             {{"standard", CloverKind::standard}, {"exponential", CloverKind::exponential}},
             "Site term (default standard)");
  add_number(sub, "--epsilon", a.dirac.epsilon, finite, "Mass splitting; it makes the quarks a doublet");
  add_number(sub, "--space-hop", a.dirac.space_hop, finite, "Factor of the hops in space (default 1)");
  add_number(sub, "--csw-t", a.dirac.csw_t, finite, "Clover coefficient of the temporal planes (default --csw)");
  const auto cf = [&a](const std::string& text) {
    const std::vector<std::string> words = two_words("--cf", text, "FIRST,LAST");
    a.dirac.cf = {finite.parse("--cf", words[0]), finite.parse("--cf", words[1])};
  };
  sub.add_option_function<std::string>("--cf", cf, "Boundary coefficients of the quarks (default 1,1)")
      ->type_name("FIRST,LAST");
  const auto stout = [&a](const std::string& text) {
    const std::vector<std::string> words = two_words("--stout", text, "RHO,STEPS");
    a.stout.rho = Allowed<double>{"a rho from -1 to 1", -1, 1}.parse("--stout", words[0]);
    a.stout.steps = Allowed<int>{"a number of steps from 0 to 64", 0, 64}.parse("--stout", words[1]);
  };
  CLI::Option* smearing = sub.add_option_function<std::string>("--stout", stout, "The quarks see smeared links");
  smearing->type_name("RHO,STEPS");
  add_choice(sub, "--stout-directions", a.stout.directions,
             {{"all", StoutSmearing().directions}, {"space", spatial_directions}}, "Of that smearing (default all)")
      ->needs(smearing);
}

void require_consistent(const Arguments& a, const CLI::App& sub) {
  const auto refuse_if = [](bool wrong, const char* option, const char* reason) {
    if (wrong) throw CLI::ValidationError(option, reason);
  };
  const BoundaryKind kind = a.read.boundary.kind;
  const bool is_periodic = kind == BoundaryKind::periodic;
  const char* isotropic = "anisotropy is not defined with a --boundary";
  const CLI::Option* angles = sub.get_option_no_throw("--sf-angles");
  refuse_if(angles != nullptr && angles->count() > 0 && (is_periodic || kind == BoundaryKind::open), "--sf-angles",
            "it needs --boundary sf or open_sf");
  refuse_if(is_periodic && a.dirac.cf != PerEnd{1, 1}, "--cf", "it needs a --boundary");
  refuse_if(!is_periodic && a.dirac.space_hop != 1, "--space-hop", isotropic);
  refuse_if(!is_periodic && a.dirac.csw_t.value_or(a.dirac.csw) != a.dirac.csw, "--csw-t", isotropic);
  refuse_if(!is_periodic && a.stout.directions == spatial_directions, "--stout-directions", isotropic);
  refuse_if(a.dirac.schur_mu != 0 && a.dirac.even_odd != EvenOdd::asymmetric, "--schur-mu",
            "it needs --even-odd asymmetric");
  refuse_if(a.dirac.epsilon && a.use_multigrid, "--epsilon", "multigrid does not solve a doublet");
}

void add_operator(CLI::App& sub, Arguments& a) {
  CLI::Option* kappa = add_number(sub, "--kappa", a.dirac.kappa, finite, "Hopping parameter");
  add_file(sub, "--gauge", a.gauge, "Gauge file")->needs(kappa);
  add_number(sub, "--csw", a.dirac.csw, finite, "Clover coefficient (default 0)");
  add_number(sub, "--mu", a.dirac.mu, finite, "Twisted mass (default 0)");
  add_variants(sub, a);
  add_number(sub, "--schur-mu", a.dirac.schur_mu, finite, "Twist of the asymmetric Schur operator alone (default 0)");
  add_four(sub, "--theta", a.dirac.theta, finite, "Boundary phases over pi (default 0,0,0,1)");
  add_choice(sub, "--even-odd", a.dirac.even_odd,
             {{"asymmetric", EvenOdd::asymmetric}, {"symmetric", EvenOdd::symmetric}, {"none", EvenOdd::none}},
             "Schur form (default asymmetric)");
  add_choice(sub, "--parity", a.dirac.parity, {{"even", Parity::even}, {"odd", Parity::odd}},
             "Its parity (default even)");
  add_number(sub, "--tolerance", a.solver.tolerance, Allowed<double>{"a number between 0 and 1", 1e-300, 1 - 1e-16},
             "Relative residual to reach (default 1e-10)");
  add_number(sub, "--max-iterations", a.solver.max_iterations, positive, "Iteration limit (default 10000)");
  add_choice(sub, "--solver", a.solver.method,
             {{"cg", Method::cg}, {"bicgstab", Method::bicgstab}, {"gcr", Method::gcr}, {"multigrid", Method::gcr}},
             "Solver (default cg)");
  add_multigrid(sub, a);
  add_choice(sub, "--inner", a.solver.inner,
             {{"automatic", InnerPrecision::automatic},
              {"16bit", InnerPrecision::fixed16},
              {"single", InnerPrecision::single},
              {"double", InnerPrecision::full}},
             "Precision of its iterations (default automatic)");
}

/// Whether the command asks for multigrid. Its options are refused without it, but for the levels that `check` tries.
bool asks_for_multigrid(const CLI::App& sub) {
  const CLI::Option* solver = sub.get_option_no_throw("--solver");
  if (solver != nullptr && solver->count() > 0 && solver->as<std::string>() == "multigrid") return true;
  for (const CLI::Option* option : sub.get_options()) {
    if (option->get_group() != "Multigrid" || option->count() == 0) continue;
    if (sub.get_name() == "check" && (option->get_name() == "--block" || option->get_name() == "--vectors")) continue;
    throw CLI::ValidationError(option->get_name(), "it needs --solver multigrid");
  }
  return false;
}

}  // namespace

std::variant<Arguments, Status> parse_arguments(int argc, char** argv, bool speak) {
  Arguments a;
  CLI::App app("Lattice QCD with Wilson-clover and twisted-clover quarks. Runs alone or under mpiexec.", "trefoil");
  app.set_version_flag("--version", "trefoil " TREFOIL_VERSION);
  app.require_subcommand(0, 1);

  CLI::App& info = add_command(app, a, Command::info, "info", "Read and verify a gauge file");
  add_file(info, "file", a.gauge, "NERSC, ILDG, SciDAC, MILC, openQCD, DDalphaAMG or .npy")->required();

  CLI::App& convert = add_command(app, a, Command::convert, "convert", "Rewrite a gauge file in another format");
  add_file(convert, "in", a.gauge, "The gauge file")->required();
  add_file(convert, "out", a.out, "The new one")->required();
  add_choice(convert, "--format", a.write.format,
             {{"ildg", GaugeFormat::ildg},
              {"nersc", GaugeFormat::nersc},
              {"milc", GaugeFormat::milc},
              {"openqcd", GaugeFormat::openqcd},
              {"npy", GaugeFormat::npy}},
             "Its format")
      ->required();
  add_choice(convert, "--precision", a.write.precision, {{"32", 32}, {"64", 64}}, "Bits (default 64, but 32 for MILC)");

  const char* built_in =
      "Without --gauge it uses a built-in 8^4 field, and then without --kappa, kappa 0.125 and csw 1.3.";
  CLI::App& force = add_command(app, a, Command::force, "force", "Action and force of two flavours");
  force.footer(built_in);
  add_operator(force, a);
  CLI::Option* phi = add_file(force, "--phi", a.source, "Pseudofermion, as .npy");
  add_number(force, "--seed", a.seed, any_seed, "Seed of a Gaussian pseudofermion (default 1)")->excludes(phi);
  add_file(force, "--out", a.out, "Write the force, as .npy");
  force.add_flag("--check", a.check, "Compare the force with a finite difference of the action");

  CLI::App& solve = add_command(app, a, Command::solve, "solve", "Solve M x = b on the whole lattice");
  add_operator(solve, a);
  solve.get_option("--gauge")->required();
  CLI::Option* point =
      add_four(solve, "--point", a.point, natural, "Solve the 12 point sources at a site, and print the pion");
  add_file(solve, "--source", a.source, "The source b, as .npy")->excludes(point);
  add_file(solve, "--out", a.out, "Write the solution, as .npy")->excludes(point);

  CLI::App& check = add_command(app, a, Command::check, "check",
                                "Certify this build, machine, rank grid and configuration before a long run");
  check.footer(built_in);
  add_operator(check, a);
  add_number(check, "--seed", a.seed, any_seed, "Seed of the random fields (default 1)");

  CLI::App& heatbath =
      add_command(app, a, Command::heatbath, "heatbath", "A quenched configuration, from a cold start");
  for (const char* name : {"--ignore-checksum", "--gauge-format", "--remove-signs", "--project"}) {
    heatbath.remove_option(heatbath.get_option(name));
  }
  heatbath.get_option("--extents")->required()->description("Extents of the lattice");
  add_number(heatbath, "--beta", a.heatbath.beta, Allowed<double>{"a finite number, 0 or above", 0},
             "Coupling of the Wilson action")
      ->required();
  add_number(heatbath, "--sweeps", a.sweeps, natural, "Heatbath sweeps")->required();
  add_number(heatbath, "--over-relaxations", a.heatbath.over_relaxations, natural, "After each sweep (default 4)");
  add_number(heatbath, "--seed", a.heatbath.seed, any_seed, "Seed (default: a new one, which is printed)");
  add_file(heatbath, "--out", a.out, "Write the links, as ILDG or, if the name ends so, as .npy");

  CLI::App& hmc = add_command(app, a, Command::hmc, "hmc", "Generate an ensemble, or continue one");
  hmc.remove_option(hmc.get_option("--extents"));
  add_file(hmc, "file", a.run_file, "The run file, in TOML")->required();

  CLI::App& tune =
      add_command(app, a, Command::tune, "tune", "Choose splits, levels, steps and solvers for a run file");
  tune.remove_option(tune.get_option("--extents"));
  add_file(tune, "file", a.run_file, "The run file, which needs no [[level]]")->required();
  add_file(tune, "--out", a.out, "Write the tuned run file")->required();
  add_number(tune, "--acceptance", a.tune.acceptance, Allowed<double>{"a number from 0.1 to 0.99", 0.1, 0.99},
             "The least to aim at (default 0.8)");
  add_number(tune, "--trajectories", a.tune.trajectories, positive,
             "About how many check the forecast (default 40, and 10 on a large lattice)");

  for (CLI::App* sub : {&info, &convert, &force, &solve, &check, &heatbath}) add_boundary(*sub, a);
  for (CLI::App* sub : {&convert, &force, &solve, &check, &heatbath, &tune}) {
    sub->add_flag("--overwrite", a.overwrite, "Let an output replace a gauge configuration");
  }

  try {
    app.parse(argc, argv);
    if (app.get_subcommands().empty()) throw CLI::RequiredError("A command");
    if (solve.parsed() && !a.point && a.source.empty()) throw CLI::RequiredError("--source or --point");
    const CLI::App& chosen = *app.get_subcommands().front();
    a.use_multigrid = asks_for_multigrid(chosen);
    a.boundary_is_given = !hmc.parsed() && !tune.parsed() && chosen.count("--boundary") > 0;
    require_consistent(a, chosen);
    if (const std::string fault = speak ? fault_of_outputs(a) : ""; !fault.empty()) throw CLI::ValidationError(fault);
  } catch (const CLI::Success& success) {
    if (speak) app.exit(success);
    return done;
  } catch (const CLI::ParseError& error) {
    if (speak) fmt::print(stderr, "trefoil: {} (see --help)\n", error.what());
    return wrong_usage;
  }
  for (const CLI::App* sub : {&force, &check}) {
    if (!sub->parsed() || sub->count("--kappa") > 0) continue;
    a.dirac.kappa = 0.125;
    if (sub->count("--csw") == 0) a.dirac.csw = 1.3;
  }
  return a;
}

}  // namespace trefoil::cli
