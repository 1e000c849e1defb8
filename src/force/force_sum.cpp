#include "force/force_sum.hpp"

#include <algorithm>
#include <bit>

#include "core/region.hpp"
#include "dirac/kernels.hpp"
#include "trefoil/field/linear_algebra.hpp"

namespace trefoil::detail {

PairTable::PairTable(const Lattice& lattice, const std::vector<Pair>& pairs) : size_(static_cast<int>(pairs.size())) {
  if (pairs.empty()) return;
  Device& device = lattice.state().device;
  const std::size_t bytes = pairs.size() * sizeof(Pair);
  buffer_ = device.borrow("table of vector pairs", std::bit_ceil(std::max<std::size_t>(bytes, 4096)));
  device.copy(buffer_.get(), pairs.data(), bytes, Route::to_device);
  device.fence();
}

// For the asymmetric form, y^dagger dM x is Y^dagger (dT - kappa dH) X on the whole lattice, where X and Y continue
// x and y to the eliminated parity: X_q = kappa T^-1 H x and Y_q = kappa (T^-1)^dagger H^dagger y. The symmetric form
// is T_p^-1 times the asymmetric one. That turns y into (T^-1)^dagger y, and where dT_p acts, x into x - M x.
template <class Real>
void ForceSum<Real>::add(double coefficient, const CloverDirac<Real>& m, const SpinorField<Real>* y,
                         const SpinorField<Real>& x) {
  const Region region("force::prepare_vectors");
  DiracState<Real>& state = m.state();
  const double kappa = m.parameters().kappa;
  const EvenOdd scheme = m.parameters().even_odd;
  const Parity p = m.domain();
  const SpinorField<Real>* x_at_site_term = &x;
  const SpinorField<Real>* x_other = nullptr;
  const SpinorField<Real>* y_other = nullptr;
  const auto temporary = [&](Parity parity) -> SpinorField<Real>& {
    return temporaries_.emplace_back(scratch_spinor(x, parity));
  };
  const auto hop = [&](const SpinorField<Real>& in, Parity onto, const HopStep<Real>& step) {
    SpinorField<Real>& out = temporary(onto);
    hop_step(state, out, in, step);
    return &out;
  };

  if (scheme != EvenOdd::none) x_other = hop(x, opposite(p), {Fused::inverse, kappa});
  if (scheme == EvenOdd::symmetric) {
    x_at_site_term = hop(*x_other, p, {Fused::inverse, kappa});
    SpinorField<Real>& turned = temporary(p);
    if (y == nullptr) {
      turned = x;
      axpby(turned, -1, *x_at_site_term, 1);
    }
    m.apply_site_inverse(turned, y != nullptr ? *y : turned, Adjoint::yes);
    y = &turned;
  } else if (y == nullptr) {
    y = hop(x_other != nullptr ? *x_other : x, p, {Fused::site_term, -kappa, Adjoint::no, &x});
  }
  if (scheme != EvenOdd::none) y_other = hop(*y, opposite(p), {Fused::inverse, kappa, Adjoint::yes});

  for (int i = 0; i < x.batch(); ++i) {
    const auto whole = [&](const SpinorField<Real>& on_domain, const SpinorField<Real>* other) -> Halves {
      if (other == nullptr) return halves(on_domain, i);
      return {halves(p == Parity::even ? on_domain : *other, i).even,
              halves(p == Parity::odd ? on_domain : *other, i).odd};
    };
    hop_.push_back({-kappa * coefficient, whole(*y, y_other), whole(x, x_other)});
    if (m.parameters().csw == 0) continue;
    sigma_.push_back({-kappa * m.parameters().csw * coefficient, whole(*y, y_other), whole(*x_at_site_term, x_other)});
  }
}

template <class Real>
void ForceSum<Real>::add_log_det(const CloverDirac<Real>& m, const LogDetTerm& term) {
  const double coefficient = 2 * m.parameters().kappa * m.parameters().csw * term.coefficient;
  if (coefficient != 0) traces_.push_back(sigma_trace(m, coefficient, term.parity));
}

template <class Real>
void ForceSum<Real>::apply(MomentumField<Real>& p, Update update) const {
  const Region region("force::update_momentum");
  const GaugeField<Real>& u = first_.links();
  const PairTable sigma(u.lattice(), sigma_);
  const PairTable hop(u.lattice(), hop_);
  const PairTable none(u.lattice(), {});
  const BoundaryPhases<Real>& phases = first_.state().phases();
  if (sigma_.empty() && traces_.empty()) return launch_link_force<Real>(p, update, {u, {}, 1, hop, phases});

  const Shape shape{{Item::tensor, precision_of<Real>}, 6, Parity::both, thinnest_halo(u)};
  TensorField<Real> w(make_storage(u.lattice(), shape, Lifetime::scratch));
  const bool many = hop.size() > 2 && sigma.size() == hop.size();
  auto trace = traces_.begin();
  if (many) {
    launch_pair_force<Real>(p, update, {u, {}, 1, hop, phases}, w, sigma);
  } else {
    launch_site_force(w, Update::overwrite, trace != traces_.end() ? *trace++ : SigmaTrace{}, sigma);
  }
  for (; trace != traces_.end(); ++trace) {
    TensorField<Real> part(restricted(w.data(), trace->sites()));
    launch_site_force(part, Update::add, *trace, none);
  }
  launch_link_force<Real>(p, many ? Update::add : update,
                          {u, reading(w, 1, "the force"), 1, many ? none : hop, phases});
}

template class ForceSum<double>;
template class ForceSum<float>;

}  // namespace trefoil::detail
