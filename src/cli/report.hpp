// All that the command prints. Only rank 0 speaks.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "trefoil/ensemble/estimate.hpp"
#include "trefoil/lattice/lattice.hpp"
#include "trefoil/solver/solve.hpp"

namespace trefoil::cli {

struct TimeShare {
  std::string name;
  double force_norm;
  double time_share;
};

struct Check {
  double error;
  double limit;
  std::string name{};
  std::string obstacle{};  ///< the message of an error that kept it from finishing

  [[nodiscard]] bool passed() const { return error <= limit; }
};

/// Lists of one length, which a table shows side by side. In JSON each has its own key, and the key of the whole is
/// unused.
using Columns = std::vector<std::pair<std::string, std::vector<double>>>;
using Rows = std::vector<std::vector<double>>;

/// A NaN stands for a number that there is none of.
using Value = std::variant<std::string, int, std::uint64_t, double, Coordinates, std::vector<double>, std::vector<int>,
                           std::vector<Coordinates>, std::vector<TimeShare>, std::vector<Check>,
                           std::vector<std::string>, Columns, Rows>;
using Report = std::vector<std::pair<std::string, Value>>;

/// Adds NAME and NAME_error. If there is no error, NAME_error_reason says why, and if there is no mean NAME_reason too.
void add_estimate(Report& report, const std::string& name, const Estimate& estimate);

inline std::string transport_name(Transport in_use) { return in_use == Transport::staged ? "staged" : "direct"; }

/// To standard output, as one JSON object or as a table.
void print(const Report& report, bool json);

/// Throws an Error that names the checks that have failed, if there are any.
void require_passed(const Report& report);

/// To standard error: what was done beyond what was asked, and what may be wrong.
void tell(const Communicator& comm, const std::string& message);
void warn(const Communicator& comm, const std::string& message);

/// Shows progress on standard error: as one changing line on a terminal, else as lines if `verbose`.
class Progress {
 public:
  Progress(const Communicator& comm, bool verbose);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// Lines that come too fast to be read are dropped.
  void show(const std::string& line);
  /// `options`, reporting to this under the given label.
  SolverOptions watching(SolverOptions options, const std::string& label);

 private:
  bool terminal_;
  bool enabled_;
  std::chrono::steady_clock::time_point last_{};
};

}  // namespace trefoil::cli
