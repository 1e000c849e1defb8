#include "gauge_transformation.hpp"

#include <array>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace trefoil::cli {
namespace {

using Values = std::span<std::complex<double>>;
using Colours = std::array<std::complex<double>, 3>;
using Rotation = std::array<Colours, 3>;

std::complex<double> overlap(const Colours& a, const Colours& b) {
  return conj(a[0]) * b[0] + conj(a[1]) * b[1] + conj(a[2]) * b[2];
}

/// Makes the first two rows orthonormal, and builds the third from them.
Rotation in_su3(Rotation g) {
  const auto normalise = [](Colours& row) {
    const double length = std::sqrt(overlap(row, row).real());
    for (std::complex<double>& z : row) z /= length;
  };
  auto& [a, b, c] = g;
  normalise(a);
  const std::complex<double> shared = overlap(a, b);
  for (int j = 0; j < 3; ++j) b[j] -= shared * a[j];
  normalise(b);
  for (int j = 0; j < 3; ++j) c[j] = conj(a[(j + 1) % 3] * b[(j + 2) % 3] - a[(j + 2) % 3] * b[(j + 1) % 3]);
  return g;
}

bool is_fixed(const Lattice& lattice, int t) {
  const BoundaryKind kind = lattice.boundary().kind;
  return (t == 0 && kind == BoundaryKind::sf) ||
         (t == lattice.extents()[3] && (kind == BoundaryKind::sf || kind == BoundaryKind::open_sf));
}

/// At the site n of this rank's block, or `steps` further along mu. It is 1 on a slice whose links are fixed.
Rotation rotation(const Lattice& lattice, std::int64_t n, int mu = 0, int steps = 0) {
  double site = 0;  // its number in the whole lattice
  double stride = 1;
  for (int nu = 0; nu < 4; ++nu) {
    const auto x = static_cast<int>(lattice.origin()[nu] + n % lattice.local_extents()[nu]);
    n /= lattice.local_extents()[nu];
    if (nu == 3 && is_fixed(lattice, nu == mu ? x + steps : x)) return {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    site += stride * ((nu == mu ? x + steps : x) % lattice.extents()[nu]);
    stride *= lattice.extents()[nu];
  }
  Rotation g{};
  for (int i = 0; i < 2; ++i) {
    for (int j = 0; j < 3; ++j) g[i][j] = std::polar(i == j ? 2.0 : 1.0, site * std::sqrt(2.5 + 3 * i + j));
  }
  return in_su3(g);
}

/// v <- g v, for a colour vector whose entries are `stride` apart.
void rotate_colours(Values v, int stride, const Rotation& g) {
  const Colours old{v[0], v[stride], v[2 * stride]};
  for (int i = 0; i < 3; ++i) v[i * stride] = g[i][0] * old[0] + g[i][1] * old[1] + g[i][2] * old[2];
}

/// m <- g m h^dagger
void rotate_matrix(Values m, const Rotation& g, const Rotation& h) {
  for (int i = 0; i < 3; ++i) {
    const Colours row{m[3 * i], m[3 * i + 1], m[3 * i + 2]};
    for (int j = 0; j < 3; ++j) m[3 * i + j] = overlap(h[j], row);
  }
  for (int j = 0; j < 3; ++j) rotate_colours(m.subspan(j), 3, g);
}

/// Calls `change(n, values)` for each site of the block.
template <class Change>
void change_sites(Field& field, const Change& change) {
  std::vector<std::complex<double>> values = field.download();
  const std::size_t size = values.size() / field.lattice().local_volume();
  for (std::int64_t n = 0; n < field.lattice().local_volume(); ++n) change(n, Values(values).subspan(n * size, size));
  field.upload(values);
}

void transform_matrices(Field& field, int reach) {
  change_sites(field, [&](std::int64_t n, Values site) {
    const Rotation g = rotation(field.lattice(), n);
    for (int mu = 0; mu < 4; ++mu) rotate_matrix(site.subspan(9 * mu), g, rotation(field.lattice(), n, mu, reach));
  });
}

}  // namespace

GaugeField<double> transformed(GaugeField<double> u) {
  transform_matrices(u, 1);
  return u;
}

MomentumField<double> transformed(MomentumField<double> force) {
  transform_matrices(force, 0);
  return force;
}

SpinorField<double> transformed(SpinorField<double> psi) {
  change_sites(psi, [&](std::int64_t n, Values site) {
    const Rotation g = rotation(psi.lattice(), n);
    for (int spin = 0; spin < 4 * psi.flavours(); ++spin) rotate_colours(site.subspan(3 * spin), 1, g);
  });
  return psi;
}

}  // namespace trefoil::cli
