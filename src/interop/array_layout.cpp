#include "trefoil/interop/array_layout.hpp"

#include "core/collective.hpp"
#include "core/fail.hpp"
#include "field/storage.hpp"

namespace trefoil {
namespace {

using namespace detail;

/// The site that is the n-th along `axes`.
Coordinates site_along(const Coordinates& axes, const Coordinates& extents, int n) {
  Coordinates x{};
  for (const int mu : axes) {
    x[mu] = n % extents[mu];
    n /= extents[mu];
  }
  return x;
}

int parity_at(const Coordinates& x) { return (x[0] + x[1] + x[2] + x[3]) % 2; }

/// For each site in Trefoil's order its place among all sites, and then for each its place among those of its parity.
template <class Position>
std::shared_ptr<const int> make_table(const Lattice& lattice, const Coordinates& axes, const Position& position) {
  const Coordinates& extents = lattice.local_extents();
  const auto volume = static_cast<int>(lattice.local_volume());
  std::vector<int> table;
  agree(lattice.communicator(), [&] {
    require_all_directions("axes", axes);
    std::vector<int> site_at(volume, -1);
    for (int n = 0; n < volume; ++n) {
      const Coordinates x = site_along(axes, extents, n);
      const int place = position(n, parity_at(x));
      if (place < 0 || place >= volume) fail("the position {} is outside a block of {} sites", place, volume);
      if (site_at[place] >= 0) fail("two sites have the position {}", place);
      site_at[place] = static_cast<int>(site_number(x, extents));
    }
    table.resize(std::size_t{2} * volume);
    std::array<int, 2> count{};
    for (int place = 0; place < volume; ++place) {
      table[site_at[place]] = place;
      table[volume + site_at[place]] = count[parity_at(coordinates_of(site_at[place], extents))]++;
    }
  });
  // The table holds its lattice, which must outlive it.
  const auto both = std::make_shared<std::pair<Lattice, std::shared_ptr<const int>>>(
      lattice, lattice.state().device.keep("site numbering", table));
  return {both, both->second.get()};
}

constexpr std::complex<double> unit_i(0, 1);

/// z in row r and column c, and -conj(z) across the diagonal.
SquareMatrix<3> off_diagonal(int r, int c, std::complex<double> z) {
  SquareMatrix<3> m{};
  m[3 * r + c] = z;
  m[3 * c + r] = -std::conj(z);
  return m;
}

SquareMatrix<3> diagonal(double a, double b, double c) {
  return {unit_i * a, 0, 0, 0, unit_i * b, 0, 0, 0, unit_i * c};
}

/// The real and imaginary parts of the entries 01, 02 and 12.
std::vector<SquareMatrix<3>> upper_entries() {
  return {off_diagonal(0, 1, 1),      off_diagonal(0, 1, unit_i), off_diagonal(0, 2, 1),
          off_diagonal(0, 2, unit_i), off_diagonal(1, 2, 1),      off_diagonal(1, 2, unit_i)};
}

// tmLQCD and openQCD hop forward with 1 + gamma_mu, in a basis whose gamma_y has the other sign.
constexpr SquareMatrix<4> minus_gamma_y{0, 0, 0, 1, 0, 0, -1, 0, 0, -1, 0, 0, 1, 0, 0, 0};
constexpr Coordinates z_fastest{2, 1, 0, 3};
constexpr Coordinates time_first{3, 0, 1, 2};

}  // namespace

SiteNumbering::SiteNumbering(const Lattice& lattice, const Coordinates& axes, Parity first)
    : lattice_(lattice), table_(make_table(lattice, axes, [&](int n, int parity) {
        return first == Parity::both ? n : n / 2 + (holds(first, parity) ? 0 : lattice.state().geometry.half_volume);
      })) {}

SiteNumbering::SiteNumbering(const Lattice& lattice, const Coordinates& axes, std::span<const int> positions)
    : lattice_(lattice), table_(make_table(lattice, axes, [&](int n, int) {
        if (std::ssize(positions) == lattice.local_volume()) return positions[n];
        fail("{} positions are given for a block of {} sites", positions.size(), lattice.local_volume());
      })) {}

const int* detail::positions_of(const SiteNumbering& sites, const Field& field, bool of_one_parity) {
  if (sites.lattice_ != field.lattice()) fail("the layout belongs to another lattice than the {}", kind_name(field));
  return sites.table_.get() + (of_one_parity ? sites.lattice_.local_volume() : 0);
}

ArrayLayout qdp_layout(const Lattice& lattice) {
  return {.sites = SiteNumbering(lattice, {0, 1, 2, 3}, Parity::even), .spinors_apart = true};
}

ArrayLayout milc_layout(const Lattice& lattice) {
  ArrayLayout layout = qdp_layout(lattice);
  layout.spin_basis[10] = layout.spin_basis[15] = -1;  // gamma_5, since it hops forward with 1 + gamma_mu
  layout.generators = upper_entries();
  layout.generators.insert(layout.generators.end(), {diagonal(1, 0, 0), diagonal(0, 1, 0), diagonal(0, 0, 1), {}});
  return layout;
}

ArrayLayout tmlqcd_layout(const Lattice& lattice, const Theta& theta) {
  const double third = 1 / std::sqrt(3.0);
  return {.sites = SiteNumbering(lattice, z_fastest),
          .directions = time_first,
          .spin_basis = minus_gamma_y,
          .spread_theta = theta,
          // i times the Gell-Mann matrices
          .generators = {off_diagonal(0, 1, unit_i), off_diagonal(0, 1, 1), diagonal(1, -1, 0),
                         off_diagonal(0, 2, unit_i), off_diagonal(0, 2, 1), off_diagonal(1, 2, unit_i),
                         off_diagonal(1, 2, 1), diagonal(third, third, -2 * third)},
          .spinors_apart = true};
}

ArrayLayout openqcd_layout(const Lattice& lattice, std::span<const int> ipt) {
  ArrayLayout layout{.sites = SiteNumbering(lattice, z_fastest, ipt),
                     .directions = time_first,
                     .links_at_odd_sites = true,
                     .spin_basis = minus_gamma_y,
                     .generators = upper_entries(),
                     .spinors_apart = true};
  layout.generators.insert(layout.generators.begin(), {diagonal(1, -2, 1), diagonal(1, 1, -2)});
  return layout;
}

}  // namespace trefoil
