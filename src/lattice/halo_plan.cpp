#include "lattice/halo_plan.hpp"

#include <vector>

#include "core/collective.hpp"

namespace trefoil::detail {
namespace {

/// The sites from `lower` up to, but without, `upper`.
struct SiteRange {
  Coordinates lower;
  Coordinates upper;

  template <class Visit>
  void for_each(const Visit& visit) const {
    Coordinates x{};
    for (x[3] = lower[3]; x[3] < upper[3]; ++x[3]) {
      for (x[2] = lower[2]; x[2] < upper[2]; ++x[2]) {
        for (x[1] = lower[1]; x[1] < upper[1]; ++x[1]) {
          for (x[0] = lower[0]; x[0] < upper[0]; ++x[0]) visit(x);
        }
      }
    }
  }
};

int site_parity(const Coordinates& x) { return (x[0] + x[1] + x[2] + x[3]) & 1; }

std::vector<int> joined(std::array<std::vector<int>, 2> halves) {
  halves[0].insert(halves[0].end(), halves[1].begin(), halves[1].end());
  return std::move(halves[0]);
}

}  // namespace

int halo_directions(const Coordinates& radius) {
  int bits = 0;
  for (int mu = 0; mu < 4; ++mu) bits |= radius[mu] > 0 ? 1 << mu : 0;
  return bits;
}

HaloPlan::HaloPlan(const RankGrid& grid, const Coordinates& radius, Device& device) {
  const Geometry geometry = grid.geometry();
  const Coordinates& local = grid.local;
  sites = aligned_sites(geometry.half_volume);
  if (halo_directions(radius) == 0) return;

  std::vector<int> table;
  agree(device.communicator(),
        [&] { table.assign(static_cast<std::size_t>(geometry.padded_stride[3]) * (local[3] + 2 * max_radius), -1); });
  const auto at = [&](const Coordinates& x) -> int& {
    int padded = 0;
    for (int mu = 0; mu < 4; ++mu) padded += (x[mu] + max_radius) * geometry.padded_stride[mu];
    return table[padded];
  };
  SiteRange filled{{}, local};
  int number = 0;
  filled.for_each([&](const Coordinates& x) { at(x) = number++ / 2; });

  for (int mu = 0; mu < 4; ++mu) {
    if (radius[mu] == 0) continue;
    std::vector<int> sources;
    agree(device.communicator(), [&] {
      std::array<std::vector<int>, 2> by_parity;
      for (int side = 0; side < 2; ++side) {
        SiteRange slab = filled;
        slab.lower[mu] = side == 0 ? -radius[mu] : local[mu];
        slab.upper[mu] = slab.lower[mu] + radius[mu];
        slab.for_each([&](Coordinates x) {
          std::vector<int>& list = by_parity[site_parity(x)];
          at(x) = sites + static_cast<int>(list.size());
          x[mu] += side == 0 ? local[mu] : -local[mu];
          list.push_back(at(x));
        });
      }
      sources = joined(std::move(by_parity));
    });
    const auto count = static_cast<int>(sources.size() / 4);
    directions[mu] = {sites, count, device.keep("halo sources", sources)};
    sites += 2 * count;
    filled.lower[mu] = -radius[mu];
    filled.upper[mu] += radius[mu];
  }
  sites = aligned_sites(sites);

  SiteRange reach = filled;
  for (int mu = 0; mu < 4; ++mu) {
    if (grid.is_split(mu)) continue;
    reach.lower[mu] = -max_radius;
    reach.upper[mu] = local[mu] + max_radius;
  }
  reach.for_each([&](const Coordinates& x) {
    Coordinates image = x;
    for (int mu = 0; mu < 4; ++mu) {
      if (x[mu] < filled.lower[mu] || x[mu] >= filled.upper[mu]) image[mu] = (x[mu] + 2 * local[mu]) % local[mu];
    }
    at(x) = at(image);
  });
  index = device.keep("halo index", table);
}

FacePlan::FacePlan(const Geometry& geometry, int direction_bits, Device& device) : directions(direction_bits) {
  if (directions == 0) return;
  std::array<std::vector<int>, 4> faces;
  std::vector<int> on_any_face;
  agree(device.communicator(), [&] {
    std::array<std::vector<int>, 2> shells;
    for (int mu = 0; mu < 4; ++mu) {
      count[mu] = (directions >> mu & 1) != 0 ? geometry.half_volume / geometry.extent[mu] : 0;
      faces[mu].resize(std::size_t{4} * count[mu]);
    }
    for (int parity = 0; parity < 2; ++parity) {
      for (int i = 0; i < geometry.half_volume; ++i) {
        const Site x(geometry, parity, i);
        if ((x.faces() & directions) != 0) shells[parity].push_back(i);
        for (int mu = 0; mu < 4; ++mu) {
          if ((x.faces() & directions & 1 << mu) == 0) continue;
          const int side = x.coordinate(mu) == 0 ? 1 : 0;
          faces[mu][(2 * parity + side) * count[mu] + x.face_index(mu)] = i;
        }
      }
    }
    on_any_face = joined(std::move(shells));
  });
  for (int mu = 0; mu < 4; ++mu) {
    if (count[mu] > 0) sources[mu] = device.keep("face sources", faces[mu]);
  }
  shell_count = static_cast<int>(on_any_face.size() / 2);
  shell = device.keep("boundary shell", on_any_face);
}

}  // namespace trefoil::detail
