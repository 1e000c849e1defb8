#pragma once

#include <array>
#include <limits>
#include <memory>

#include "trefoil/solver/linear_operator.hpp"

namespace trefoil {

/// With p the operator's parity and q the other one:
enum class EvenOdd {
  none,        ///< T - kappa H, on all sites
  asymmetric,  ///< T_p - kappa^2 H T_q^-1 H
  symmetric,   ///< 1 - kappa^2 T_p^-1 H T_q^-1 H
};

enum class CloverInverse {
  on_the_fly,  ///< each kernel eliminates in registers
  stored,      ///< computed once for each set of links: 144 reals for each site that needs it
};

struct DiracParameters {
  double kappa = std::numeric_limits<double>::quiet_NaN();  ///< 1 / (2 m + 8); must be given
  double csw = 0;
  double mu = 0;  ///< the twisted mass
  /// psi(x + L mu) = exp(i pi theta_mu) psi(x)
  std::array<double, 4> theta{0, 0, 0, 1};
  EvenOdd even_odd = EvenOdd::none;
  Parity parity = Parity::even;  ///< of a Schur form
  CloverInverse inverse = CloverInverse::on_the_fly;
};

namespace detail {
template <class Real>
class DiracState;
}

/// The Wilson, clover, twisted or twisted-clover operator M = T - kappa H, or a Schur form of it, with
///
///     T = 1 - kappa csw sum_{mu<nu} gamma_mu gamma_nu F_mu,nu + 2 i kappa mu gamma_5,
///     (H psi)(x) = sum_mu (1 - gamma_mu) U_mu(x) psi(x + mu) + (1 + gamma_mu) U_mu(x - mu)^dagger psi(x - mu).
///
/// It shares ownership of its links, which need a halo radius of 1, and follows every change to them. All operators
/// on one gauge field share one clover field. Wherever T^-1 is needed, a singular T is an error that names the site.
template <FieldReal Real>
class CloverDirac : public LinearOperator<Real> {
 public:
  CloverDirac(const GaugeField<Real>& u, const DiracParameters& parameters);
  CloverDirac(const CloverDirac&) = default;
  CloverDirac& operator=(const CloverDirac&) = default;
  ~CloverDirac() override = default;

  /// Not collective, like the next two.
  [[nodiscard]] const GaugeField<Real>& links() const;
  [[nodiscard]] const DiracParameters& parameters() const;
  /// The sites that `apply` acts on.
  [[nodiscard]] Parity domain() const;

  /// Leaves copies of this operator as they are.
  void set_parameters(const DiracParameters& parameters);

  /// out = M in, or M^dagger in, for fields on `domain()` that do not share storage.
  void apply(SpinorField<Real>& out, const SpinorField<Real>& in, Adjoint adjoint = Adjoint::no) const override;

  /// out = H in, for fields on opposite parities, or on all sites and not sharing storage.
  void hop(SpinorField<Real>& out, const SpinorField<Real>& in, Adjoint adjoint = Adjoint::no) const;

  /// out = T in, on any sites. `out` may be `in`.
  void apply_site_term(SpinorField<Real>& out, const SpinorField<Real>& in, Adjoint adjoint = Adjoint::no) const;
  /// out = T^-1 in, likewise.
  void apply_site_inverse(SpinorField<Real>& out, const SpinorField<Real>& in, Adjoint adjoint = Adjoint::no) const;

  /// -2 sum ln abs(det T(x)) over the given sites.
  [[nodiscard]] double log_det_action(Parity parity) const;

  /// Internal.
  [[nodiscard]] detail::DiracState<Real>& state() const { return *state_; }

 private:
  std::shared_ptr<detail::DiracState<Real>> state_;
};

}  // namespace trefoil
