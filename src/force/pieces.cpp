#include "trefoil/force/pieces.hpp"

#include "core/collective.hpp"
#include "core/fail.hpp"
#include "field/checks.hpp"
#include "force/force_sum.hpp"

namespace trefoil {
namespace {

using namespace detail;

template <class Real>
std::vector<Pair> checked_pairs(std::string_view user, const Field& out, const std::vector<VectorPair<Real>>& pairs) {
  std::vector<Pair> table;
  agree(out.lattice().communicator(), [&] {
    for (const auto& [coefficient, y, x] : pairs) {
      require_finite(fmt::format("the coefficient of pair {}", table.size()), coefficient);
      require_same_lattice(user, out, *x);
      require_same_lattice(user, out, *y);
      if (x->flavours() != y->flavours()) fail("{}: one field of a pair is a doublet, and the other is not", user);
      if (x->batch() != y->batch()) {
        fail("{}: the batches of a pair differ in size, {} and {}", user, y->batch(), x->batch());
      }
      for (int i = 0; i < parts_of(*x); ++i) table.push_back({coefficient, halves(*y, i), halves(*x, i)});
    }
  });
  return table;
}

/// Zeros that stand in for a parity that a field lacks, which keeps a branch out of the kernel.
Field zeros_like(const Field& field) {
  Shape shape = field.data();
  shape.parity = Parity::even;
  Field zeros(make_storage(field.lattice(), shape, Lifetime::scratch));
  set_zero(zeros);
  return zeros;
}

void check_output(std::string_view user, const Field& out, const Field& links, double coefficient) {
  require_same_lattice(user, out, links);
  require_finite(out.lattice().communicator(), "the coefficient", coefficient);
}

}  // namespace

template <FieldReal Real>
void add_sigma_trace(TensorField<Real>& w, double coefficient, const CloverDirac<Real>& m, Parity parity) {
  const Call call(w.lattice());
  check_output("add_sigma_trace", w, m.links(), coefficient);
  if (m.parameters().clover != CloverKind::standard || plane_weights(m.parameters()) != PlaneWeights{}) {
    fail("add_sigma_trace gives no force for exponential clover or with a csw_t: take add_log_det_force");
  }
  Field part = part_of(w, parity);
  for (const SigmaTrace& trace : sigma_traces(m.state(), coefficient, parity)) {
    launch_site_force(part, Update::add, trace, PairTable(w.lattice(), {}));
  }
}

template <FieldReal Real>
void add_sigma_outer_product(TensorField<Real>& w, const std::vector<VectorPair<Real>>& pairs) {
  launch_site_force(w, Update::add, {}, PairTable(w.lattice(), checked_pairs("add_sigma_outer_product", w, pairs)));
}

template <FieldReal Real>
void add_clover_derivative(MomentumField<Real>& p, double coefficient, const GaugeField<Real>& u,
                           const TensorField<Real>& w, Parity parity) {
  const Call call(p.lattice());
  check_output("add_clover_derivative", p, u, coefficient);
  require_same_lattice("add_clover_derivative", u, w);
  const Parity sites = parity == Parity::both ? w.parity() : parity;
  Location tensor = reading(part_of(w, sites), 1, "the clover derivative");
  std::optional<Field> zeros;
  if (sites != Parity::both)
    (sites == Parity::even ? tensor.odd : tensor.even) = reading(zeros.emplace(zeros_like(w))).even;
  const PairTable none(u.lattice(), {});
  LinkForceTerms links(u, stored_precision(p), none);
  launch_link_force(p, Update::add, links, {.tensor = tensor, .scale = coefficient});
}

template <FieldReal Real>
void add_hop_outer_product(MomentumField<Real>& p, const CloverDirac<Real>& m,
                           const std::vector<VectorPair<Real>>& pairs) {
  const Call call(p.lattice());
  require_same_lattice("add_hop_outer_product", p, m.links());
  std::vector<Pair> table = checked_pairs("add_hop_outer_product", p, pairs);
  std::optional<Field> zeros;
  for (Pair& pair : table) {
    for (std::byte** half : {&pair.x.even, &pair.x.odd, &pair.y.even, &pair.y.odd}) {
      if (*half != nullptr) continue;
      if (!zeros) zeros.emplace(zeros_like(pairs[0].x->member(0)));
      *half = reading(*zeros).even;
    }
  }
  const PairTable on_device(p.lattice(), table);
  LinkForceTerms hops(m.links(), stored_precision(p), on_device, m.state().theta(), m.parameters().space_hop);
  launch_link_force(p, Update::add, hops);
}

template <FieldReal Real>
void add_bilinear_force(MomentumField<Real>& p, const CloverDirac<Real>& m, const std::vector<VectorPair<Real>>& pairs,
                        const LogDetTerm& log_det) {
  const Call call(p.lattice());
  check_output("add_bilinear_force", p, m.links(), log_det.coefficient);
  checked_pairs("add_bilinear_force", p, pairs);
  ForceSum sum(m.state());
  for (const auto& [coefficient, y, x] : pairs) {
    require_parity("add_bilinear_force", "x", *x, m.domain());
    require_parity("add_bilinear_force", "y", *y, m.domain());
    sum.add_bilinear(coefficient, m.state(), *y, *x);
  }
  sum.add_log_det(m.state(), log_det);
  sum.apply(p, Update::add);
}

#define TREFOIL_INSTANTIATE(Real)                                                                                      \
  template void add_sigma_trace(TensorField<Real>&, double, const CloverDirac<Real>&, Parity);                         \
  template void add_sigma_outer_product(TensorField<Real>&, const std::vector<VectorPair<Real>>&);                     \
  template void add_clover_derivative(MomentumField<Real>&, double, const GaugeField<Real>&, const TensorField<Real>&, \
                                      Parity);                                                                         \
  template void add_hop_outer_product(MomentumField<Real>&, const CloverDirac<Real>&,                                  \
                                      const std::vector<VectorPair<Real>>&);                                           \
  template void add_bilinear_force(MomentumField<Real>&, const CloverDirac<Real>&,                                     \
                                   const std::vector<VectorPair<Real>>&, const LogDetTerm&);
TREFOIL_INSTANTIATE(double)
TREFOIL_INSTANTIATE(float)
#undef TREFOIL_INSTANTIATE

}  // namespace trefoil
