#pragma once

#include <complex>
#include <memory>
#include <optional>
#include <vector>

#include "field/storage.hpp"
#include "gauge/clover.hpp"
#include "trefoil/dirac/parameters.hpp"
#include "trefoil/solver/linear_operator.hpp"

namespace trefoil::detail {

/// What is added to the 1 of T on the first and on the last slice with quarks.
struct EdgeShifts {
  Array<double, 2> shift{};
  Array<int, 2> first_site{};  ///< by its number in the block
  int slice_sites = 0;
};

/// 2 kappa (cf - 1)
EdgeShifts edge_shifts(const Lattice& lattice, const DiracParameters& parameters);

/// What a kernel needs to form T = 1 + shift + i twist gamma_5 + scale K + the rest, or its adjoint. See SiteBlocks.
struct SiteTermData {
  Location clover{};   ///< K; null without a clover term
  Location rest{};     ///< null unless K stands for the part of a function that has the form of K
  Location inverse{};  ///< of T itself; null unless stored
  double scale = 0;
  double shift = 0;
  double twist = 0;
  EdgeShifts edges{};
  bool adjoint = false;
  /// If set, T acts on two flavours: the twist is times tau_3, and this times tau_1 is subtracted. No hop is fused with
  /// the inverse of that.
  std::optional<double> mixing{};
};

/// How T changes with the links, which enter through K = sum_{mu<nu} gamma_mu gamma_nu F_mu,nu with `plane_weights`.
struct SiteDerivative {
  double weight = 0;    ///< dT = weight dK. It is 0 if T does not depend on the links.
  Location exponent{};  ///< If this is K and not null, then dT = c d exp(weight K) instead,
  EdgeShifts edges{};   ///< with c = 1 + these.
};

/// csw in space and in time, over the larger. Operators that agree in them share K, and the pass of their force.
PlaneWeights plane_weights(const DiracParameters& parameters);
/// -kappa times that larger csw
double clover_weight(const DiracParameters& parameters);

/// Of an exponential. The eigenvalues of K reach 6, and the rounding errors of the series grow with exp(weight K).
inline constexpr double max_exponential_weight = 2;

/// The site term T of a Dirac operator: all that the hop, the forces, multigrid and HMC know of it. It follows the
/// changes of its links.
class SiteTerm {
 public:
  virtual ~SiteTerm() = default;

  /// For a kernel that applies T.
  virtual SiteTermData blocks(Adjoint adjoint) = 0;
  /// For one that inverts it on the given sites. Throws if it is singular there.
  virtual SiteTermData invertible_blocks(Parity sites, Adjoint adjoint) = 0;
  /// Terms of one flavour, whose determinants multiply to that of T, and whose inverses add to its trace over flavours.
  virtual std::vector<SiteTerm*> factors() { return {this}; }

  /// sum ln abs(det T) over the sites with quarks
  virtual double log_det(Parity sites) = 0;
  virtual SiteDerivative derivative() = 0;
};

/// The one that the parameters ask for.
std::unique_ptr<SiteTerm> make_site_term(const Field& links, Precision precision, const DiracParameters& parameters);

// The next two have one flavour, and the real `shift` is added to them.

/// T = c + 2 i kappa mu gamma_5 - kappa csw K
std::unique_ptr<SiteTerm> standard_site_term(const Field& links, Precision precision, const DiracParameters& parameters,
                                             double shift = 0);
/// T = c exp(-kappa csw K) + 2 i kappa mu gamma_5
std::unique_ptr<SiteTerm> exponential_site_term(const Field& links, Precision precision,
                                                const DiracParameters& parameters, double shift = 0);
/// Either of them on two flavours, with tau_3 in the twist, and with -2 kappa epsilon tau_1.
std::unique_ptr<SiteTerm> doublet_site_term(const Field& links, Precision precision, const DiracParameters& parameters);
/// The first or the second, as `parameters.clover` says.
std::unique_ptr<SiteTerm> one_flavour_site_term(const Field& links, Precision precision,
                                                const DiracParameters& parameters, double shift = 0);

/// The T of another mass, times the ratio of the kappas, less that of `parameters`: the real part, plus i gamma_5 times
/// the imaginary one. For the exponential term, that leaves out the change of its square and higher powers of K.
std::complex<double> mass_shift(const DiracParameters& parameters, double kappa, double mu);
/// Whether the two differ in no more than such a shift, and in their even-odd form.
bool differ_in_mass_alone(const DiracParameters& a, const DiracParameters& b);

}  // namespace trefoil::detail
