#pragma once

#include "trefoil/field/fields.hpp"

namespace trefoil {

enum class Adjoint { no, yes };

/// What a solver needs of an operator.
template <FieldReal Real>
class LinearOperator {
 public:
  virtual ~LinearOperator() = default;

  /// out = M in, or M^dagger in. The two fields have the same sites and do not share storage.
  virtual void apply(SpinorField<Real>& out, const SpinorField<Real>& in, Adjoint adjoint) const = 0;
};

}  // namespace trefoil
