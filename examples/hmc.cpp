// Two light flavours with a Hasenbusch split on stout links, and an action term of the driver's own.
#include <cmath>
#include <cstdio>
#include <trefoil/trefoil.hpp>

using namespace trefoil;

/// Two very heavy flavours, to leading order: the determinant of their clover term, without the hop.
class HeavyQuarks : public ActionTerm {
 public:
  HeavyQuarks(const SmearedLinks& links, double kappa, double csw)
      : links_(links), m_(links.smeared(), {.kappa = kappa, .csw = csw}) {}

  [[nodiscard]] std::string name() const override { return "heavy_quarks"; }
  void add_action(ActionSum& sum) override { sum.add_log_det(m_, {.coefficient = 1}); }
  void add_force(ForceAccumulator& force) override { force.add_log_det(links_, m_, {.coefficient = 1}); }

 private:
  SmearedLinks links_;
  CloverDirac<double> m_;
};

bool run(const Communicator& world) {
  const Lattice lattice(world, {.extents = {4, 4, 4, 4}});
  GaugeField<double> u(lattice);
  for (int sweep = 0; sweep < 20; ++sweep)
    heatbath_sweep(u, sweep, {.beta = 5.8, .seed = 1});  // or read_gauge(u, "file")

  const DiracParameters quarks{.kappa = 0.125, .csw = 1.2, .even_odd = EvenOdd::asymmetric};
  DiracParameters heavier = quarks;
  heavier.mu = 0.3;
  const SmearedLinks stout(u, {.rho = 0.1, .steps = 1});
  IntegratorLevel outer{.steps = 6, .terms = split_two_flavour_terms(stout, quarks, {heavier})};
  outer.terms.push_back(std::make_shared<HeavyQuarks>(stout, /*kappa=*/0.08, /*csw=*/1.2));
  const IntegratorLevel inner{.integrator = Integrator::omelyan4, .steps = 1, .terms = {gauge_term(u, /*beta=*/5.6)}};
  Hmc hmc(u, {outer, inner}, {.length = 1, .seed = 1});

  bool conserved = true;
  for (int number = 1; number <= 3; ++number) {
    const TrajectoryReport report = hmc.trajectory(number);
    const double mean = plaquette(u);  // write_gauge("cfg.lime", u) would save the links
    if (world.rank() == 0) std::printf("%d: delta H %+.3f, plaquette %.5f\n", number, report.delta_h, mean);
    conserved = conserved && std::abs(report.delta_h) < 0.5;
  }
  return conserved;
}

int main(int argc, char** argv) {
  const Runtime runtime(argc, argv);
  try {
    return run(runtime.world()) ? 0 : 1;
  } catch (const Error& error) {  // all ranks catch the same
    if (runtime.world().rank() == 0) std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
