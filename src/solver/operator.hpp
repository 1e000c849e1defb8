#pragma once

#include <memory>

#include "field/storage.hpp"
#include "trefoil/solver/linear_operator.hpp"

namespace trefoil::detail {

/// All that a solver knows of an operator, fine or coarse. Each solver is therefore compiled once.
class Operator {
 public:
  virtual ~Operator() = default;

  /// That of its vectors.
  [[nodiscard]] virtual Precision precision() const = 0;
  /// Refuses a user's field that it does not act on. `apply` looks at no such thing.
  virtual void require_vector(const Field& /*x*/) {}
  /// out = M in, or M^dagger in
  virtual void apply(Field& out, const Field& in, Adjoint adjoint) = 0;
  /// mx = M in, and out = M^dagger mx
  virtual void apply_normal(Field& out, Field& mx, const Field& in) {
    apply(mx, in, Adjoint::no);
    apply(out, mx, Adjoint::yes);
  }
  /// The same operator in single or in 16 bits, or null if there is none.
  virtual std::shared_ptr<Operator> lowered(Precision /*precision*/) { return nullptr; }
};

using OperatorPtr = std::shared_ptr<Operator>;

/// It refers to `m`, which must act on fields like `x`.
template <class Stored>
OperatorPtr operator_of(const LinearOperator<Stored>& m, const Field& x);

}  // namespace trefoil::detail
