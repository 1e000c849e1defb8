#include "solver/operator.hpp"

namespace trefoil::detail {
namespace {

template <class Stored>
class UserOperator final : public Operator {
 public:
  UserOperator(const LinearOperator<Stored>& m, const Field& x) : m_(m), like_(x.data()) {}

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
    const auto offered = [&](const auto* lower) { return lower != nullptr ? operator_of(*lower, like_) : nullptr; };
    return precision == Precision::f32 ? offered(m_.in_single()) : offered(m_.in_fixed16());
  }

 private:
  using Spinors = SpinorField<Stored>;

  const LinearOperator<Stored>& m_;
  const Field like_;  ///< for the operators that it offers, which may be the library's
};

}  // namespace

template <class Stored>
OperatorPtr operator_of(const LinearOperator<Stored>& m, const Field& x) {
  OperatorPtr op = m.builtin();
  if (!op) op = std::make_shared<UserOperator<Stored>>(m, x);
  op->require_vector(x);
  return op;
}

template OperatorPtr operator_of(const LinearOperator<double>&, const Field&);
template OperatorPtr operator_of(const LinearOperator<float>&, const Field&);
template OperatorPtr operator_of(const LinearOperator<Fixed16>&, const Field&);

}  // namespace trefoil::detail
