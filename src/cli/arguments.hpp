#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "trefoil/dirac/clover_dirac.hpp"
#include "trefoil/gauge/flow.hpp"
#include "trefoil/gauge/heatbath.hpp"
#include "trefoil/gauge/smearing.hpp"
#include "trefoil/hmc/tune.hpp"
#include "trefoil/io/gauge_file.hpp"
#include "trefoil/measure/mesons.hpp"
#include "trefoil/measure/reweighting.hpp"
#include "trefoil/multigrid/multigrid.hpp"
#include "trefoil/solver/eigenpairs.hpp"
#include "trefoil/solver/solve.hpp"

namespace trefoil::cli {

enum class Command {
  info,
  convert,
  force,
  solve,
  check,
  heatbath,
  hmc,
  tune,
  flow,
  mesons,
  spectrum,
  reweight,
  measure
};

enum Status { done = 0, failed = 1, wrong_usage = 2, out_of_time = 3 };

struct Arguments {
  Command command = Command::info;
  bool json = false;
  bool verbose = false;
  std::optional<Coordinates> ranks{};
  Transport transport = Transport::automatic;
  std::string gauge{};
  GaugeReadOptions read{};
  bool remove_signs = false;
  bool project = false;
  GaugeWriteOptions write{};
  DiracParameters dirac{.even_odd = EvenOdd::asymmetric};
  StoutSmearing stout{.steps = 0};
  bool boundary_is_given = false;  ///< in `read`
  SolverOptions solver{};
  bool use_multigrid = false;
  MultigridOptions multigrid{};
  std::string load_vectors{};
  std::string save_vectors{};
  HeatbathOptions heatbath{};
  int sweeps = 0;
  std::string source{};  ///< or the pseudofermion
  std::optional<Coordinates> point{};
  std::string out{};
  bool overwrite = false;
  std::string run_file{};
  std::optional<double> time_limit{};
  std::optional<int> dry_run_ranks{};  ///< 0 for those of the grid, or of this job
  TuneOptions tune{};
  FlowOptions flow{};
  std::optional<int> flow_steps{};
  bool each_slice = false;
  MesonOptions mesons{};
  std::optional<double> second_kappa{};
  std::optional<double> second_mu{};
  EigenOptions spectrum{};
  ReweightingOptions reweighting{};
  std::optional<Regularisation> regularisation{};
  std::optional<int> degree{};
  SpectralRange range{};
  bool solver_is_given = false;
  std::uint64_t seed = 1;
  bool check = false;
};

/// The arguments, or the status to end with after help or an error, which is printed if `speak` is set.
/// Only then is the output file checked.
std::variant<Arguments, Status> parse_arguments(int argc, char** argv, bool speak);

}  // namespace trefoil::cli
