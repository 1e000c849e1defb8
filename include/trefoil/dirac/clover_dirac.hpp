#pragma once

#include <memory>

#include "trefoil/dirac/parameters.hpp"
#include "trefoil/solver/linear_operator.hpp"

namespace trefoil {

namespace detail {
class Dirac;
}

/// The Wilson, clover, twisted or twisted-clover operator M = T - kappa H, or a Schur form of it, with
///
///     T = 1 - kappa csw sum_{mu<nu} gamma_mu gamma_nu F_mu,nu + 2 i kappa mu gamma_5,
///     (H psi)(x) = sum_mu (1 - gamma_mu) U_mu(x) psi(x + mu) + (1 + gamma_mu) U_mu(x - mu)^dagger psi(x - mu).
///
/// DiracParameters has the variants: exponential clover, the doublet and anisotropy. With a boundary in time, the
/// operator is zero on the slices without quarks.
///
/// It shares ownership of its links, which need a halo radius of 1, and follows every change to them. All operators
/// on one gauge field share one clover field. Wherever T^-1 is needed, a singular T is an error that names the site.
/// A boundary sign that is folded into the links is never applied twice; see `Theta`.
///
/// Its kernels read 18 or 12 reals in double and single, and 12 or 8 in 16 bits. Links in any other format or
/// precision are converted, once after each change.
template <FieldStorage Stored>
class CloverDirac : public LinearOperator<Stored> {
 public:
  /// `u` need not have the precision `Stored`.
  template <FieldStorage Link>
  CloverDirac(const GaugeField<Link>& u, const DiracParameters& parameters) : CloverDirac(make_state(u, parameters)) {}
  ///@{
  /// Shares the links, and all that is derived from them.
  CloverDirac(const CloverDirac&) = default;
  CloverDirac& operator=(const CloverDirac&) = default;
  ///@}
  ~CloverDirac() override = default;

  /// The links as the kernels read them.
  [[nodiscard]] const GaugeField<Stored>& links() const;
  /// Not collective, like the next.
  [[nodiscard]] const DiracParameters& parameters() const { return parameters_; }
  /// The sites that `apply` acts on.
  [[nodiscard]] Parity domain() const;
  /// For the fields that `apply` acts on.
  [[nodiscard]] SpinorOptions spinors() const { return {.parity = domain(), .flavours = parameters_.flavours()}; }

  /// Leaves copies of this operator as they are.
  void set_parameters(const DiracParameters& parameters);

  /// out = M in, or M^dagger in, for fields on `domain()` that do not share storage.
  void apply(SpinorField<Stored>& out, const SpinorField<Stored>& in, Adjoint adjoint = Adjoint::no) const override;
  /// mx = M in, and out = M^dagger mx. For the symmetric form it is faster than `apply` twice.
  void apply_normal(SpinorField<Stored>& out, SpinorField<Stored>& mx, const SpinorField<Stored>& in) const override;

  /// out = H in, for fields on opposite parities, or on all sites and not sharing storage.
  void hop(SpinorField<Stored>& out, const SpinorField<Stored>& in, Adjoint adjoint = Adjoint::no) const;

  /// out = T in, on any sites. `out` may be `in`.
  void apply_site_term(SpinorField<Stored>& out, const SpinorField<Stored>& in, Adjoint adjoint = Adjoint::no) const;
  /// out = T^-1 in, likewise.
  void apply_site_inverse(SpinorField<Stored>& out, const SpinorField<Stored>& in, Adjoint adjoint = Adjoint::no) const;

  /// -2 sum ln abs(det T(x)) over the given sites.
  [[nodiscard]] double log_det_action(Parity parity) const;

  ///@{
  /// Made on first use, and kept with this operator. They are null where T is singular in that precision, and in
  /// 16 bits for links that are not in SU(3).
  [[nodiscard]] const LinearOperator<float>* in_single() const override;
  [[nodiscard]] const LinearOperator<Fixed16>* in_fixed16() const override;
  ///@}

  /// \cond Internal
  explicit CloverDirac(std::shared_ptr<detail::Dirac> state);
  [[nodiscard]] detail::Dirac& state() const { return *state_; }
  [[nodiscard]] std::shared_ptr<detail::Operator> builtin() const override;
  /// \endcond

 private:
  static std::shared_ptr<detail::Dirac> make_state(const Field& u, const DiracParameters& parameters);

  std::shared_ptr<detail::Dirac> state_;
  std::shared_ptr<const GaugeField<Stored>> links_;
  DiracParameters parameters_;
  mutable std::shared_ptr<CloverDirac<float>> single_;
  mutable std::shared_ptr<CloverDirac<Fixed16>> fixed16_;
};

/// Without a template argument, the precision is that of the links.
template <FieldStorage Stored>
CloverDirac(const GaugeField<Stored>&, const DiracParameters&) -> CloverDirac<Stored>;

}  // namespace trefoil
