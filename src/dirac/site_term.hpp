#pragma once

#include <complex>
#include <memory>

#include "field/storage.hpp"
#include "trefoil/dirac/parameters.hpp"
#include "trefoil/solver/linear_operator.hpp"

namespace trefoil::detail {

/// What a kernel needs to form T = 1 + i twist gamma_5 + scale K, or its adjoint. See SiteBlocks.
struct SiteTermData {
  Location clover;   ///< K; null without a clover term
  Location inverse;  ///< of T itself; null unless stored
  double scale;
  double twist;
  bool adjoint;
};

/// The site term T of a Dirac operator: all that the hop, the forces, multigrid and HMC know of it. It depends on the
/// links through K = sum_{mu<nu} gamma_mu gamma_nu F_mu,nu, and follows their changes.
class SiteTerm {
 public:
  virtual ~SiteTerm() = default;

  /// For a kernel that applies T.
  virtual SiteTermData blocks(Adjoint adjoint) = 0;
  /// For one that inverts it on the given sites. Throws if it is singular there.
  virtual SiteTermData invertible_blocks(Parity sites, Adjoint adjoint) = 0;

  /// sum ln abs(det T)
  virtual double log_det(Parity sites) = 0;
  /// dT = weight dK. It is 0 if T does not depend on the links.
  [[nodiscard]] virtual double weight() const = 0;

  /// Whether the T of `other`, times the ratio of this kappa to its, differs from this one by a `shift`.
  [[nodiscard]] virtual bool is_shifted_to(const DiracParameters& other) const = 0;
  /// That difference for the given mass: the real part, plus i gamma_5 times the imaginary one.
  [[nodiscard]] virtual std::complex<double> shift(double kappa, double mu) const = 0;
};

/// T = 1 + 2 i kappa mu gamma_5 - kappa csw K
std::unique_ptr<SiteTerm> standard_site_term(const Field& links, Precision precision,
                                             const DiracParameters& parameters);

}  // namespace trefoil::detail
