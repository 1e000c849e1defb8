// A coarse operator M = X + sum over ways of Y_way shift_way, and its kernels. They check nothing.
#pragma once

#include "multigrid/matrices.hpp"
#include "trefoil/multigrid/tile_product.hpp"

namespace trefoil::detail {

struct Stencil {
  /// Uninitialised. X is kept in the precision that is computed with.
  Stencil(const GridPtr& grid, int colours, Precision precision, Lifetime lifetime = Lifetime::own)
      : site(grid, operator_shape(colours, 1, computed(precision)), "coarse site term", lifetime),
        links(grid, operator_shape(colours, ways, precision), "coarse links", lifetime) {}
  Stencil(Matrices x, Matrices y) : site(std::move(x)), links(std::move(y)) {}

  Matrices site;
  Matrices links;
};

/// out = addend + factor (X + sum Y shift) in, on the sites of `out`. Whatever is null is left out.
struct StencilTerms {
  const Matrices* site = nullptr;
  const Matrices* links = nullptr;
  double factor = 1;
  const Matrices* addend = nullptr;  ///< may be `out`
};

/// `out` and `in` may share storage only if there is no site term and they differ in parity.
void apply_stencil(const Matrices& out, const Matrices& in, const StencilTerms& terms, TileProduct product);

/// Sets `to` to X^-1 and X^-1 Y. Throws if X is singular.
void precondition(const Stencil& to, const Stencil& from, TileProduct product);

/// to = the adjoint of `from`.
void set_adjoint(const Stencil& to, const Stencil& from);

/// Sets the backward links from the forward ones, by gamma_5-Hermiticity.
void mirror_links(const Matrices& links);

/// to = from + Re shift + i Im shift gamma_5, for site terms. They may be the same.
void shift_site_term(const Matrices& to, const Matrices& from, std::complex<double> shift);

/// Refuses tensor cores where there are none.
void require_product(TileProduct product);

}  // namespace trefoil::detail
