#pragma once

#include <deque>

#include "core/fail.hpp"
#include "force/kernels.hpp"
#include "trefoil/force/pieces.hpp"

namespace trefoil::detail {

/// Collects terms of operators that share their links and boundary phases, and takes the force of their sum in one
/// pass. It refers to the vectors that it is given until then.
template <class Real>
class ForceSum {
 public:
  explicit ForceSum(const CloverDirac<Real>& m) : first_(m) {}

  /// coefficient Re y^dagger M x, with x and y on the domain of M.
  void add_bilinear(double coefficient, const CloverDirac<Real>& m, const SpinorField<Real>& y,
                    const SpinorField<Real>& x) {
    add(coefficient, m, &y, x);
  }
  /// coefficient b^dagger (M^dagger M + shift)^-1 b with a fixed b, from its solution x. That is -2 times the above
  /// with y = M x, which comes at the price of one hop.
  void add_pseudofermion(double coefficient, const CloverDirac<Real>& m, const SpinorField<Real>& x) {
    add(-2 * coefficient, m, nullptr, x);
  }
  void add_log_det(const CloverDirac<Real>& m, const LogDetTerm& term);

  void apply(MomentumField<Real>& p, Update update) const;

 private:
  void add(double coefficient, const CloverDirac<Real>& m, const SpinorField<Real>* y, const SpinorField<Real>& x);

  const CloverDirac<Real>& first_;
  std::vector<SigmaTrace> traces_;
  std::vector<Pair> sigma_;
  std::vector<Pair> hop_;
  std::deque<SpinorField<Real>> temporaries_;
};

/// The part of det M^dagger M that a Schur form leaves out.
inline LogDetTerm eliminated_determinant(const DiracParameters& m, double coefficient) {
  if (m.even_odd == EvenOdd::none) return {};
  return {coefficient, m.even_odd == EvenOdd::symmetric ? Parity::both : opposite(m.parity)};
}

template <class Real>
void require_ratio(const CloverDirac<Real>& light, const CloverDirac<Real>& heavy) {
  if (!overlap(light.links(), heavy.links())) fail("ratio: the two operators are built on different gauge fields");
  if (light.parameters().theta != heavy.parameters().theta) fail("ratio: the two operators differ in theta");
  if (light.domain() != heavy.domain()) {
    fail("ratio: the light operator acts on {} sites, the heavy one on {} sites", parity_name(light.domain()),
         parity_name(heavy.domain()));
  }
}

/// The sigma trace of `m` on the given sites.
template <class Real>
SigmaTrace sigma_trace(const CloverDirac<Real>& m, double coefficient, Parity parity) {
  if (coefficient == 0 || m.parameters().csw == 0) return {};  // without a clover term, T^-1 has no spin structure
  return {m.state().invertible_site_term(parity),
          {holds(parity, 0) ? coefficient : 0, holds(parity, 1) ? coefficient : 0}};
}

}  // namespace trefoil::detail
