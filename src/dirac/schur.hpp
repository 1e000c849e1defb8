#pragma once

#include <functional>
#include <optional>

#include "dirac/hopping_operator.hpp"
#include "field/storage.hpp"
#include "trefoil/dirac/parameters.hpp"

namespace trefoil::detail {

/// An even-odd form D of an operator M = T - H. No other code knows how the forms differ. With B = T^-1 H, p the parity
/// of the form and q the other one, D is
///
///     none          M                   on all sites
///     asymmetric    T_p (1 - B B)       on p
///     symmetric     1 - B B             on p, or 1 - B on all sites if p is `both`, for a lattice without parities
///
/// It refers to M, and checks no field.
class Schur {
 public:
  /// x = D^-1 b, or roughly so.
  using Inverse = std::function<void(Field& x, const Field& b)>;

  /// With `Adjoint::yes`, it is the form of M^dagger.
  Schur(HoppingOperator& m, EvenOdd form, Parity parity, Adjoint of = Adjoint::no)
      : m_(m), form_(form), domain_(domain(form, parity)), of_(of) {}

  ///@{
  /// Refuses what a user cannot ask for.
  static void require_parity(EvenOdd form, Parity parity);
  static void require_twist(EvenOdd form, double schur_mu);
  ///@}
  /// Whether a twist of T_p is one of D.
  static bool takes_twist(EvenOdd form) { return form == EvenOdd::asymmetric; }
  static Parity domain(EvenOdd form, Parity parity) { return form == EvenOdd::none ? Parity::both : parity; }
  [[nodiscard]] Parity domain() const { return domain_; }
  /// The sites on which D needs T^-1. det M is det D times det T on those.
  [[nodiscard]] std::optional<Parity> inverted_sites() const;
  /// Throws if T is singular there.
  void require_invertible() const;

  /// out = D in, or D^dagger in
  void apply(Field& out, const Field& in, Adjoint adjoint) const;
  /// mx = D in, and out = D^dagger mx
  void apply_normal(Field& out, Field& mx, const Field& in) const;
  /// out = T in
  void apply_site_term(Field& out, const Field& in) const { m_.apply_site_term(out, in, of_); }

  ///@{
  /// M x = b on all sites is D x_p = source.
  void prepare_source(Field& source, const Field& b) const;
  void reconstruct_solution(Field& x, const Field& solution, const Field& b) const;
  ///@}

  /// The symmetric form of M or M^dagger through which `invert` goes.
  [[nodiscard]] Schur symmetric(Adjoint of) const;
  /// x = D^-1 b, or D^-dagger b, where `solve` inverts `symmetric(adjoint)`. It also gets T times its source, if that
  /// is at hand. x may be in another precision than b, if `solve` allows that.
  void invert(Field& x, const Field& b, Adjoint adjoint,
              const std::function<void(Field& x, const Field& b, const Field* tb)>& solve) const;

  // The next three are for the symmetric form.

  /// out = addend + factor (1 - D) in. The addend may be null, or `out`.
  void apply_complement(Field& out, const Field& in, double factor, const Field* addend) const;
  /// x = M^-1 b on all sites, for two different fields, where `solve` inverts D.
  void solve_on_all_sites(Field& x, const Field& b, const Inverse& solve) const;
  /// v_q = addend_q + B v_p. Without an addend, M v then vanishes on q.
  void complete(Field& v, const Field* addend = nullptr) const;

  /// Two fields that make one on all sites: the first has the even ones, and the second the odd ones.
  using Halves = std::array<FieldData, 2>;
  /// y^dagger dD x = Y^dagger dT X_T - Y^dagger dH X, on all sites.
  struct WholePair {
    Halves y;
    Halves x;
    Halves x_at_site_term;
  };
  /// A null y stands for D x.
  [[nodiscard]] WholePair on_all_sites(const Field* y, const Field& x) const;
  /// Whether that takes four temporaries, rather than two or fewer.
  [[nodiscard]] bool needs_many_temporaries() const { return form_ == EvenOdd::symmetric; }

 private:
  [[nodiscard]] Adjoint composed(Adjoint adjoint) const { return adjoint == of_ ? Adjoint::no : Adjoint::yes; }
  void hop(Field& out, const Field& in, HopStep step) const;
  /// The same into a temporary on the sites that a step from those of `in` leads to.
  [[nodiscard]] Field hopped(const Field& in, const HopStep& step) const;
  void finish_adjoint(Field& out, const Field& turned, const Field& in) const;
  void source_from(Field& source, const Field& divided, const Field& b) const;

  HoppingOperator& m_;
  EvenOdd form_;
  Parity domain_;
  Adjoint of_;
};

}  // namespace trefoil::detail
