#include "core/collective.hpp"
#include "field/host_array.hpp"
#include "lattice/rank_grid.hpp"
#include "trefoil/gauge/update.hpp"

namespace trefoil {

using namespace detail;

template <FieldReal Real>
Theta remove_boundary_signs(GaugeField<Real>& u) {
  const Lattice& lattice = u.lattice();
  std::vector<std::complex<double>> links = u.download();
  const auto for_crossing_links = [&](const auto& visit) {
    for (std::int64_t n = 0; n < lattice.local_volume(); ++n) {
      const Coordinates x = coordinates_of(n, lattice.local_extents());
      for (int mu = 0; mu < 4; ++mu) {
        if (lattice.origin()[mu] + x[mu] + 1 == lattice.extents()[mu])
          visit(mu, std::span(&links[9 * (4 * n + mu)], 9));
      }
    }
  };
  Theta folded{1, 1, 1, 1};
  for_crossing_links([&](int mu, std::span<std::complex<double>> m) {
    if (!(std::sqrt(norm2(determinant(colour_matrix(m)) + Complex<double>{1, 0})) < 0.1)) folded[mu] = 0;
  });
  all_reduce(lattice.communicator(), folded, MPI_MIN);
  if (folded == periodic) return folded;
  for_crossing_links([&](int mu, std::span<std::complex<double>> m) {
    for (std::complex<double>& z : m) z *= 1 - 2 * folded[mu];
  });
  u.upload(links);
  return folded;
}

template Theta remove_boundary_signs(GaugeField<double>&);
template Theta remove_boundary_signs(GaugeField<float>&);

}  // namespace trefoil
