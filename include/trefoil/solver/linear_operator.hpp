#pragma once

#include "trefoil/field/fields.hpp"

namespace trefoil {

namespace detail {
class Operator;
}

/// Whether M or M^dagger is applied.
enum class Adjoint { no, yes };

/// What a solver needs of an operator.
template <FieldStorage Stored>
class LinearOperator {
 public:
  virtual ~LinearOperator() = default;

  /// out = M in, or M^dagger in, for each member of a batch. The two fields have the same sites and do not share
  /// storage.
  virtual void apply(SpinorField<Stored>& out, const SpinorField<Stored>& in, Adjoint adjoint = Adjoint::no) const = 0;

  /// mx = M in, and out = M^dagger mx, for three such fields. Override it where the two can share work.
  virtual void apply_normal(SpinorField<Stored>& out, SpinorField<Stored>& mx, const SpinorField<Stored>& in) const {
    apply(mx, in, Adjoint::no);
    apply(out, mx, Adjoint::yes);
  }

  ///@{
  /// The same operator in less precision, for the inside of a solver, or null if there is none. It need only be
  /// close, and need only stay valid until this operator changes.
  [[nodiscard]] virtual const LinearOperator<float>* in_single() const { return nullptr; }
  [[nodiscard]] virtual const LinearOperator<Fixed16>* in_fixed16() const { return nullptr; }
  ///@}

  /// \cond Internal
  /// What does the work of one of the library's own operators, unless a user's class has overridden it.
  [[nodiscard]] virtual std::shared_ptr<detail::Operator> builtin() const { return nullptr; }
  /// \endcond
};

}  // namespace trefoil
