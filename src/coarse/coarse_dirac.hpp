#pragma once

#include <optional>

#include "coarse/stencil.hpp"
#include "dirac/schur.hpp"
#include "solver/operator.hpp"
#include "trefoil/coarse/coarse_operator.hpp"

namespace trefoil::detail {

/// A coarse operator, with T = X and H = -Y. Its adjoint and its X^-1 and X^-1 Y are derived when first needed.
class CoarseDirac final : public HoppingOperator, public Operator {
 public:
  /// X^-1 Y is stored in the precision `inverted`. For `may_be_rough`, see StencilTerms.
  CoarseDirac(Stencil stencil, Precision inverted, TileProduct tiles, bool may_be_rough = false)
      : m(std::move(stencil)), product(tiles), inverted_precision_(inverted), may_be_rough_(may_be_rough) {}

  /// To be called when `m` changes.
  void reset() { valid_ = {}; }
  /// M or its adjoint.
  const Stencil& plain(Adjoint adjoint);
  /// X^-1 and X^-1 Y of that.
  const Stencil& inverted(Adjoint adjoint);
  /// The symmetric Schur form on a parity, or X^-1 M for `Parity::both`.
  Schur schur(Parity parity) { return {*this, EvenOdd::symmetric, parity}; }
  /// `Schur::apply_complement` for X_0^-1 (M + shift), where X_0 is the site term of M and each member of the batch has
  /// its own shift, as in `apply_shifts`. On one parity, those sites get twice the shift and the others none. That
  /// needs no other X^-1, and is the same to first order for a mode that has half its weight on each.
  void apply_shifted_complement(Field& out, const Field& in, double factor, const Field* addend,
                                std::vector<std::complex<double>> shifts);

  void hop(Field& out, const Field& in, const HopStep& step) override;
  void apply_site_term(Field& out, const Field& in, Adjoint adjoint) override;
  void apply_site_inverse(Field& out, const Field& in, Adjoint adjoint) override;
  void require_invertible(Parity) override {}  // all sites are inverted at once, before any result is written

  [[nodiscard]] Precision precision() const override { return stored_precision(m.site); }
  void apply(Field& out, const Field& in, Adjoint adjoint) override;

  Stencil m;
  const TileProduct product;
  CoarseProperties properties;

 private:
  template <class Make>
  const Stencil& derive(int kind, Precision precision, const Make& make);

  Precision inverted_precision_;
  bool may_be_rough_;
  std::array<std::optional<Stencil>, 3> derived_;
  std::array<bool, 3> valid_{};
};

}  // namespace trefoil::detail
