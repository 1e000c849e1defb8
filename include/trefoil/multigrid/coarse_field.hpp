#pragma once

#include "trefoil/field/field.hpp"

namespace trefoil {

namespace detail {
class Blocking;
struct Matrices;
}  // namespace detail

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

/// The site shape of a CoarseField.
struct CoarseFieldOptions {
  int colours = 0;  ///< of each chirality, 1 to 128: the number of vectors of the transfer
  int batch = 1;    ///< up to 1024
};

/// A vector on a coarse lattice. Site shape [member][chirality][colour]. Starts as zero. As with other fields, a copy
/// is deep, and assignment needs the same sites and shape.
template <FieldReal Real>
class CoarseField {
 public:
  /// On all sites. `options.colours` must be given.
  CoarseField(const CoarseLattice& lattice, const CoarseFieldOptions& options);
  ///@{
  /// Copies the values, and shares no storage.
  CoarseField(const CoarseField& other);
  CoarseField& operator=(const CoarseField& other);
  ///@}
  /// Takes the storage. `other` may then only be destroyed, or be assigned to.
  CoarseField(CoarseField&& other) noexcept;
  ~CoarseField();

  /// Of each chirality. Not collective, like the next four.
  [[nodiscard]] int colours() const;
  [[nodiscard]] int batch() const;      ///< The number of members.
  [[nodiscard]] Parity parity() const;  ///< The sites that it holds; see `part`.
  /// The sites of one parity, not as a copy: writing to the result writes to this field.
  [[nodiscard]] CoarseField part(Parity parity) const;
  /// One member of the batch, likewise.
  [[nodiscard]] CoarseField member(int i) const;

  /// Sets the field from this rank's sites, an array [t][z][y][x][site shape...] in C order. Sites of a parity that
  /// the field lacks are ignored.
  void upload(std::span<const std::complex<double>> values);
  /// This rank's sites, as `upload` takes them. Sites of a parity that the field lacks are zero.
  [[nodiscard]] std::vector<std::complex<double>> download() const;

  /// \cond Internal
  explicit CoarseField(const detail::Matrices& data);
  [[nodiscard]] const detail::Matrices& data() const { return *data_; }
  /// \endcond

 private:
  std::unique_ptr<detail::Matrices> data_;
};

/// y = a x + b y
template <FieldReal Real>
void axpby(CoarseField<Real>& y, std::complex<double> a, const CoarseField<Real>& x, std::complex<double> b);

/// x^dagger y, summed over a batch
template <FieldReal Real>
std::complex<double> inner_product(const CoarseField<Real>& x, const CoarseField<Real>& y);

/// x^dagger x, summed over a batch
template <FieldReal Real>
double norm2(const CoarseField<Real>& x) {
  return inner_product(x, x).real();
}

/// Draws x with the weight exp(-x^dagger x), the same on every rank grid.
template <FieldReal Real>
void draw_gaussian(CoarseField<Real>& x, std::uint64_t seed);

}  // namespace trefoil
