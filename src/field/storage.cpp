#include "field/storage.hpp"

#include <algorithm>
#include <limits>

#include "core/fail.hpp"
#include "field/halo.hpp"

namespace trefoil::detail {
namespace {

const char* item_kind_name(Item item) {
  switch (item) {
    case Item::link18:
    case Item::link8:
    case Item::link12: return "gauge field";
    case Item::momentum: return "momentum field";
    case Item::spinor:
    case Item::half_spinor: return "spinor field";
    case Item::tensor: return "tensor field";
    case Item::clover: return "clover field";
    case Item::chiral_matrix: return "clover inverse";
  }
  return "field";
}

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

void require_same_batch(std::string_view user, const Field& a, const Field& b) {
  if (a.data().parts == b.data().parts || a.data().format.item != b.data().format.item) return;
  fail("{}: the batches differ in size, {} and {}", user, a.data().parts, b.data().parts);
}

void catch_up(const FieldData& f) {
  if (f.half[0] && f.half[0]->follow) f.half[0]->follow(f);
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

}  // namespace

std::uint64_t FieldData::version() const {
  catch_up(*this);
  return (half[0] ? half[0]->version : 0) + (half[1] ? half[1]->version : 0);
}

FieldData make_storage(const Lattice& lattice, const Shape& shape, Lifetime lifetime) {
  require_valid_radius(lattice, shape.radius);
  if (shape.parts < 1 || shape.parts > max_batch) {
    fail("the batch size {} is not between 1 and {}", shape.parts, max_batch);
  }
  if (shape.parts * lattice.local_volume() > std::numeric_limits<int>::max()) {
    fail("a {} of {} parts on {} sites has 2^31 or more on a rank: use more ranks or a smaller batch",
         item_kind_name(shape.format.item), shape.parts, lattice.local_volume());
  }
  Device& device = lattice.state().device;
  FieldData field{shape, lattice, &lattice.state().halo_plan(shape.radius), {}};
  const std::size_t bytes = shape.parts * field.part_bytes();
  const char* label = item_kind_name(shape.format.item);
  for (int parity = 0; parity < 2; ++parity) {
    if (!holds(shape.parity, parity)) continue;
    field.half[parity] = std::make_shared<Checkerboard>();
    Buffer& buffer = field.half[parity]->buffer;
    const auto allocations = device.memory_use().allocations;
    buffer = lifetime == Lifetime::own ? device.allocate(label, bytes) : device.borrow(label, bytes);
    if (device.memory_use().allocations > allocations) fill_beyond_own_sites(field, buffer.get());
  }
  return field;
}

Field scratch_like(const Field& like, const Coordinates& radius) {
  const FieldData& f = like.data();
  return Field(make_storage(f.lattice, {f.format, f.parts, f.parity, radius}, Lifetime::scratch));
}

Field scratch_like(const Field& like, Precision precision) {
  const FieldData& f = like.data();
  return Field(make_storage(f.lattice, {{f.format.item, precision}, f.parts, f.parity}, Lifetime::scratch));
}

Field in_format(const Field& field, Format format) {
  const FieldData& f = field.data();
  if (f.format == format) return share(field);
  Field converted(make_storage(f.lattice, {format, f.parts, f.parity, f.radius}, Lifetime::scratch));
  copy(converted, field);
  return converted;
}

Coordinates where_split(const Lattice& lattice, int depth) {
  Coordinates radius{};
  for (int mu = 0; mu < 4; ++mu) radius[mu] = lattice.state().grid.is_split(mu) ? depth : 0;
  return radius;
}

Coordinates thinnest_halo(const Field& field) {
  Coordinates radius = field.radius();
  for (int& r : radius) r = std::min(r, 1);
  return radius;
}

FieldData member_of(const FieldData& batch, int i, int count) {
  if (i < 0 || i >= batch.parts) fail("a batch of {} has no member {}", batch.parts, i);
  FieldData member = batch;
  member.first_part += i;
  member.parts = count;
  if (batch.parts > count) member.radius = {};  // a halo is refreshed for all members or for none
  return member;
}

FieldData restricted(const FieldData& field, Parity parity) {
  if (field.parity != Parity::both && field.parity != parity) {
    fail("a {} on {} sites has no part on {} sites", item_kind_name(field.format.item), parity_name(field.parity),
         parity_name(parity));
  }
  FieldData part = field;
  part.parity = parity;
  if (parity != Parity::both) part.half[static_cast<int>(opposite(parity))] = nullptr;
  return part;
}

Location reading(const Field& field) {
  const FieldData& f = field.data();
  catch_up(f);
  const auto address = [&](int parity) {
    return f.half[parity] ? f.half[parity]->buffer.get() + f.first_part * f.part_bytes() : nullptr;
  };
  return {address(0), address(1), static_cast<std::int64_t>(f.part_bytes()), nullptr, 0, f.format};
}

Location reading(const Field& field, int depth, std::string_view user) {
  const FieldData& f = field.data();
  for (int mu = 0; mu < 4; ++mu) {
    if (f.lattice.state().grid.is_split(mu) && f.radius[mu] < depth) {
      fail("{} needs a halo radius of {} in direction {}, which is split over ranks, but the {} has {}", user, depth,
           direction_name(mu), kind_name(field), f.radius[mu]);
    }
  }
  Location location = reading(field);
  refresh_halo(field);
  location.halo_index = f.plan->index.get();
  location.halo_directions = halo_directions(f.radius);
  return location;
}

Location writing(Field& field) {
  const FieldData& f = field.data();
  const LatticeState& lattice = f.lattice.state();
  const Location location = reading(field);
  const std::size_t own = static_cast<std::size_t>(aligned_sites(lattice.geometry.half_volume)) * f.format.bytes();
  for (int parity = 0; parity < 2; ++parity) {
    if (!f.half[parity]) continue;
    ++f.half[parity]->version;
    for (int part = 0; part < f.parts; ++part) {
      lattice.device.poison(location.begin(parity, part) + own, f.part_bytes() - own);
    }
  }
  return location;
}

const char* kind_name(const Field& field) { return item_kind_name(field.data().format.item); }

bool overlap(const Field& a, const Field& b) {
  const FieldData& f = a.data();
  const FieldData& g = b.data();
  const auto same = [&](int parity) { return f.half[parity] && f.half[parity] == g.half[parity]; };
  return (same(0) || same(1)) && f.first_part < g.first_part + g.parts && g.first_part < f.first_part + f.parts;
}

void require_same_lattice(std::string_view user, const Field& a, const Field& b) {
  if (a.lattice() == b.lattice()) return;
  fail("{}: the {} and the {} belong to different lattices, {} and {}", user, kind_name(a), kind_name(b),
       to_text(a.lattice().extents()), to_text(b.lattice().extents()));
}

void require_same_sites(std::string_view user, const Field& a, const Field& b) {
  require_same_lattice(user, a, b);
  require_same_batch(user, a, b);
  if (a.parity() == b.parity()) return;
  fail("{}: the fields differ in parity: one is on {} sites, the other on {} sites", user, parity_name(a.parity()),
       parity_name(b.parity()));
}

void require_stencil_fields(std::string_view user, const Field& out, const Field& links, const Field& in) {
  require_same_lattice(user, links, out);
  require_same_lattice(user, links, in);
  require_same_batch(user, out, in);
  if (overlap(out, in)) fail("{}: the output shares storage with the input", user);
}

void require_parity(std::string_view user, std::string_view name, const Field& field, Parity parity) {
  if (field.parity() == parity) return;
  fail("{}: {} has the wrong parity: it is on {} sites and must be on {} sites", user, name,
       parity_name(field.parity()), parity_name(parity));
}

void require_compressible(Format format, double distance) {
  const double limit = su3_limit(format.precision);
  if (distance <= limit) return;
  fail(
      "links are off SU(3) by {:.1e}, more than the {:.0e} that storing {} reals allows: keep 18, or project_su3 first",
      distance, limit, stored_reals(format.item));
}

}  // namespace trefoil::detail
