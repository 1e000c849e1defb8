#include "cli/gauge_transformation.hpp"

#include "field/host_array.hpp"
#include "lattice/rank_grid.hpp"

namespace trefoil::cli {
namespace {

using namespace detail;
using Values = std::span<std::complex<double>>;

/// At the site n of this rank's block, or `steps` further along mu.
ColourMatrix<double> rotation(const Lattice& lattice, std::int64_t n, int mu = 0, int steps = 0) {
  Coordinates x = coordinates_of(n, lattice.local_extents());
  for (int nu = 0; nu < 4; ++nu) x[nu] += lattice.origin()[nu];
  x[mu] = (x[mu] + steps) % lattice.extents()[mu];
  const auto site = static_cast<double>(site_number(x, lattice.extents()));
  return project_su3(tabulate<double, 3, 3>([&](int i, int j) {
    const std::complex<double> entry = std::polar(i == j ? 2.0 : 1.0, site * std::sqrt(2.5 + 3 * i + j));
    return Complex<double>{entry.real(), entry.imag()};
  }));
}

template <int rows>
void store(Values values, const Matrix<double, rows, 3>& m) {
  for (int k = 0; k < 3 * rows; ++k) values[k] = {m[k].re, m[k].im};
}

/// Calls `change(n, values)` for each site of the block.
template <class Change>
void change_sites(Field& field, const Change& change) {
  HostValues values = field.download();
  const std::size_t size = values.size() / field.lattice().local_volume();
  for (std::int64_t n = 0; n < field.lattice().local_volume(); ++n) change(n, Values(values).subspan(n * size, size));
  field.upload(values);
}

void transform_matrices(Field& field, int reach) {
  change_sites(field, [&](std::int64_t n, Values site) {
    const ColourMatrix<double> g = rotation(field.lattice(), n);
    for (int mu = 0; mu < 4; ++mu, site = site.subspan(9)) {
      store(site, g * colour_matrix(site) * dagger(rotation(field.lattice(), n, mu, reach)));
    }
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
    const auto spinor = tabulate<double, 4, 3>([&](int spin, int colour) {
      return Complex<double>{site[3 * spin + colour].real(), site[3 * spin + colour].imag()};
    });
    store(site, spinor * transpose(rotation(psi.lattice(), n)));
  });
  return psi;
}

}  // namespace trefoil::cli
