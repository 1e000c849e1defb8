// The Galerkin product P^dagger M P. Nothing here checks its input.
#pragma once

#include "coarse/basis.hpp"
#include "coarse/stencil.hpp"
#include "dirac/dirac.hpp"

namespace trefoil::detail {

struct Coarsening {
  bool preconditioned = false;   ///< of T^-1 M rather than M
  bool both_directions = false;  ///< or else the backward links follow from gamma_5-Hermiticity
  TileProduct product = TileProduct::automatic;
};

/// `to` is in the precision that `p` is computed with, or in 16 bits.
void coarsen_dirac(Stencil& to, Dirac& m, const Basis& p, const Coarsening& how);

/// The links of `m` have the precision of `p`. If it is preconditioned they are X^-1 Y, and its site term is not read.
void coarsen_stencil(Stencil& to, const Stencil& m, const Basis& p, const Coarsening& how);

}  // namespace trefoil::detail
