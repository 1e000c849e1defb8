#include "core/collective.hpp"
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
  GaugeAction(const GaugeField<double>& u, double beta, double c1) : u_(share(u)), beta_(beta), c1_(c1) {
    require_finite(u.lattice().communicator(), "beta", beta);
    require_finite(u.lattice().communicator(), "c1", c1);
    reading(u, c1 != 0 ? 2 : 1, "the gauge action");
  }

  [[nodiscard]] std::string name() const override { return "gauge"; }

  void add_action(ActionSum& sum) override { add_gauge_action(density_of(sum, u_), u_, weights(1)); }

  void add_force(ForceAccumulator& force) override {
    require_same_lattice("the gauge force", force.momentum(), u_);
    add_gauge_force(force.momentum(), u_, weights(force.coefficient()));
    work_ += c1_ != 0 ? work_table().rectangle_force : work_table().plaquette_force;
  }

  [[nodiscard]] double work() const override { return work_; }

 private:
  [[nodiscard]] LoopWeights weights(double factor) const {
    return {factor * beta_ * (1 - 8 * c1_), factor * beta_ * c1_};
  }

  GaugeField<double> u_;
  double beta_;
  double c1_;
  double work_ = 0;
};

}  // namespace

TermPtr gauge_term(const GaugeField<double>& u, double beta, double c1) {
  return std::make_shared<GaugeAction>(u, beta, c1);
}

}  // namespace trefoil
