/// \file
/// The pieces of the fermion force.
///
/// The force F of an action S is traceless and anti-Hermitian: under U -> exp(eps X) U, dS/d eps = -2 sum tr(X F).
/// Each function here adds to its first argument; molecular dynamics wants coefficients that include -dt.
/// K is sum_{mu<nu} gamma_mu gamma_nu F_mu,nu, and a tensor W stands for the action sum_x sum_{mu<nu} Re tr(W F).
#pragma once

#include <vector>

#include "trefoil/dirac/clover_dirac.hpp"

namespace trefoil {

/// Stands for coefficient Re y^dagger (...) x, summed over a batch. It shares the storage of the fields rather than
/// copying them. A field of one parity counts as zero on the other.
template <FieldReal Real>
struct VectorPair {
  /// `left` is y, and `right` is x.
  VectorPair(double factor, const SpinorField<Real>& left, const SpinorField<Real>& right)
      : coefficient(factor),
        y(std::make_shared<SpinorField<Real>>(left.data())),
        x(std::make_shared<SpinorField<Real>>(right.data())) {}

  double coefficient;                          ///< of the whole batch
  std::shared_ptr<const SpinorField<Real>> y;  ///< the vector that is conjugated
  std::shared_ptr<const SpinorField<Real>> x;  ///< the vector that the operator acts on
};

/// Stands for coefficient times -2 sum ln abs(det T(x)) over the given sites.
struct LogDetTerm {
  double coefficient = 0;        ///< 1 for two flavours; 0 leaves the term out
  Parity parity = Parity::both;  ///< the sites of the sum
};

/// W_mu,nu(x) += coefficient tr_spin(gamma_mu gamma_nu T^-1(x)) on the given sites: the tensor of Re tr(T^-1 K) with
/// T^-1 held fixed. With the coefficient 2 kappa csw, its clover derivative is the force of the log-determinant.
/// That holds only for the standard clover term with one csw, so any other is refused.
template <FieldReal Real>
void add_sigma_trace(TensorField<Real>& w, double coefficient, const CloverDirac<Real>& m, Parity parity);

/// W_mu,nu += sum coefficient tr_spin(gamma_mu gamma_nu x y^dagger), in one pass over all pairs: the tensor of
/// sum coefficient Re y^dagger K x, on the sites that W holds.
template <FieldReal Real>
void add_sigma_outer_product(TensorField<Real>& w, const std::vector<VectorPair<Real>>& pairs);

/// P += coefficient times the force of the tensor W, held fixed and taken on the given sites alone.
/// U and W need a halo radius of 1.
template <FieldReal Real>
void add_clover_derivative(MomentumField<Real>& p, double coefficient, const GaugeField<Real>& u,
                           const TensorField<Real>& w, Parity parity = Parity::both);

/// P += the force of sum coefficient Re y^dagger H x, with the links and boundary phases of `m`, in one pass.
template <FieldReal Real>
void add_hop_outer_product(MomentumField<Real>& p, const CloverDirac<Real>& m,
                           const std::vector<VectorPair<Real>>& pairs);

/// P += the force of sum coefficient Re y^dagger M x, with x and y held fixed on `m.domain()`, and of `log_det`.
/// It does the work of the four functions above in one pass, and for every action.
template <FieldReal Real>
void add_bilinear_force(MomentumField<Real>& p, const CloverDirac<Real>& m, const std::vector<VectorPair<Real>>& pairs,
                        const LogDetTerm& log_det = {});

/// P += coefficient times the force of `m.log_det_action(parity)`.
template <FieldReal Real>
void add_log_det_force(MomentumField<Real>& p, double coefficient, const CloverDirac<Real>& m, Parity parity) {
  add_bilinear_force(p, m, {}, {coefficient, parity});
}

}  // namespace trefoil
