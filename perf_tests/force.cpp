// The force and its pieces, in double with 18-real links.
#include <vector>

#include "harness.hpp"

namespace trefoil::perf {
namespace {

constexpr Cost derivative_cost{4 * 43 * product_flops, 8 * (72 + 54 + 2 * 32)};

/// The derivative; the inversion of two blocks on half the sites; both outer products of each pair.
Cost force_cost(int pairs) {
  return {derivative_cost.flops + 8 * 216 + pairs * (576 + 4 * (288 + 48)), 8.0 * (72 + 2 * 32 + 27 + pairs * 48)};
}

void force_from_pairs(const Row& row, int count) {
  const CloverDirac m(row.links<double>(LinkFormat::reals18), row.quarks());
  const std::vector<VectorPair<double>> pairs{
      {1, row.spinor<double>(Parity::both, 1, count), row.spinor<double>(Parity::both, 2, count)}};
  MomentumField<double> p(row.lattice());
  row.measure(force_cost(count), [&] { add_bilinear_force(p, m, pairs, {1, Parity::odd}); });
}

void force_from_solution(const Row& row) {
  const CloverDirac m(row.links<double>(LinkFormat::reals18), row.quarks(EvenOdd::asymmetric));
  const auto x = row.spinor<double>(m.domain(), 1);
  MomentumField<double> p(row.lattice());
  const Cost hops{1.5 * (hop_flops + 576), 8 * 1.5 * (144 + 54 + 48)};
  row.measure({force_cost(1).flops + hops.flops, force_cost(1).bytes + hops.bytes},
              [&] { two_flavour_force_from_solution(p, m, x); });
}

void clover_derivative(const Row& row) {
  const auto u = row.links<double>(LinkFormat::reals18);
  TensorField<double> w(row.lattice(), {.radius = row.setup().radius});
  field_strength(w, u);
  MomentumField<double> p(row.lattice());
  row.measure(derivative_cost, [&] { add_clover_derivative(p, 1, u, w); });
}

}  // namespace

void add_force_rows(const AddRow& add) {
  add("force/1", [](const Row& row) { force_from_pairs(row, 1); });
  add("force/12", [](const Row& row) { force_from_pairs(row, 12); });
  add("force/from_solution", force_from_solution);
  add("clover_derivative", clover_derivative);
}

}  // namespace trefoil::perf
