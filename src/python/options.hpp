// The members of each struct of options, as Python shows them.
#pragma once

#include "records.hpp"

namespace trefoil::python {

template <>
struct Options<TimeBoundary> {
  using T = TimeBoundary;
  static constexpr const char* name = "TimeBoundary";
  static constexpr std::tuple members{
      Member{"kind", &T::kind, "Of both ends."},
      Member{"sf_angles", &T::sf_angles, "The angles A and B of the fixed links at t = 0, then those at t = N."}};
};

template <>
struct Options<LatticeOptions> {
  using T = LatticeOptions;
  static constexpr const char* name = "LatticeOptions";
  static constexpr std::tuple members{
      Member{"ranks", &T::ranks, "The ranks along x, y, z and t. By default, the grid with the least surface."},
      Member{"position", &T::position, "This rank's place in that grid. By default, `placement` decides."},
      Member{"transport", &T::transport, "Whether halos pass through the host."},
      Member{"boundary", &T::boundary, "In time. Space is always periodic."},
      Member{"placement", &T::placement, "Which block a rank gets."}};
};

template <>
struct Options<GaugeOptions> {
  using T = GaugeOptions;
  static constexpr const char* name = "GaugeOptions";
  static constexpr std::tuple members{
      Member{"format", &T::format, "Links of fewer than 18 reals must be in SU(3) to 1e-12."}};
};

template <>
struct Options<SpinorOptions> {
  using T = SpinorOptions;
  static constexpr const char* name = "SpinorOptions";
  static constexpr std::tuple members{Member{"parity", &T::parity, "The sites that the field holds."},
                                      Member{"batch", &T::batch, "How many spinors it holds on each site, up to 1024."},
                                      Member{"flavours", &T::flavours, "2 for the vectors of a doublet."}};
};

template <>
struct Options<GaugeReadOptions> {
  using T = GaugeReadOptions;
  static constexpr const char* name = "GaugeReadOptions";
  static constexpr std::tuple members{
      Member{"ignore_checksum", &T::ignore_checksum, "Reports a wrong checksum instead of failing."},
      Member{"format", &T::format, "Refuses any other. It decides between openQCD and DDalphaAMG."},
      Member{"extents", &T::extents, "For a file that states none."},
      Member{"boundary", &T::boundary, "For a file that states none."}};
};

template <>
struct Options<GaugeWriteOptions> {
  using T = GaugeWriteOptions;
  static constexpr const char* name = "GaugeWriteOptions";
  static constexpr std::tuple members{
      Member{"format", &T::format, "Any but SciDAC and DDalphaAMG."},
      Member{"precision", &T::precision, "64 or 32. By default, the most that the format has."},
      Member{"note", &T::note, "For ILDG: up to 64 KiB of text."}};
};

template <>
struct Options<StoutSmearing> {
  using T = StoutSmearing;
  static constexpr const char* name = "StoutSmearing";
  static constexpr std::tuple members{
      Member{"rho", &T::rho, "The weight of the staples, at most 1 in size."},
      Member{"steps", &T::steps, "From 0 to 64."},
      Member{"directions", &T::directions,
             "For x, y, z and t: whether links along it move, and staples along it count."}};
};

template <>
struct Options<ApeSmearing> {
  using T = ApeSmearing;
  static constexpr const char* name = "ApeSmearing";
  static constexpr std::tuple members{Member{"alpha", &T::alpha, "The weight of the staples, from 0 to 1."},
                                      Member{"steps", &T::steps, "From 0 to 1000."}};
};

template <>
struct Options<GaussianSmearing> {
  using T = GaussianSmearing;
  static constexpr const char* name = "GaussianSmearing";
  static constexpr std::tuple members{Member{"width", &T::width, "On unit links, a point becomes exp(-r^2 / width^2)."},
                                      Member{"steps", &T::steps, "At least 3 width^2 / 2."},
                                      Member{"theta", &T::theta, "Boundary phases over pi."}};
};

template <>
struct Options<FlowOptions> {
  using T = FlowOptions;
  static constexpr const char* name = "FlowOptions";
  static constexpr std::tuple members{
      Member{"step", &T::step, "A fixed step. By default the steps adapt."},
      Member{"time", &T::time, "Where the flow ends. By default, once it has passed t0 and w0."},
      Member{"reach", &T::reach, "It passes this many times the level 0.3 that defines those."},
      Member{"least_time", &T::least_time, "It does not end for that before this time."},
      Member{"tolerance", &T::tolerance, "Of an adaptive step."},
      Member{"anisotropy", &T::anisotropy, "The spatial over the temporal spacing."},
      Member{"slices", &T::slices, "The first and the last time slice of the mean energies."},
      Member{"progress", &T::progress, "Called with the flow time after each measurement."}};
};

template <>
struct Options<DiracParameters> {
  using T = DiracParameters;
  static constexpr const char* name = "DiracParameters";
  static constexpr std::tuple members{
      Member{"kappa", &T::kappa, "1 / (2 m + 8). It must be given."},
      Member{"csw", &T::csw, "The clover coefficient; 0 gives Wilson quarks."},
      Member{"mu", &T::mu, "The twisted mass."},
      Member{"theta", &T::theta, "Boundary phases over pi, along x, y, z and t."},
      Member{"even_odd", &T::even_odd, "The full operator, or a Schur form."},
      Member{"parity", &T::parity, "The sites of a Schur form."},
      Member{"inverse", &T::inverse, "Whether the inverse of the site term is kept in memory."},
      Member{"link_check", &T::link_check, "Whether links that are far from SU(3) are refused."},
      Member{"schur_mu", &T::schur_mu, "A twist of the asymmetric Schur form alone."},
      Member{"clover", &T::clover, "The standard or the exponential clover term."},
      Member{"epsilon", &T::epsilon, "Any number makes a non-degenerate doublet, with this splitting."},
      Member{"space_hop", &T::space_hop, "Multiplies the hops in space."},
      Member{"csw_t", &T::csw_t, "In place of csw on the temporal planes."},
      Member{"cf", &T::cf, "The improvement coefficients at the two ends of a boundary in time."}};
};

template <>
struct Options<MultigridOptions> {
  using T = MultigridOptions;
  static constexpr const char* name = "MultigridOptions";
  static constexpr std::tuple members{
      Member{"blocks", &T::blocks, "For each coarse level, in sites of the level above. By default they are chosen."},
      Member{"vectors", &T::vectors, "For each coarse level; by default 24."},
      Member{"mu_factors", &T::mu_factors, "Each level's twisted mass over that of the fine operator."},
      Member{"setup_rounds", &T::setup_rounds, "Of inverse iteration on the vectors."},
      Member{"refresh_rounds", &T::refresh_rounds, "The same, in a refresh."},
      Member{"refresh_factor", &T::refresh_factor,
             "The vectors are refreshed once a solve needs this many times the iterations."},
      Member{"smoothing_steps", &T::smoothing_steps, "On the fine level, from 1 to 8."},
      Member{"memory_limit", &T::memory_limit, "Bytes on each rank. By default, what is free."},
      Member{"seed", &T::seed, "Of the random vectors that a set-up starts from."}};
};

template <>
struct Options<SolverOptions> {
  using T = SolverOptions;
  static constexpr const char* name = "SolverOptions";
  static constexpr std::tuple members{
      Member{"tolerance", &T::tolerance, "Of the residual, relative to the source."},
      Member{"max_iterations", &T::max_iterations, "It is an error if they do not suffice."},
      Member{"method", &T::method, "It is not used with a multigrid."},
      Member{"inner", &T::inner, "The precision of the iterations, not of the result."},
      Member{"start", &T::start, "From zero, or from the x that is passed in."},
      Member{"restart", &T::restart, "The most directions that GCR keeps."},
      Member{"multigrid", &T::multigrid, "Solves by GCR with this as its preconditioner."},
      Member{"progress", &T::progress, "Called with a `SolverReport` after each iteration."},
      Member{"stop", &T::stop, "Whether every time slice must meet the tolerance too."}};
};

template <>
struct Options<EigenOptions> {
  using T = EigenOptions;
  static constexpr const char* name = "EigenOptions";
  static constexpr std::tuple members{
      Member{"count", &T::count, "How many eigenpairs, at most 256."},
      Member{"tolerance", &T::tolerance, "Of a residual, over its eigenvalue."},
      Member{"max_applications", &T::max_applications, "Of M^dagger M; more are an error."},
      Member{"seed", &T::seed, "Of the vectors that it starts from."},
      Member{"progress", &T::progress,
             "Called after each restart, with the applications and the pairs that have converged."}};
};

template <>
struct Options<ForceOptions> {
  using T = ForceOptions;
  static constexpr const char* name = "ForceOptions";
  static constexpr std::tuple members{
      Member{"coefficient", &T::coefficient, "Scales the force. A step of molecular dynamics has -dt."},
      Member{"update", &T::update, "Whether the force is added to the momentum, or replaces it."},
      Member{"solver", &T::solver, "For any solve."}};
};

template <>
struct Options<DerivativeCheckOptions> {
  using T = DerivativeCheckOptions;
  static constexpr const char* name = "DerivativeCheckOptions";
  static constexpr std::tuple members{Member{"step", &T::step, "Of the finite difference."},
                                      Member{"seed", &T::seed, "Of its direction."}};
};

template <>
struct Options<GaugeCouplings> {
  using T = GaugeCouplings;
  static constexpr const char* name = "GaugeCouplings";
  static constexpr std::tuple members{
      Member{"c1", &T::c1, "The weight of rectangles: 0 for Wilson, `symanzik_c1` or `iwasaki_c1`."},
      Member{"cg", &T::cg, "The improvement coefficients at the two ends of a boundary in time."}};
};

template <>
struct Options<LoopWeights> {
  using T = LoopWeights;
  static constexpr const char* name = "LoopWeights";
  static constexpr std::tuple members{
      Member{"space_plaquette", &T::space_plaquette, "In the planes xy, xz and yz."},
      Member{"time_plaquette", &T::time_plaquette, "In the other planes."},
      Member{"space_rectangle", &T::space_rectangle, "Without a step in time."},
      Member{"wide_rectangle", &T::wide_rectangle, "With two steps in space, and one in time."},
      Member{"tall_rectangle", &T::tall_rectangle, "With one step in space, and two in time."}};
};

template <>
struct Options<FermionOptions> {
  using T = FermionOptions;
  static constexpr const char* name = "FermionOptions";
  static constexpr std::tuple members{
      Member{"force_tolerance", &T::force_tolerance, "Of the solves in molecular dynamics."},
      Member{"action_tolerance", &T::action_tolerance, "Of those for the action and the pseudofermion."},
      Member{"solver", &T::solver, "Its tolerance and its start are not used."},
      Member{"history", &T::history, "How many earlier solutions a force's solve starts from."}};
};

template <>
struct Options<Regularisation> {
  using T = Regularisation;
  static constexpr const char* name = "Regularisation";
  static constexpr std::tuple members{Member{"kind", &T::kind, "Of the weight."},
                                      Member{"mu", &T::mu, "The twisted mass, above 0."}};
};

template <>
struct Options<SpectralRange> {
  using T = SpectralRange;
  static constexpr const char* name = "SpectralRange";
  static constexpr std::tuple members{Member{"least", &T::least, "Above 0."},
                                      Member{"largest", &T::largest, "At most 1e12 times as much."}};
};

template <>
struct Options<RationalPiece> {
  using T = RationalPiece;
  static constexpr const char* name = "RationalPiece";
  static constexpr std::tuple members{
      Member{"options", &T::options, "Without a history."},
      Member{"force_accuracy", &T::force_accuracy, "The relative error of the approximation in its force."},
      Member{"pseudofermions", &T::pseudofermions, "From 1 to 8."}};
};

template <>
struct Options<RationalSplit> {
  using T = RationalSplit;
  static constexpr const char* name = "RationalSplit";
  static constexpr std::tuple members{
      Member{"schur_mu", &T::schur_mu, "The twists between the pieces, positive and rising."},
      Member{"pieces", &T::pieces, "One more than the twists, or none for the defaults."},
      Member{"range", &T::range, "Of M^dagger M. By default each trajectory measures it."},
      Member{"force_range", &T::force_range, "That of the approximations in the forces; by default, `range`."},
      Member{"degree", &T::degree, "A fixed number of poles. Averages must then be reweighted."}};
};

template <>
struct Options<IntegratorLevel> {
  using T = IntegratorLevel;
  static constexpr const char* name = "IntegratorLevel";
  static constexpr std::tuple members{
      Member{"integrator", &T::integrator, "Levels may differ in it."},
      Member{"steps", &T::steps, "For the trajectory, or for each link update of the level above."},
      Member{"terms", &T::terms, "Those whose forces are taken on this level."}};
};

template <>
struct Options<TuneOptions> {
  using T = TuneOptions;
  static constexpr const char* name = "TuneOptions";
  static constexpr std::tuple members{
      Member{"acceptance", &T::acceptance, "The least that the forecast may be."},
      Member{"trajectories", &T::trajectories, "About how many real trajectories check the forecast."},
      Member{"costs", &T::costs, "Whether the terms are timed, or count their work."},
      Member{"progress", &T::progress, "Called with a text for each step of the work."}};
};

template <>
struct Options<MesonChannel> {
  using T = MesonChannel;
  static constexpr const char* name = "MesonChannel";
  static constexpr std::tuple members{Member{"sink", &T::sink, "A product of 1, x, y, z, t and 5, such as \"t5\"."},
                                      Member{"source", &T::source, "Likewise."}};
};

template <>
struct Options<MesonOptions> {
  using T = MesonOptions;
  static constexpr const char* name = "MesonOptions";
  static constexpr std::tuple members{
      Member{"source", &T::source, "Where the propagator starts."},
      Member{"site", &T::site, "Of a point source; the others take its time."},
      Member{"seed", &T::seed, "Of a stochastic source."},
      Member{"channels", &T::channels, "Beside pp and ap."},
      Member{"smearing", &T::smearing, "Of the source."},
      Member{"smears_sink", &T::smears_sink, "Whether the sink is smeared too."},
      Member{"ape", &T::ape, "Of the links, for that smearing."},
      Member{"solver", &T::solver, "With a tolerance of 1e-10 at most."},
      Member{"multigrid_if_faster", &T::multigrid_if_faster, "Makes a multigrid for the call if CG turns out slow."},
      Member{"progress", &T::progress, "Called before each batch, with the solves that are done and their total."}};
};

template <>
struct Options<ReweightingOptions> {
  using T = ReweightingOptions;
  static constexpr const char* name = "ReweightingOptions";
  static constexpr std::tuple members{
      Member{"sources", &T::sources, "Gaussian ones, for each factor."},
      Member{"factors", &T::factors, "The W of a regularisation is a product of so many."},
      Member{"seed", &T::seed, "Of the sources."},
      Member{"solver", &T::solver, "A rational function takes only its tolerance and its limit."},
      Member{"multigrid_if_faster", &T::multigrid_if_faster, "Makes a multigrid for the call if CG turns out slow."}};
};

}  // namespace trefoil::python
