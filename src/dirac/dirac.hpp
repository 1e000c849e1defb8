#pragma once

#include <optional>
#include <vector>

#include "dirac/derived.hpp"
#include "dirac/schur.hpp"
#include "dirac/site_term.hpp"
#include "solver/operator.hpp"

namespace trefoil::detail {

struct HopMass;

/// What is behind a CloverDirac. As a HoppingOperator it is the full operator, and as an Operator the form of that
/// which its parameters ask for. What it derives from the links is refreshed when it is asked for.
class Dirac final : public HoppingOperator, public Operator {
 public:
  /// Kernels read the links as `link_item`; by default, as the nearest format that a hop is compiled for.
  Dirac(const Field& u, Precision precision, const DiracParameters& given, std::optional<Item> link_item = {});
  /// `base` with another `schur_mu`. The two share T^-1 on the eliminated sites, in every precision.
  Dirac(std::shared_ptr<Dirac> base, double schur_mu);

  /// Null unless this was made from one.
  [[nodiscard]] Dirac* base() const { return base_.get(); }
  /// As the kernels read them.
  const Field& links();
  /// The phases that give the boundary of the parameters on the present links.
  const Theta& theta();
  /// With a `schur_mu` each parity has its own, and `Parity::both` is refused.
  SiteTerm& site_term(Parity sites);
  /// `sites`, in as few parts as have one site term each.
  [[nodiscard]] std::vector<Parity> uniform_parts(Parity sites) const;
  /// On all sites.
  SiteDerivative site_derivative() { return site_term(opposite(parameters.parity)).derivative(); }
  /// Refuses a spinor field that has other flavours.
  void require_flavours(const Field& x) const;
  Schur schur() { return {*this, parameters.even_odd, parameters.parity}; }

  /// The T that the step needs on that parity.
  SiteTermData term_for(const HopStep& step, Parity parity);
  /// Onto one parity, with the links of this operator and the given masses.
  void fused_hop(Field& out, const Field& in, const HopStep& step, const std::vector<HopMass>& masses);
  /// `hop` for a kappa of 1 in H.
  void hop_without_kappa(Field& out, const Field& in, const HopStep& step);
  void hop(Field& out, const Field& in, const HopStep& step) override;
  void apply_site_term(Field& out, const Field& in, Adjoint adjoint) override { on_each_site(out, in, adjoint, false); }
  void apply_site_inverse(Field& out, const Field& in, Adjoint adjoint) override {
    on_each_site(out, in, adjoint, true);
  }
  void require_invertible(Parity sites) override;

  [[nodiscard]] Precision precision() const override { return precision_; }
  void require_vector(const Field& x) override;
  void apply(Field& out, const Field& in, Adjoint adjoint) override { schur().apply(out, in, adjoint); }
  void apply_normal(Field& out, Field& mx, const Field& in) override { schur().apply_normal(out, mx, in); }
  OperatorPtr lowered(Precision precision) override { return in_less_precision(precision); }
  /// In single or 16 bits, with links as compressed as they allow; null if it cannot be had.
  const std::shared_ptr<Dirac>& in_less_precision(Precision precision);

  const Field source;  ///< the links as the user holds them
  const DiracParameters parameters;

 private:
  struct Lowered {
    std::uint64_t version = 0;
    Item link_item = Item::link18;
    std::shared_ptr<Dirac> dirac;
  };

  /// Refuses links that are no gauge field, and finds the phases.
  void inspect_links();
  Location links_to_hop();
  /// Onto one parity, for a T that mixes flavours, if it is inverted or works in place.
  void unfused_hop(Field& out, const Field& in, const HopStep& step, SiteTermData term);
  void on_each_site(Field& out, const Field& in, Adjoint adjoint, bool invert);
  /// Null without a `schur_mu`.
  [[nodiscard]] std::unique_ptr<SiteTerm> make_twisted_term() const;

  Precision precision_;
  std::uint64_t inspected_version_ = 0;
  Theta theta_{};
  std::shared_ptr<Derived> links_;
  std::shared_ptr<Dirac> base_;
  std::shared_ptr<SiteTerm> site_term_;
  std::unique_ptr<SiteTerm> twisted_term_ = make_twisted_term();  ///< on the sites of `parameters.parity`
  Lowered single_;
  Lowered fixed16_;
};

}  // namespace trefoil::detail
