#pragma once

#include <optional>

#include "dirac/derived.hpp"
#include "lattice/phases.hpp"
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

/// The links and parameters of an operator, and what it derives from them. That is refreshed when it is asked for.
template <class Stored>
class DiracState {
 public:
  /// Kernels read the links as `link_item`; by default, as the nearest format that a hop is compiled for.
  DiracState(const Field& u, const DiracParameters& given, std::optional<Item> link_item = {});

  const Field& links();
  /// Those that give the boundary of the parameters on the present links.
  const BoundaryPhases<Computed<Stored>>& phases();

  SiteTermData site_term(Adjoint adjoint = Adjoint::no);
  /// As `site_term`, for a kernel that inverts T on the given sites. Throws if it is singular there.
  SiteTermData invertible_site_term(Parity parity, Adjoint adjoint = Adjoint::no);
  /// sum ln abs(det T)
  double log_det(Parity parity);

  /// This operator in less precision, with links as compressed as they allow; null if it cannot be had.
  template <class Lower>
  const CloverDirac<Lower>* lowered();

  const Field source;  ///< the links as the user holds them
  const DiracParameters parameters;

 private:
  struct Inverted {
    std::uint64_t version = 0;
    double log_det = 0;
    std::optional<Field> stored;
  };
  template <class Lower>
  struct Lowered {
    std::uint64_t version = 0;
    Item link_item = Item::link18;
    std::unique_ptr<CloverDirac<Lower>> dirac;
  };

  /// Refuses links that are no gauge field, and finds the phases.
  void inspect_links();
  void invert(int parity);

  std::uint64_t inspected_version_ = 0;
  BoundaryPhases<Computed<Stored>> phases_;
  std::shared_ptr<Derived> links_;
  std::shared_ptr<Derived> clover_;
  std::array<Inverted, 2> inverted_;
  std::tuple<Lowered<float>, Lowered<Fixed16>> lowered_;
};

}  // namespace trefoil::detail
