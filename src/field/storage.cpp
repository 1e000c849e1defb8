#include "field/storage.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "core/fail.hpp"
#include "field/checks.hpp"
#include "field/halo.hpp"

namespace trefoil::detail {
namespace {

void require_valid_radius(const Lattice& lattice, const Coordinates& radius) {
  for (int mu = 0; mu < 4; ++mu) {
    if (radius[mu] < 0 || radius[mu] > max_radius) {
      fail("halo radius {} in direction {} is not between 0 and {}", radius[mu], direction_name(mu), max_radius);
    }
    if (radius[mu] > lattice.local_extents()[mu]) {
      fail("halo radius {} in direction {} exceeds the local extent {}", radius[mu], direction_name(mu),
           lattice.local_extents()[mu]);
    }
  }
}

/// Takes account of what may have happened to the field, or to those that it is made from, behind the library's back.
void catch_up(const FieldData& f) {
  const std::uint64_t call = f.lattice.state().call;
  for (const auto& half : f.half) {
    if (half && half->silent_writers > 0 && (std::exchange(half->last_call, call) != call || call == 0))
      ++half->version;
  }
  if (!f.half[0] || !f.half[0]->follow) return;
  const Call one(f.lattice);
  // While it runs, these are links like any others, so that it can read and write them.
  auto follow = std::exchange(f.half[0]->follow, nullptr);
  try {
    follow(f);
  } catch (...) {
    f.half[0]->follow = std::move(follow);
    throw;
  }
  f.half[0]->follow = std::move(follow);
}

/// A copy of a field takes its padding and its stale halo along, which compute-sanitizer reports if nothing wrote them.
void fill_beyond_own_sites(const FieldData& f, std::byte* buffer) {
  const LatticeState& lattice = f.lattice.state();
  const std::size_t whole_tiles = lattice.geometry.half_volume - lattice.geometry.half_volume % site_alignment;
  const std::size_t own = whole_tiles * f.format.bytes();
  for (int part = 0; part < f.parts && own < f.part_bytes(); ++part) {
    lattice.device.zero(buffer + part * f.part_bytes() + own, f.part_bytes() - own);
    lattice.device.poison(buffer + part * f.part_bytes() + own, f.part_bytes() - own);
  }
}

Field scratch_of(const Lattice& lattice, const Shape& shape) {
  return Field(make_storage(lattice, shape, Lifetime::scratch));
}

}  // namespace

ViewShape FieldData::view_shape() const {
  using Extents = std::array<std::size_t, 5>;
  const auto extents = [](auto... n) { return Extents{static_cast<std::size_t>(n)...}; };
  const int size = real_bytes(format.precision);
  const int lanes = Device::tile_sites(size);
  const Word word = size == 8 ? Word::f64 : Word::f32;
  if (format.is_site_major()) {
    const int sites = grid->box.volume;
    if (size == 2) return {Word::u32, extents(sites, parts, 1, 1, matrix_bytes() / 4)};
    if (format.item == Item::coarse_matrix) return {word, extents(sites, parts, matrix.columns / 4, matrix.rows, 8)};
    return {word, extents(sites, parts, matrix.rows, matrix.columns, 2)};
  }
  const int tiles = plan->sites / lanes;
  if (size == 2) return {Word::u32, extents(parts, tiles, 1, 1, lanes * format.bytes() / 4)};
  const int chunk = format.chunk_bytes(!Device::is_host());
  return {word, extents(parts, tiles, format.data_bytes() / chunk, lanes, chunk / size)};
}

std::uint64_t FieldData::version() const {
  catch_up(*this);
  return (half[0] ? half[0]->version : 0) + (half[1] ? half[1]->version : 0);
}

void check_type(Format held, Format type) {
  if (held == type) return;
  throw std::logic_error(fmt::format("a {} of {}-byte reals was taken for a {} of {}-byte reals", kind_name(held.item),
                                     real_bytes(held.precision), kind_name(type.item), real_bytes(type.precision)));
}

FieldData describe_field(const Lattice& lattice, const Shape& shape) {
  require_valid_radius(lattice, shape.radius);
  if (shape.format.item == Item::link8) require_periodic(lattice, "a link of 8 reals");
  if (shape.parts < 1 || shape.parts > max_batch) {
    fail("the batch size {} is not between 1 and {}", shape.parts, max_batch);
  }
  const std::int64_t sites = shape.grid ? shape.grid->box.volume : lattice.local_volume();
  if (shape.parts * sites > std::numeric_limits<int>::max()) {
    fail("a {} of {} parts on {} sites has 2^31 or more on a rank: use more ranks or a smaller batch",
         kind_name(shape.format.item), shape.parts, sites);
  }
  return {shape, lattice, &lattice.state().halo_plan(shape.radius)};
}

FieldData make_storage(const Lattice& lattice, const Shape& shape, Lifetime lifetime) {
  FieldData field = describe_field(lattice, shape);
  field.parts = field.stored_parts = std::max(shape.parts, shape.room);
  Device& device = device_of(lattice);
  const char* label = kind_name(shape.format.item);
  std::shared_ptr<Storage> storage;
  for (int parity = 0; parity < 2; ++parity) {
    if (!holds(shape.parity, parity)) continue;
    if (!storage || !shape.grid) {
      const auto allocations = device.memory_use().allocations;
      storage = std::make_shared<Storage>();
      storage->view = lifetime == Lifetime::own ? device.allocate(label, field.view_shape())
                                                : device.borrow(label, field.view_shape());
      if (!shape.grid && device.memory_use().allocations > allocations)
        fill_beyond_own_sites(field, storage->view->data);
    }
    field.half[parity] = storage;
  }
  field.parts = shape.parts;
  return field;
}

bool is_whole(const Field& x) {
  const FieldData& f = x.data();
  return f.parts == f.stored_parts && (!f.grid || f.parity == Parity::both);
}

Field scratch_like(const Field& like, const Coordinates& radius) {
  const FieldData& f = like.data();
  return scratch_of(f.lattice, {f.format, f.parts, f.parity, radius, f.matrix, f.grid, f.flavours, f.room});
}

Field scratch_like(const Field& like, Precision precision) {
  const FieldData& f = like.data();
  return scratch_of(f.lattice,
                    {{f.format.item, precision}, f.parts, f.parity, {}, f.matrix, f.grid, f.flavours, f.room});
}

Field stand_in(Field& x, Precision precision) {
  return x.data().format.precision == precision ? share(x) : scratch_like(x, precision);
}

Field scratch_on(const Field& like, Parity parity) {
  const FieldData& f = like.data();
  return scratch_of(f.lattice, {f.format, f.parts, parity, {}, f.matrix, f.grid, f.flavours, f.room});
}

Field in_format(const Field& field, Format format) {
  const FieldData& f = field.data();
  if (f.format == format) return share(field);
  Field converted = scratch_of(f.lattice, {format, f.parts, f.parity, f.radius, f.matrix, f.grid, f.flavours, f.room});
  copy(converted, field);
  return converted;
}

Coordinates where_needed(const Lattice& lattice, int depth) {
  Coordinates radius{};
  for (int mu = 0; mu < 4; ++mu) radius[mu] = lattice.state().grid.has_neighbours(mu) ? depth : 0;
  if (!boundary_of(lattice).is_periodic()) radius[3] = depth;
  return radius;
}

Coordinates thinnest_halo(const Field& field) {
  Coordinates radius = field.radius();
  for (int& r : radius) r = std::min(r, 1);
  return radius;
}

Field members_of(const Field& batch, int first, int count) {
  FieldData members = batch.data();
  if (first < 0 || first >= batch_of(batch)) fail("a batch of {} has no member {}", batch_of(batch), first);
  if (batch_of(batch) > count) members.radius = {};  // a halo is refreshed for all members or for none
  members.first_part += first * members.flavours;
  members.parts = count * members.flavours;
  return Field(members);
}

Field by_flavour(const Field& spinor) {
  FieldData single = spinor.data();
  single.flavours = 1;
  return Field(single);
}

Field part_of(const Field& field, Parity parity) {
  FieldData part = field.data();
  if (part.parity != Parity::both && part.parity != parity) {
    fail("a {} on {} sites has no part on {} sites", kind_name(field), parity_name(part.parity), parity_name(parity));
  }
  part.parity = parity;
  if (parity != Parity::both) part.half[static_cast<int>(opposite(parity))] = nullptr;
  return Field(part);
}

Location reading(const Field& field) {
  const FieldData& f = field.data();
  catch_up(f);
  const auto address = [&](int parity) {
    return f.half[parity] ? f.half[parity]->view->data + f.first_part * f.part_bytes() : nullptr;
  };
  return {address(0), address(1), static_cast<std::int64_t>(f.part_bytes()), nullptr, 0, f.format, f.stored_parts};
}

Location reading(const Field& field, int depth, std::string_view user) {
  const Call one(field.lattice());
  const Location location = reading_before_refresh(field, depth, user);
  refresh_halo(field);
  return location;
}

Location reading_before_refresh(const Field& field, int depth, std::string_view user) {
  const FieldData& f = field.data();
  for (int mu = 0; mu < 4; ++mu) {
    if (f.lattice.state().grid.is_split(mu) && f.radius[mu] < depth) {
      fail("{} needs a halo radius of {} in direction {}, which is split over ranks, but the {} has {}", user, depth,
           direction_name(mu), kind_name(field), f.radius[mu]);
    }
  }
  if (f.format.is_link() && !boundary_of(f.lattice).is_periodic() && f.radius[3] < depth) {
    fail("{} needs a halo radius of {} in time, where the lattice has a boundary, but the links have {}", user, depth,
         f.radius[3]);
  }
  Location location = reading(field);
  location.halo_index = f.plan->index.get();
  location.halo_directions = halo_directions(f.radius);
  return location;
}

Location writing(Field& field) {
  const FieldData& f = field.data();
  const LatticeState& lattice = f.lattice.state();
  if (f.half[0] && f.half[0]->follow) fail("smeared links cannot be written: change their gauge field, or a copy");
  const Location location = reading(field);
  const std::size_t own = static_cast<std::size_t>(aligned_sites(lattice.geometry.half_volume)) * f.format.bytes();
  for (int parity = 0; parity < 2; ++parity) {
    if (!f.half[parity]) continue;
    ++f.half[parity]->version;
    for (int part = 0; part < f.parts && !f.grid; ++part) {
      lattice.device.poison(location.begin(parity, part) + own, f.part_bytes() - own);
    }
  }
  return location;
}

}  // namespace trefoil::detail
