// The kernels of molecular dynamics. They check nothing.
#pragma once

#include "trefoil/hmc/action_term.hpp"

namespace trefoil::detail {

/// The weights of 1 - Re tr / 3 in a gauge action.
struct LoopWeights {
  double plaquette;
  double rectangle;
};

void add_gauge_action(ActionSum& sum, const GaugeField<double>& u, const LoopWeights& weights);
/// P += the force
void add_gauge_force(MomentumField<double>& p, const GaugeField<double>& u, const LoopWeights& weights);

/// Turns a force on the links after one step of stout smearing into that on the links `u` before it.
void pull_back_stout(MomentumField<double>& force, const GaugeField<double>& u, double rho);

/// The largest Frobenius norm of the difference of two links.
double largest_difference(const Field& u, const Field& v);

/// A temporary that starts as zero.
MomentumField<double> zero_momentum(const Lattice& lattice);

}  // namespace trefoil::detail
