/// \file
/// Meson correlators. docs/measurements.md has the formulas.
#pragma once

#include <complex>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "trefoil/dirac/clover_dirac.hpp"
#include "trefoil/gauge/covariant.hpp"
#include "trefoil/gauge/smearing.hpp"
#include "trefoil/solver/solve.hpp"

namespace trefoil {

/// Where a propagator starts.
enum class MesonSource {
  point,       ///< on one site: 12 solves
  wall,        ///< 1 on a whole time slice: 12 solves. The gauge is not fixed.
  stochastic,  ///< random phases on a time slice, the same for each spin: 4 solves
};

/// The gamma matrices at the two ends. Each is a product in the order written, of 1, x, y, z, t and 5, such as "t5".
struct MesonChannel {
  std::string sink = "5";    ///< at time t
  std::string source = "5";  ///< at the source's time
};

/// From a text such as "t5,5", or "x" for the same at both ends, in any letter case. Nothing if it is no channel.
std::optional<MesonChannel> meson_channel(const std::string& text);

/// How `measure_mesons` works.
struct MesonOptions {
  MesonSource source = MesonSource::point;  ///< The other two are divided by the volume of a slice.
  Coordinates site{};                       ///< of a point source; the others take its time
  std::uint64_t seed = 1;                   ///< of a stochastic source
  std::vector<MesonChannel> channels{};     ///< beside pp and ap
  GaussianSmearing smearing{};              ///< of the source; it takes the operator's theta
  bool smears_sink = false;                 ///< likewise
  ApeSmearing ape{ApeSmearing().alpha, 0};  ///< of the operator's links, for that smearing
  SolverOptions solver{};                   ///< with a tolerance of 1e-10 at most, on every slice
  /// If `solver` is CG and turns out slow, a multigrid is made for the call.
  bool multigrid_if_faster = true;
  std::function<void(int solves, int of)> progress{};  ///< called on all ranks before each batch
};

/// Lists over the time, from the source's slice on. A NaN stands for a number that there is none of.
struct Mesons {
  std::vector<double> pp{};  ///< with gamma_5 at both ends
  std::vector<double> ap{};  ///< with gamma_t gamma_5 at the sink
  /// (ap(t + 1) - ap(t - 1)) / (4 pp(t)), before any improvement by c_A.
  std::vector<double> pcac_mass{};
  std::string why_no_pcac_mass{};                             ///< empty where that formula holds
  std::vector<std::vector<std::complex<double>>> channels{};  ///< those of the options
  SolverReport solver{};                                      ///< the worst of all solves
};

/// C(t) = sum_x tr[sink S source gamma_5 S'^dagger gamma_5], with S the inverse of `m` and S' that of `second`. The
/// trace includes the flavours of a doublet.
Mesons measure_mesons(const CloverDirac<double>& m, const CloverDirac<double>& second,
                      const MesonOptions& options = {});
/// With one mass, and half the solves.
Mesons measure_mesons(const CloverDirac<double>& m, const MesonOptions& options = {});

}  // namespace trefoil
