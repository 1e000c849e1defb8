#pragma once

#include "trefoil/dense/tile_product.hpp"
#include "trefoil/field/coarse_field.hpp"
#include "trefoil/field/fields.hpp"

namespace trefoil {

namespace detail {
struct Basis;
}

/// The prolongator P: N vectors, made orthonormal on each block and chirality, so that P^dagger P = 1 and gamma_5
/// commutes with P. Where a vector depends on those before it, a random one takes its place on that block.
///
/// The fine fields are spinors if the coarse lattice was made from a Lattice, and else coarse fields. Copies share
/// the vectors, which never change.
template <FieldStorage Stored>
class Transfer {
 public:
  /// That of the fields and the arithmetic: float for 16 bits.
  using Real = std::conditional_t<std::same_as<Stored, double>, double, float>;

  ///@{
  /// `vectors` is a batch of N, up to 128, on all sites.
  Transfer(const CoarseLattice& coarse, const SpinorField<Real>& vectors, TileProduct product = TileProduct::automatic);
  Transfer(const CoarseLattice& coarse, const CoarseField<Real>& vectors, TileProduct product = TileProduct::automatic);
  ///@}
  ///@{
  /// Shares the vectors.
  Transfer(const Transfer&) = default;
  Transfer& operator=(const Transfer&) = default;
  ///@}
  ~Transfer() = default;

  /// N. Not collective.
  [[nodiscard]] int colours() const;

  ///@{
  /// coarse = P^dagger fine, on all coarse sites. `fine` counts as zero on a parity that it lacks.
  void to_coarse(CoarseField<Real>& coarse, const SpinorField<Real>& fine) const;
  void to_coarse(CoarseField<Real>& coarse, const CoarseField<Real>& fine) const;
  ///@}

  ///@{
  /// fine = P coarse, on the sites that `fine` has.
  void to_fine(SpinorField<Real>& fine, const CoarseField<Real>& coarse) const;
  void to_fine(CoarseField<Real>& fine, const CoarseField<Real>& coarse) const;
  ///@}

  /// \cond Internal
  [[nodiscard]] const detail::Basis& basis() const { return *basis_; }
  /// \endcond

 private:
  std::shared_ptr<const detail::Basis> basis_;
};

///@{
/// Without a template argument, the precision is that of the vectors.
template <FieldReal Real>
Transfer(const CoarseLattice&, const SpinorField<Real>&, TileProduct = TileProduct::automatic) -> Transfer<Real>;
template <FieldReal Real>
Transfer(const CoarseLattice&, const CoarseField<Real>&, TileProduct = TileProduct::automatic) -> Transfer<Real>;
///@}

}  // namespace trefoil
