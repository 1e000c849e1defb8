/// \file
/// How another code keeps one rank's block of a field in memory. Complex numbers are pairs of reals.
#pragma once

#include <complex>
#include <span>
#include <vector>

#include "trefoil/lattice/boundary.hpp"
#include "trefoil/lattice/lattice.hpp"

namespace trefoil {

class Field;
class SiteNumbering;

namespace detail {
/// The place of each site, in device memory. Refuses a field of another lattice.
const int* positions_of(const SiteNumbering& sites, const Field& field, bool of_one_parity);
}  // namespace detail

/// The order of the sites in an array. An array of one parity has its sites in the same order, without gaps.
/// The table lives on the device, so keep it from call to call. Its constructors are collective.
class SiteNumbering {
 public:
  /// `axes` lists the directions from the fastest to the slowest. The sites of parity `first` precede the others.
  explicit SiteNumbering(const Lattice& lattice, const Coordinates& axes = {0, 1, 2, 3}, Parity first = Parity::both);
  /// Any order: `positions` has the place of each site of the block, with the sites listed along `axes`.
  SiteNumbering(const Lattice& lattice, const Coordinates& axes, std::span<const int> positions);

 private:
  friend const int* detail::positions_of(const SiteNumbering& sites, const Field& field, bool of_one_parity);

  Lattice lattice_;
  std::shared_ptr<const int> table_;
};

/// A complex matrix, row by row.
template <int n>
using SquareMatrix = std::array<std::complex<double>, std::size_t{n} * n>;

/// The defaults describe the arrays of Field::upload.
struct ArrayLayout {
  SiteNumbering sites;  ///< which also fixes the lattice
  /// The directions of a site's links and momenta, in the order in which they are stored.
  Coordinates directions{0, 1, 2, 3};
  /// Links and momenta are kept at the odd sites alone: for each direction the one at x, then the one at x - mu.
  bool links_at_odd_sites = false;
  bool column_major = false;  ///< of colour matrices
  bool spin_fastest = false;  ///< spinors are [colour][spin]
  /// Trefoil's spinor is this matrix times the array's. It changes the gamma basis.
  SquareMatrix<4> spin_basis{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1};
  /// For a code that spreads its boundary phases over all hops: Trefoil's spinor has the further factor
  /// exp(i pi sum theta_mu x_mu / L_mu).
  Theta spread_theta{};
  /// A momentum is the sum of these matrices, each times one stored real. A zero matrix marks padding. Without any,
  /// momenta are stored like links.
  std::vector<SquareMatrix<3>> generators{};
  double scale = 1;  ///< Trefoil's values are this times the array's.
  /// The members of a batch and the flavours of a doublet follow each other as whole fields, as in all presets.
  /// Otherwise they follow each other on each site.
  bool spinors_apart = false;
};

/// QDP++ and Chroma, in the default layout cb2. Links and momenta are four arrays.
ArrayLayout qdp_layout(const Lattice& lattice);

/// MILC's fields of su3_matrix, wilson_vector and anti_hermitmat, outside its site structure.
ArrayLayout milc_layout(const Lattice& lattice);

/// tmLQCD's g_gauge_field, spinor and su3adj. `theta` has its boundary phases, in the order x, y, z, t.
ArrayLayout tmlqcd_layout(const Lattice& lattice, const Theta& theta);

/// openQCD's udfld(), spinor_dble and su3_alg_dble. `ipt` is its array of that name, which differs between versions.
ArrayLayout openqcd_layout(const Lattice& lattice, std::span<const int> ipt);

}  // namespace trefoil
