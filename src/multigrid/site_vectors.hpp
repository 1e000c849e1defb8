// Spinors and coarse vectors behind one interface: on each site and member, entries by chirality and row.
#pragma once

#include "field/accessor.hpp"
#include "multigrid/basis.hpp"
#include "multigrid/dense.hpp"

namespace trefoil::detail {

/// The site with the given number, counting with x fastest.
TREFOIL_INLINE Site numbered_site(const Geometry& geometry, int number) {
  return {geometry, Site(geometry, 0, number / 2).number == number ? 0 : 1, number / 2};
}

template <class Real>
struct SpinorSites {
  Geometry geometry;
  AnyAccessor<Real, Item::spinor> field;

  /// Calls `use(chirality, row, entry)`.
  template <class Use>
  TREFOIL_INLINE void read(int site, int member, const Use& use) const {
    const Spinor<Real> psi = field(numbered_site(geometry, site), member);
    TREFOIL_UNROLL
    for (int k = 0; k < 2 * spinor_rows; ++k) use(k / spinor_rows, k % spinor_rows, psi[k]);
  }

  /// `entries` is [chirality][row].
  TREFOIL_INLINE void write(int site, int member, const Complex<Real>* entries) const {
    field.store(numbered_site(geometry, site), member,
                tabulate<Real, 4, 3>([&](int spin, int colour) { return entries[3 * spin + colour]; }));
  }
};

template <class Real>
struct CoarseSites {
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

  TREFOIL_INLINE void write(int site, int member, const Complex<Real>* entries) const {
    const Rows<Real> x(field, site, member);
    for (int k = 0; k < field.columns; ++k) x.store(0, k, entries[k]);
  }
};

template <class Real>
SpinorSites<Real> sites_reading(const Field& field) {
  return {field.lattice().state().geometry, {reading(field)}};
}
template <class Real>
SpinorSites<Real> sites_writing(Field& field) {
  return {field.lattice().state().geometry, {writing(field)}};
}
template <class Real>
CoarseSites<Real> sites_reading(const Matrices& field) {
  return {field.array()};
}
template <class Real>
CoarseSites<Real> sites_writing(const Matrices& field) {
  return {field.array()};
}

}  // namespace trefoil::detail
