#pragma once

#include <cstdint>

#include "trefoil/field/field.hpp"
#include "trefoil/lattice/coarse_lattice.hpp"

namespace trefoil {

/// The site shape of a CoarseField.
struct CoarseFieldOptions {
  int colours = 0;  ///< of each chirality, 1 to 128: the number of vectors of the transfer
  int batch = 1;    ///< up to 1024
};

/// A vector on a coarse lattice. Site shape [chirality][colour], or [member][chirality][colour] for a batch. Starts as
/// zero. Its `lattice()` is the one whose blocks its sites are.
template <FieldReal Real>
class CoarseField : public Field {
 public:
  using Options = CoarseFieldOptions;  ///< What the constructor takes.

  /// On all sites. `options.colours` must be given.
  CoarseField(const CoarseLattice& lattice, const Options& options);

  /// Of each chirality. Not collective, like the next three.
  [[nodiscard]] int colours() const;
  [[nodiscard]] int batch() const;  ///< The number of members.
  /// The sites of one parity, not as a copy: writing to the result writes to this field.
  [[nodiscard]] CoarseField part(Parity parity) const;
  /// One member of the batch, likewise.
  [[nodiscard]] CoarseField member(int i) const;

  /// \cond Internal
  explicit CoarseField(const detail::FieldData& data);
  static detail::FieldData describe(const CoarseLattice& lattice, const Options& options);
  /// \endcond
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
