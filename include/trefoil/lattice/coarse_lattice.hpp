#pragma once

#include "trefoil/lattice/lattice.hpp"

namespace trefoil {

namespace detail {
class Blocking;
}

/// The blocks of a lattice, or of another coarse lattice, as sites. Any block that divides the local extents will do:
/// coarse extents may be odd, and 1. Two that cut one lattice into the same pieces have the same sites.
class CoarseLattice {
 public:
  ///@{
  /// `block` counts the sites of `fine`. Collective. No other member is.
  CoarseLattice(const Lattice& fine, const Coordinates& block);
  CoarseLattice(const CoarseLattice& fine, const Coordinates& block);
  ///@}
  ///@{
  /// The same sites, so that the fields of both mix.
  CoarseLattice(const CoarseLattice&) = default;
  CoarseLattice& operator=(const CoarseLattice&) = default;
  ///@}
  ~CoarseLattice() = default;

  [[nodiscard]] const Coordinates& extents() const;        ///< In blocks, over all ranks.
  [[nodiscard]] const Coordinates& local_extents() const;  ///< In blocks, on this rank.
  [[nodiscard]] const Coordinates& origin() const;         ///< The global coarse coordinates of this rank's first site.
  /// Whether all extents are even, as a Schur form needs.
  [[nodiscard]] bool is_checkerboard() const;

  /// \cond Internal
  [[nodiscard]] const detail::Blocking& blocking() const { return *blocking_; }
  /// \endcond

 private:
  std::shared_ptr<const detail::Blocking> blocking_;
};

}  // namespace trefoil
