#include "shared_options.hpp"

namespace trefoil::cli {
namespace {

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

}  // namespace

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
  CLI::Option* transport =
      add_choice(sub, "--transport", a.transport,
                 {{"automatic", Transport::automatic}, {"staged", Transport::staged}, {"direct", Transport::direct}},
                 "Whether halos pass through the host (default: only if MPI takes no device memory)");
  sub.add_flag_callback(
         "--gpu-aware-mpi", [&a] { a.transport = Transport::direct; }, "The same as --transport direct")
      ->excludes(transport);
  sub.add_flag("--json", a.json, "Print one JSON object");
  sub.add_flag("--verbose", a.verbose, "Show progress even if standard error is not a terminal");
  return sub;
}

void add_time_limit(CLI::App& sub, Arguments& a) {
  // Batch systems disagree on what 30 and 12:00 mean, so neither is taken.
  const auto store = [&a](const std::string& text) {
    const std::string word = CLI::detail::trim_copy(text);
    const std::map<char, double> units{{'s', 1}, {'m', 60}, {'h', 3600}, {'d', 86400}};
    const Allowed<double> amount{"a time above 0", 1e-9, 1e9};
    const std::vector<std::string> clock = CLI::detail::split(word, ':');
    if (clock.size() == 1 && !word.empty() && units.contains(word.back())) {
      a.time_limit = amount.parse("--time-limit", word.substr(0, word.size() - 1)) * units.at(word.back());
      return;
    }
    if (clock.size() != 3)
      throw CLI::ValidationError("--time-limit", fmt::format("\"{}\" is not like 90m, 12h or 1-12:00:00", text));
    const auto number = [](const std::string& digits) -> double { return natural.parse("--time-limit", digits); };
    const std::size_t dash = clock[0].find('-');
    const double days = dash == std::string::npos ? 0 : number(clock[0].substr(0, dash));
    a.time_limit = ((days * 24 + number(clock[0].substr(dash + 1))) * 60 + number(clock[1])) * 60 + number(clock[2]);
    if (a.time_limit == 0) throw CLI::ValidationError("--time-limit", "it must be above 0");
  };
  sub.add_option_function<std::string>("--time-limit", store, "Stop before that, with status 3 if there is work left")
      ->type_name("TIME");
}

void add_boundary(CLI::App& sub, Arguments& a) {
  std::map<std::string, BoundaryKind> kinds;
  for (const BoundaryKind kind : boundary_kinds) kinds[boundary_name(kind)] = kind;
  add_choice(sub, "--boundary", a.read.boundary.kind, kinds, "In time (default periodic)");
  add_four(sub, "--sf-angles", a.read.boundary.sf_angles, finite, "Of the fixed links at both ends (default 0)")
      ->type_name("A,B,A',B'");
}

void add_quarks(CLI::App& sub, Arguments& a) {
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
}

void add_operator(CLI::App& sub, Arguments& a) {
  add_quarks(sub, a);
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

}  // namespace trefoil::cli
