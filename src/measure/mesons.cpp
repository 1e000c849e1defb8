#include "trefoil/measure/mesons.hpp"

#include <algorithm>

#include "core/collective.hpp"
#include "dirac/dirac.hpp"
#include "field/checks.hpp"
#include "measure/automatic_solver.hpp"
#include "measure/gamma.hpp"
#include "measure/pcac.hpp"
#include "trefoil/dirac/solve.hpp"

namespace trefoil {
namespace {

using namespace detail;
using Correlator = std::vector<std::complex<double>>;

void check_source(const Lattice& lattice, const MesonOptions& options) {
  for (int mu = 0; mu < 4; ++mu) {
    if (options.site[mu] >= 0 && options.site[mu] < lattice.extents()[mu]) continue;
    fail("the source has {} = {}, beyond the extent {}", direction_name(mu), options.site[mu], lattice.extents()[mu]);
  }
  if (!boundary_of(lattice).has_quarks(options.site[3] - lattice.origin()[3])) {
    fail("the source is on the slice {}, which has no quarks", options.site[3]);
  }
}

/// Solves for the sources of one colour at a time.
class Propagators {
 public:
  Propagators(const CloverDirac<double>& lightest, const MesonOptions& options, int solves)
      : options_(options),
        solves_(solves),
        solver_(lightest, strict(options.solver), options.multigrid_if_faster, solves) {
    if (options.smearing.steps == 0) return;
    ape_smear(links_.emplace(lightest.links().lattice()), lightest.links(), options.ape);
  }

  SpinorField<double> of_colour(const CloverDirac<double>& m, int colour) {
    if (options_.progress) options_.progress(done_, solves_);
    const int flavours = m.parameters().flavours();
    SpinorField<double> b(m.links().lattice(), {.batch = 4 * flavours, .flavours = flavours});
    fill_sources(b, options_, colour);
    const GaussianSmearing smearing{options_.smearing.width, options_.smearing.steps, m.parameters().theta};
    if (links_) gaussian_smear(b, *links_, smearing);
    const SolverReport solved = solver_([&](const SolverOptions& options) { return solve_dirac(b, m, b, options); });
    worst = {std::max(worst.iterations, solved.iterations), std::max(worst.residual, solved.residual)};
    if (links_ && options_.smears_sink) gaussian_smear(b, *links_, smearing);
    done_ += b.batch();
    return b;
  }

  SolverReport worst;

 private:
  /// So that each slice is right to 1e-6, however small it is.
  static SolverOptions strict(SolverOptions options) {
    options.tolerance = std::min(options.tolerance, 1e-10);
    options.stop = Stop::every_slice;
    options.start = Start::zero;
    return options;
  }

  const MesonOptions& options_;
  int solves_;
  int done_ = 0;
  AutomaticSolver solver_;
  std::optional<GaugeField<double>> links_;  ///< for the smearing
};

Mesons mesons_of(const CloverDirac<double>& m, const CloverDirac<double>* second, const MesonOptions& options) {
  const Lattice& lattice = m.links().lattice();
  const Call call(lattice);
  std::vector<std::pair<SpinMatrix, SpinMatrix>> matrices;
  agree(lattice.communicator(), [&] {
    check_source(lattice, options);
    std::vector<MesonChannel> channels{{"5", "5"}, {"t5", "5"}};
    channels.insert(channels.end(), options.channels.begin(), options.channels.end());
    const SpinMatrix gamma5 = gamma_matrix("5");
    for (const auto& [sink, source] : channels)
      matrices.emplace_back(gamma5 * gamma_matrix(sink), gamma_matrix(source) * gamma5);
  });

  const int colours = options.source == MesonSource::stochastic ? 1 : 3;
  const bool second_is_lighter = second != nullptr && second->parameters().kappa > m.parameters().kappa;
  Propagators propagators(second_is_lighter ? *second : m, options,
                          4 * m.parameters().flavours() * colours * (second != nullptr ? 2 : 1));
  const int slices = lattice.extents()[3];
  const double weight = options.source == MesonSource::point ? 1 : slices / static_cast<double>(lattice.volume());
  std::vector<Correlator> sums(matrices.size(), Correlator(slices));
  for (int colour = 0; colour < colours; ++colour) {
    const SpinorField<double> x = propagators.of_colour(m, colour);
    const SpinorField<double> y = second != nullptr ? propagators.of_colour(*second, colour) : share(x);
    for (std::size_t k = 0; k < matrices.size(); ++k) {
      const Correlator found = contract(y, matrices[k].first, x, matrices[k].second);
      for (int t = 0; t < slices; ++t) sums[k][t] += weight * found[(options.site[3] + t) % slices];
    }
  }

  Mesons mesons{.channels = {sums.begin() + 2, sums.end()}, .solver = propagators.worst};
  mesons.why_no_pcac_mass = why_no_pcac_mass(m.parameters(), options);
  for (int t = 0; t < slices; ++t) {
    mesons.pp.push_back(sums[0][t].real());
    mesons.ap.push_back(sums[1][t].real());
  }
  for (int t = 0; t < slices; ++t)
    mesons.pcac_mass.push_back(mesons.why_no_pcac_mass.empty() ? pcac_mass(mesons.pp, mesons.ap, t) : NAN);
  return mesons;
}

}  // namespace

std::optional<MesonChannel> meson_channel(const std::string& text) {
  const std::size_t comma = text.find(',');
  const MesonChannel channel{lower_case(std::string(trimmed(text.substr(0, comma)))),
                             lower_case(std::string(trimmed(text.substr(comma == std::string::npos ? 0 : comma + 1))))};
  if (!is_gamma_product(channel.sink) || !is_gamma_product(channel.source)) return {};
  return channel;
}

Mesons measure_mesons(const CloverDirac<double>& m, const CloverDirac<double>& second, const MesonOptions& options) {
  require_same_lattice("mesons", m.links(), second.links());
  if (m.parameters().flavours() != second.parameters().flavours())
    fail("mesons: only one of the operators is a doublet");
  return mesons_of(m, &second, options);
}

Mesons measure_mesons(const CloverDirac<double>& m, const MesonOptions& options) {
  return mesons_of(m, nullptr, options);
}

}  // namespace trefoil
