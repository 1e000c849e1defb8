#pragma once

#include "hmc/fermion_term.hpp"
#include "hmc/rational.hpp"

namespace trefoil::detail {

/// S = sum phi^dagger r(M^dagger M) phi over some pseudofermions, and perhaps half the log-determinant. A derived class
/// chooses r, and draws the pseudofermions.
class RationalTerm : public FermionTerm {
 public:
  RationalTerm(std::string name, const SmearedLinks& links, const TermOperator& m, const RationalPiece& piece,
               bool has_log_det)
      : FermionTerm(std::move(name), links, m, piece.options, piece.pseudofermions), has_log_det_(has_log_det) {}

  void add_action(ActionSum& sum) override;
  void add_force(ForceAccumulator& force) override;

 protected:
  /// r(M^dagger M) b, to the tolerance of the action.
  SpinorField<double> apply(const Rational& r, const SpinorField<double>& b);

  Rational action_;
  Rational force_;
  SpectralRange rough_{};  ///< the spectrum, to a factor of two. Drawing the pseudofermions sets it.

 private:
  std::deque<TermSystems> force_systems(double tolerance) final;
  /// `tolerance_of(k)` is that of pole k.
  [[nodiscard]] TermSystems systems_of(const Rational& r, const Field& b,
                                       const std::function<double(std::size_t)>& tolerance_of) const;

  bool has_log_det_;
};

/// Of a rational term without a degree, on the present links. Its next trajectory needs that anyway.
SpectralRange spectrum_of(ActionTerm& term);

/// One piece of a split that has a degree.
TermPtr fixed_rational_term(std::string name, const SmearedLinks& links, const TermOperator& m,
                            const RationalSplit& split, const ShiftRatio& shifts, const RationalPiece& piece);

}  // namespace trefoil::detail
