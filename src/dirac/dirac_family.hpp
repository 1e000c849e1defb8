#pragma once

#include "dirac/dirac.hpp"

namespace trefoil::detail {

/// An operator for each member of a batch, or one for all. They have the same links, precision and even-odd form, and
/// differ in their mass. Several are never doublets. A batch may end early, and then meets only the first ones.
class DiracFamily final : public HoppingOperator, public Operator {
 public:
  explicit DiracFamily(std::vector<std::shared_ptr<Dirac>> operators) : members(std::move(operators)) {}

  /// Whether two operators may be in one family.
  static bool are_related(const Dirac& a, const Dirac& b);

  Schur schur() { return {*this, members[0]->parameters.even_odd, members[0]->parameters.parity}; }
  /// Null unless all members can be had in it.
  [[nodiscard]] std::shared_ptr<DiracFamily> in_precision(Precision precision) const;

  void hop(Field& out, const Field& in, const HopStep& step) override;
  void apply_site_term(Field& out, const Field& in, Adjoint adjoint) override;
  void apply_site_inverse(Field& out, const Field& in, Adjoint adjoint) override;
  void require_invertible(Parity sites) override;

  [[nodiscard]] Precision precision() const override { return members[0]->precision(); }
  void apply(Field& out, const Field& in, Adjoint adjoint) override { schur().apply(out, in, adjoint); }
  OperatorPtr lowered(Precision precision) override { return in_precision(precision); }

  const std::vector<std::shared_ptr<Dirac>> members;

 private:
  /// Calls `work(operator, own)` for each operator that `batch` meets, where `own` gives its part of any batch.
  template <class Work>
  void for_each_member(const Field& batch, const Work& work) const;
};

}  // namespace trefoil::detail
