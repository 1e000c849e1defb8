// Two light flavours with a Hasenbusch split on stout links, and an action term of the driver's own.
#include <cstdio>
#include <trefoil/trefoil.hpp>

using namespace trefoil;

/// Two very heavy flavours, to leading order: the determinant of their clover term, without the hop.
class HeavyQuarks : public ActionTerm {
 public:
  HeavyQuarks(const GaugeField<double>& u, double kappa, double csw) : m_(u, {.kappa = kappa, .csw = csw}) {}

  [[nodiscard]] std::string name() const override { return "heavy_quarks"; }
  void add_action(ActionSum& sum) override { sum.add(m_.log_det_action(Parity::both)); }
  void add_force(ForceAccumulator& force) override {
    add_log_det_force(force.momentum(), force.coefficient(), m_, Parity::both);
  }

 private:
  CloverDirac<double> m_;
};

bool run(const Communicator& world) {
  const Lattice lattice(world, {.extents = {4, 4, 4, 4}});
  GaugeField<double> u(lattice);
  for (int sweep = 0; sweep < 20; ++sweep) heatbath_sweep(u, sweep, {.beta = 5.8});  // or read_gauge(u, "file")

  const DiracParameters quarks{.kappa = 0.125, .csw = 1.2, .even_odd = EvenOdd::asymmetric};
  DiracParameters heavier = quarks;
  heavier.mu = 0.3;
  const std::vector<TermPtr> light = split_two_flavours(SmearedLinks(u, {.rho = 0.1, .steps = 1}), quarks, {heavier});
  Hmc hmc(u,
          {{Integrator::omelyan, 6, {light[0], light[1], std::make_shared<HeavyQuarks>(u, 0.08, 1.2)}},
           {Integrator::omelyan4, 1, {gauge_action(u, 5.6)}}},
          {.length = 1, .seed = 1});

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
