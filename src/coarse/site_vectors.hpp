// Spinors and coarse vectors behind one interface: on each site and member, entries by chirality and row.
#pragma once

#include "coarse/basis.hpp"
#include "dense/matrix.hpp"
#include "field/accessor.hpp"

namespace trefoil::detail {

/// The site with the given number, counting with x fastest.
TREFOIL_INLINE Site numbered_site(const Geometry& geometry, int number) {
  return {geometry, Site(geometry, 0, number / 2).number == number ? 0 : 1, number / 2};
}

template <class Real>
struct SpinorSites {
  static constexpr int rows_at_once = spinor_rows;  ///< divides the rows of a chirality
  Geometry geometry;
  AnyAccessor<Real, Item::spinor> field;

  /// Calls `use(chirality, row, entry)`.
  template <class Use>
  TREFOIL_INLINE void read(int site, int member, const Use& use) const {
    const Spinor<Real> psi = field(numbered_site(geometry, site), member);
    TREFOIL_UNROLL
    for (int k = 0; k < 2 * spinor_rows; ++k) use(k / spinor_rows, k % spinor_rows, psi[k]);
  }

  ///@{
  /// Where an entry of the first member lies, and how far on that of the next, if the field is stored as `Real` and
  /// its chunks hold whole entries.
  [[nodiscard]] TREFOIL_INLINE std::byte* address(int site, int chirality, int row) const {
    const Site x = numbered_site(geometry, site);
    const Slab<Item::spinor, Real> slab(field.location.begin(x.parity, 0));
    return reinterpret_cast<std::byte*>(&slab.real(x.index(), 2 * (spinor_rows * chirality + row)));
  }
  [[nodiscard]] TREFOIL_INLINE std::int64_t member_bytes() const { return field.location.part_bytes; }
  [[nodiscard]] bool is_addressable() const { return on_gpu && field.location.format.precision == precision_of<Real>; }
  ///@}

  /// `entries` is [chirality][row].
  TREFOIL_INLINE void write(int site, int member, const Complex<Real>* entries) const {
    field.store(numbered_site(geometry, site), member,
                tabulate<Real, 4, 3>([&](int spin, int colour) { return entries[3 * spin + colour]; }));
  }
};

template <class Real>
struct CoarseSites {
  static constexpr int rows_at_once = padded(1);
  MatrixArray field;

  template <class Use>
  TREFOIL_INLINE void read(int site, int member, const Use& use) const {
    const Rows<Real> x(field, site, member);
    const int rows = field.columns / 2;
    for (int row = 0; row < rows; row += 4) {
      const auto upper = x.four(0, row);
      const auto lower = x.four(0, rows + row);
      TREFOIL_UNROLL
      for (int k = 0; k < 4; ++k) {
        use(0, row + k, upper[k]);
        use(1, row + k, lower[k]);
      }
    }
  }

  [[nodiscard]] TREFOIL_INLINE std::byte* address(int site, int chirality, int row) const {
    return field.at(site, 0) + (field.columns / 2 * chirality + row) * sizeof(Complex<Real>);
  }
  [[nodiscard]] TREFOIL_INLINE std::int64_t member_bytes() const { return field.matrix_bytes; }
  [[nodiscard]] bool is_addressable() const { return true; }

  TREFOIL_INLINE void write(int site, int member, const Complex<Real>* entries) const {
    const Rows<Real> x(field, site, member);
    for (int k = 0; k < field.columns; ++k) x.store(0, k, entries[k]);
  }
};

/// Calls `use` with the one of those two that the field needs. `location` is from `reading` or `writing`.
template <class Real, class Use>
auto with_site_vectors(const Field& field, const Location& location, const Use& use) {
  if (field.data().grid) return use(CoarseSites<Real>{matrices<Real>(field)});
  return use(SpinorSites<Real>{field.lattice().state().geometry, {location}});
}

}  // namespace trefoil::detail
