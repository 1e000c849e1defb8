#pragma once

#include <optional>

#include "field/storage.hpp"
#include "trefoil/dirac/clover_dirac.hpp"

namespace trefoil::detail {

/// What a kernel needs to form T = 1 + i twist gamma_5 + scale K, or its adjoint.
struct SiteTermData {
  Location clover;   ///< K; null without a clover term
  Location inverse;  ///< of T itself; null unless stored
  double scale;
  double twist;
  bool adjoint;
};

/// The boundary phases that a hop meets on this rank.
template <class Real>
struct BoundaryPhases {
  /// Bit mu is set if leaving the block through that side of direction mu gains a phase.
  int lower;
  int upper;
  Array<Complex<Real>, 4> phase;  ///< on going up

  /// `m` times the phase that a spinor gains when it is fetched from x + by mu.
  template <class Value>
  TREFOIL_INLINE Value operator()(const Site& x, int mu, int by, const Value& m) const {
    if ((x.step(mu, by).crossed & (by > 0 ? upper : lower)) == 0) return m;
    return (by > 0 ? pick(phase, mu) : conj(pick(phase, mu))) * m;
  }
};

/// The links and parameters of an operator, and what it derives from them. That is refreshed when it is asked for.
template <class Real>
class DiracState {
 public:
  DiracState(const GaugeField<Real>& u, const DiracParameters& given);

  SiteTermData site_term(Adjoint adjoint = Adjoint::no);
  /// As `site_term`, for a kernel that inverts T on the given sites. Throws if it is singular there.
  SiteTermData invertible_site_term(Parity parity, Adjoint adjoint = Adjoint::no);
  /// sum ln abs(det T)
  double log_det(Parity parity);

  const GaugeField<Real> links;
  const DiracParameters parameters;
  const BoundaryPhases<Real> phases;

 private:
  struct SharedClover {
    CloverField<Real> k;
    std::uint64_t version = 0;
  };
  struct Inverted {
    std::uint64_t version = 0;
    double log_det = 0;
    std::optional<Field> stored;
  };

  void invert(int parity);

  std::shared_ptr<SharedClover> clover_;
  std::array<Inverted, 2> inverted_;
};

}  // namespace trefoil::detail
