#pragma once

#include "field/vectors.hpp"
#include "solver/operator.hpp"

namespace trefoil::detail {

/// M + shift
class Shifted final : public Operator {
 public:
  Shifted(OperatorPtr m, double shift) : m_(std::move(m)), shift_(shift) {}

  [[nodiscard]] Precision precision() const override { return m_->precision(); }

  void apply(Field& out, const Field& in, Adjoint adjoint) override {
    m_->apply(out, in, adjoint);
    if (shift_ != 0) combine(out, {{1, out}, {shift_, in}});
  }

  OperatorPtr lowered(Precision precision) override {
    const OperatorPtr lower = m_->lowered(precision);
    return lower ? std::make_shared<Shifted>(lower, shift_) : nullptr;
  }

 private:
  OperatorPtr m_;
  double shift_;
};

}  // namespace trefoil::detail
