#include "arguments.hpp"

#include <fmt/core.h>

#include "outputs.hpp"
#include "shared_options.hpp"
#include "trefoil/core/build.hpp"

namespace trefoil::cli {
namespace {

std::string version_text() {
  const BuildInfo build = build_info();
  std::string text = "trefoil " TREFOIL_VERSION "\nKokkos " + build.kokkos_version + ", on " + build.backend;
  if (build.vector_bits > 0) text += "\nvectors of " + std::to_string(build.vector_bits) + " bits";
  if (!build.instructions.empty()) text += "\ninstructions: " + build.instructions;
  return text;
}

bool is_given(const CLI::App& sub, const char* name) {
  const CLI::Option* option = sub.get_option_no_throw(name);
  return option != nullptr && option->count() > 0;
}

void require_consistent(const Arguments& a, const CLI::App& sub) {
  const auto refuse_if = [](bool wrong, const char* option, const char* reason) {
    if (wrong) throw CLI::ValidationError(option, reason);
  };
  const BoundaryKind kind = a.read.boundary.kind;
  const bool is_periodic = kind == BoundaryKind::periodic;
  const char* isotropic = "anisotropy is not defined with a --boundary";
  refuse_if(is_given(sub, "--sf-angles") && (is_periodic || kind == BoundaryKind::open), "--sf-angles",
            "it needs --boundary sf or open_sf");
  refuse_if(is_periodic && a.dirac.cf != PerEnd{1, 1}, "--cf", "it needs a --boundary");
  refuse_if(!is_periodic && a.dirac.space_hop != 1, "--space-hop", isotropic);
  refuse_if(!is_periodic && a.dirac.csw_t.value_or(a.dirac.csw) != a.dirac.csw, "--csw-t", isotropic);
  refuse_if(!is_periodic && a.stout.directions == spatial_directions, "--stout-directions", isotropic);
  refuse_if(a.dirac.schur_mu != 0 && a.dirac.even_odd != EvenOdd::asymmetric, "--schur-mu",
            "it needs --even-odd asymmetric");
  refuse_if(a.dirac.epsilon && a.use_multigrid, "--epsilon", "multigrid does not solve a doublet");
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
  app.set_version_flag("--version", version_text);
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
  add_time_limit(hmc, a);
  CLI::Option* dry_run = hmc.add_flag_callback(
      "--dry-run", [&a] { a.dry_run_ranks = a.dry_run_ranks.value_or(0); },
      "Check the file, and print the rank grid, the levels of multigrid and the memory of a rank");
  add_number(hmc, "--rank-count", a.dry_run_ranks, Allowed<int>{"a number of ranks from 1 to 1000000", 1, 1000000},
             "For a dry run (default: those of --ranks, or of this job)")
      ->needs(dry_run);

  CLI::App& tune =
      add_command(app, a, Command::tune, "tune", "Choose splits, levels, steps and solvers for a run file");
  tune.remove_option(tune.get_option("--extents"));
  add_file(tune, "file", a.run_file, "The run file, which needs no [[level]]")->required();
  add_file(tune, "--out", a.out, "Write the tuned run file")->required();
  add_number(tune, "--acceptance", a.tune.acceptance, Allowed<double>{"a number from 0.1 to 0.99", 0.1, 0.99},
             "The least to aim at (default 0.8)");
  add_number(tune, "--trajectories", a.tune.trajectories, positive,
             "About how many check the forecast (default 40, and 6 on a large lattice)");

  add_measuring_commands(app, a);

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
    a.boundary_is_given = is_given(chosen, "--boundary");
    a.solver_is_given = is_given(chosen, "--solver");
    require_consistent(a, chosen);
    if (const std::string fault = speak ? fault_of_outputs(a) : ""; !fault.empty()) throw CLI::ValidationError(fault);
  } catch (const CLI::Success& success) {
    if (speak) app.exit(success);
    return done;
  } catch (const CLI::ParseError& error) {
    if (speak) fmt::print(stderr, "trefoil: {} (see --help)\n", error.what());
    return wrong_usage;
  }
  if (const CLI::App& sub = *app.get_subcommands().front(); !is_given(sub, "--kappa")) {  // for the built-in field
    a.dirac.kappa = 0.125;
    if (!is_given(sub, "--csw")) a.dirac.csw = 1.3;
  }
  return a;
}

}  // namespace trefoil::cli
