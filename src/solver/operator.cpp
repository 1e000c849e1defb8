#include "solver/operator.hpp"

namespace trefoil::detail {
namespace {

template <class Stored>
class UserOperator final : public Operator {
 public:
  explicit UserOperator(const LinearOperator<Stored>& m) : m_(m) {}

  [[nodiscard]] Precision precision() const override { return precision_of<Stored>; }

  void apply(Field& out, const Field& in, Adjoint adjoint) override {
    const Call call(in.lattice(), Call::Of::user);
    Spinors result(out.data());
    m_.apply(result, Spinors(in.data()), adjoint);
  }

  void apply_normal(Field& out, Field& mx, const Field& in) override {
    const Call call(in.lattice(), Call::Of::user);
    Spinors result(out.data());
    Spinors between(mx.data());
    m_.apply_normal(result, between, Spinors(in.data()));
  }

  OperatorPtr lowered(Precision precision) override {
    const auto offered = [](const auto* lower) { return lower != nullptr ? operator_of(*lower) : nullptr; };
    return precision == Precision::f32 ? offered(m_.in_single()) : offered(m_.in_fixed16());
  }

 private:
  using Spinors = SpinorField<Stored>;

  const LinearOperator<Stored>& m_;
};

}  // namespace

template <class Stored>
OperatorPtr operator_of(const LinearOperator<Stored>& m) {
  const OperatorPtr builtin = m.builtin();
  return builtin ? builtin : std::make_shared<UserOperator<Stored>>(m);
}

template OperatorPtr operator_of(const LinearOperator<double>&);
template OperatorPtr operator_of(const LinearOperator<float>&);
template OperatorPtr operator_of(const LinearOperator<Fixed16>&);

}  // namespace trefoil::detail
