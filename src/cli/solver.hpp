#pragma once

#include "arguments.hpp"
#include "report.hpp"

namespace trefoil::cli {

/// The solver that the arguments ask for. Multigrid is set up here.
class Solver {
 public:
  Solver(const CloverDirac<double>& m, const Arguments& arguments);

  /// Its options, showing progress under the given label.
  SolverOptions options(const std::string& label);
  /// Adds what multigrid chose.
  void describe(Report& report) const;

 private:
  SolverOptions options_;
  Progress progress_;
  std::optional<Multigrid> multigrid_;
  double setup_seconds_ = 0;
};

}  // namespace trefoil::cli
