// A coarse operator M = X + sum over ways of Y_way shift_way, and its kernels. They check nothing.
#pragma once

#include "field/matrices.hpp"
#include "trefoil/dense/tile_product.hpp"

namespace trefoil::detail {

struct Stencil {
  /// Uninitialised. X is kept in the precision that is computed with.
  static Stencil on(const GridPtr& grid, int colours, Precision precision) {
    return {make_matrices(grid, operator_shape(colours, 1, computed(precision)), Lifetime::own),
            make_matrices(grid, operator_shape(colours, ways, precision), Lifetime::own)};
  }

  Field site;
  Field links;
};

/// out = addend + factor (X + sum Y shift) in, on the sites of `out`. Whatever is null is left out.
struct StencilTerms {
  const Field* site = nullptr;
  const Field* links = nullptr;
  double factor = 1;
  const Field* addend = nullptr;  ///< may be `out`
  bool may_be_rough = false;      ///< three digits are enough, as in a preconditioner
};

/// `out` and `in` may share storage only if there is no site term and they differ in parity.
void apply_stencil(Field& out, const Field& in, const StencilTerms& terms, TileProduct product);

/// Sets `to` to X^-1 and X^-1 Y. Throws if X is singular.
void precondition(Stencil& to, const Stencil& from, TileProduct product);

/// to = the adjoint of `from`.
void set_adjoint(Stencil& to, const Stencil& from);

/// Sets the backward links from the forward ones, by gamma_5-Hermiticity.
void mirror_links(Field& links);

/// X += Re shift + i Im shift gamma_5
void shift_site_term(Field& x, std::complex<double> shift);

/// out = (Re shift + i Im shift gamma_5) in, with a shift for each of up to `group_size` members. They are in single.
void apply_shifts(Field& out, const Field& in, const std::vector<std::complex<double>>& shifts);

}  // namespace trefoil::detail
