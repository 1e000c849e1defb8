#include "core/collective.hpp"
#include "core/fail.hpp"
#include "field/checks.hpp"
#include "gauge/action.hpp"
#include "hmc/library_term.hpp"
#include "hmc/work.hpp"
#include "trefoil/hmc/terms.hpp"

namespace trefoil {
namespace {

using namespace detail;

class GaugeAction : public LibraryTerm {
 public:
  GaugeAction(const GaugeField<double>& u, const WeightOfLoop& weight) : u_(share(u)), weight_(weight) {
    reading(u, weight.has_rectangles() ? 2 : 1, "the gauge action");
  }

  [[nodiscard]] std::string name() const override { return "gauge"; }

  void add_action(ActionSum& sum) override { add_gauge_action(density_of(sum, u_), u_, weight_); }

  void add_force(ForceAccumulator& force) override {
    require_same_lattice("the gauge force", force.momentum(), u_);
    add_gauge_force(force.momentum(), force.coefficient(), u_, weight_);
    work_ += weight_.has_rectangles() ? work_table().rectangle_force : work_table().plaquette_force;
  }

  [[nodiscard]] const Field& thin_links() const override { return u_; }
  [[nodiscard]] double work() const override { return work_; }

 private:
  GaugeField<double> u_;
  WeightOfLoop weight_;
  double work_ = 0;
};

}  // namespace

TermPtr gauge_term(const GaugeField<double>& u, double beta, double c1) {
  return gauge_term(u, GaugeCouplings{beta, c1});
}

TermPtr gauge_term(const GaugeField<double>& u, const GaugeCouplings& couplings) {
  const Lattice& lattice = u.lattice();
  agree(lattice.communicator(), [&] {
    require_finite("beta", couplings.beta);
    require_finite("c1", couplings.c1);
    for (const double cg : couplings.cg) require_finite("cg", cg);
    if (couplings.cg != PerEnd{1, 1} && boundary_of(lattice).is_periodic()) fail("cg needs a lattice with a boundary");
  });
  return std::make_shared<GaugeAction>(
      u, WeightOfLoop(boundary_of(lattice), isotropic_weights(couplings.beta, couplings.c1),
                      {couplings.cg[0], couplings.cg[1]}));
}

TermPtr anisotropic_gauge_term(const GaugeField<double>& u, const LoopWeights& weights) {
  require_periodic(u.lattice(), "an anisotropic action");
  for (const double weight : {weights.space_plaquette, weights.time_plaquette, weights.space_rectangle,
                              weights.wide_rectangle, weights.tall_rectangle}) {
    require_finite(u.lattice().communicator(), "the weight of a loop", weight);
  }
  return std::make_shared<GaugeAction>(u, WeightOfLoop(boundary_of(u.lattice()), weights));
}

}  // namespace trefoil
