// The Dirac operator from its definition, on the host. It shares no kernel, halo or layout with the library's.
#pragma once

#include "support/support.hpp"

namespace trefoil::test {

/// F_mu,nu, by walking around each of the four leaves.
Global plain_field_strength(const Lattice& lattice, const Global& u);
/// 1 - coefficient sum_{mu<nu} gamma_mu gamma_nu F_mu,nu
Global plain_clover_term(const Global& f, double coefficient);

/// M = T - kappa H on all sites, whatever the even-odd form of the quarks.
class PlainDirac {
 public:
  template <class Real>
  PlainDirac(const GaugeField<Real>& u, const DiracParameters& quarks)
      : lattice_(u.lattice()),
        quarks_(quarks),
        u_(gather(u)),
        a_(plain_clover_term(plain_field_strength(lattice_, u_), quarks.kappa * quarks.csw)) {}

  Global operator()(const Global& psi, Adjoint adjoint = Adjoint::no) const;

 private:
  /// The spinor at site + by mu, carried to the site.
  [[nodiscard]] std::array<std::complex<double>, 12> shifted(const Global& psi, std::int64_t site, int mu,
                                                             int by) const;

  Lattice lattice_;
  DiracParameters quarks_;
  Global u_;
  Global a_;
};

}  // namespace trefoil::test
