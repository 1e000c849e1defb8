#include "trefoil/interop/arrays.hpp"

#include <numbers>

#include "core/collective.hpp"
#include "core/fail.hpp"
#include "exec/region.hpp"
#include "field/checks.hpp"
#include "interop/array_kernels.hpp"
#include "interop/item_map.hpp"

namespace trefoil::detail {
namespace {

Kind kind_of(const Field& field) {
  const FieldData& f = field.data();
  if (f.format.is_link()) return Kind::link;
  if (f.format.item == Item::momentum) return Kind::momentum;
  if (f.format.item != Item::spinor) fail("a {} has no layout; only links, momenta and spinors do", kind_name(field));
  return Kind::spinor;
}

SparseMap sparse(const RealMap& map) {
  SparseMap terms{};
  int count = 0;
  for (int i = 0; i < std::ssize(map); ++i) {
    for (int j = 0; j < std::ssize(map[i]); ++j) {
      if (map[i][j] == 0) continue;
      terms.input[count] = j;
      terms.weight[count++] = map[i][j];
    }
    terms.first[i + 1] = count;
  }
  return terms;
}

/// A caller's arrays, checked, and with a place on the device.
class Passage {
 public:
  Passage(const Field& field, const ForeignArrays& arrays, const ArrayLayout& layout, Route route)
      : device_(field.lattice().state().device), arrays_(arrays), bytes_(arrays.reals * arrays.real_bytes) {
    SparseMap map{};
    agree(device_.communicator(), [&] {
      const auto [inward, outward] = item_maps(kind_of(field), layout);
      map = sparse(route == Route::to_device ? inward : outward);
      describe(field, layout, static_cast<int>(outward.size()));
    });
    map_ = device_.borrow<SparseMap>("array layout", 1);
    device_.copy(map_.get(), &map, sizeof(map), Route::to_device);
    device_.fence();
    items_.map = map_.get();
    if (arrays.residence == Residence::host && !Device::is_host())
      staging_ = device_.borrow<std::byte>("array", bytes_ * arrays.begin.size());
    for (int k = 0; k < directions_; ++k) {
      const int mu = directions_ == 1 ? 0 : layout.directions[k];
      items_.begin[mu] = arrays.begin.size() == 1 ? on_device(0) + k * per_direction_ * item_bytes() : on_device(k);
    }
  }

  [[nodiscard]] bool at_odd_sites() const { return per_direction_ == 2; }

  /// Those from x - mu, which follow the others at odd sites.
  [[nodiscard]] ArrayItems backward_items() const {
    ArrayItems moved = items_;
    for (int mu = 0; mu < 4; ++mu) moved.begin[mu] += item_bytes();
    return moved;
  }

  /// Calls `use` for the whole of links or momenta, or for each flavour of each member of a spinor field.
  template <class Use>
  void for_each_piece(const Field& field, const Use& use) const {
    const int count = directions_ == 1 ? field.data().parts : 1;
    for (int k = 0; k < count; ++k) {
      Field piece = count == 1 ? Field(field.data()) : members_of(by_flavour(field), k);
      ArrayItems moved = items_;
      moved.begin[0] += k * next_spinor_;
      use(piece, moved);
    }
  }

  /// Between the caller's memory and the device. It returns when the device is idle.
  void copy(Route route) const {
    for (std::size_t k = 0; staging_ && k < arrays_.begin.size(); ++k) {
      void* const host = arrays_.begin[k];
      route == Route::to_device ? device_.copy(on_device(k), host, bytes_, route)
                                : device_.copy(host, on_device(k), bytes_, route);
    }
    device_.fence();
  }

 private:
  void describe(const Field& field, const ArrayLayout& layout, int item_reals) {
    const Lattice& lattice = field.lattice();
    const int parts = field.data().parts;
    const auto count = static_cast<int>(arrays_.begin.size());
    require_all_directions("layout's directions", layout.directions);
    directions_ = kind_of(field) == Kind::spinor ? 1 : 4;
    if (count > directions_) fail("a spinor field is one array, not {}", count);
    for (const void* array : arrays_.begin) {
      if (array == nullptr) fail("rank {} gave a null pointer for an array", lattice.communicator().rank());
    }
    per_direction_ = directions_ == 4 && layout.links_at_odd_sites ? 2 : 1;
    items_.item_reals = item_reals;
    items_.site_reals = item_reals * per_direction_ * parts / count;
    next_spinor_ = item_bytes();
    if (directions_ == 1 && layout.spinors_apart) {
      items_.site_reals = item_reals;
      next_spinor_ = bytes_ / parts;
    }
    items_.single = arrays_.real_bytes == 4;
    const auto whole = static_cast<std::size_t>(lattice.local_volume()) * item_reals * parts / count;
    const bool half = field.parity() != Parity::both && 2 * arrays_.reals == whole;
    if (arrays_.reals != whole && !half) {
      fail("rank {} gave an array of {} reals, but its block {} of a {} has {} in this layout",
           lattice.communicator().rank(), arrays_.reals, to_text(lattice.local_extents()), kind_name(field), whole);
    }
    items_.sites = at_odd_sites() ? Parity::odd : half ? field.parity() : Parity::both;
    items_.position = positions_of(layout.sites, field, items_.sites != Parity::both);
    for (int mu = 0; mu < 4; ++mu) {
      require_finite("the layout's theta", layout.spread_theta[mu]);
      items_.angle[mu] = std::numbers::pi * layout.spread_theta[mu] / lattice.extents()[mu];
    }
  }

  [[nodiscard]] std::size_t item_bytes() const { return items_.item_reals * arrays_.real_bytes; }
  [[nodiscard]] std::byte* on_device(std::size_t k) const {
    return staging_ ? staging_.get() + k * bytes_ : static_cast<std::byte*>(arrays_.begin[k]);
  }

  Device& device_;
  const ForeignArrays& arrays_;
  std::size_t bytes_;
  int directions_ = 4;
  int per_direction_ = 1;
  std::size_t next_spinor_ = 0;  ///< the bytes from one member or flavour to the next
  ArrayItems items_{};
  Buffer<SparseMap> map_;
  Buffer<std::byte> staging_;
};

void require_sound(const ArrayItems& items, const Field& field) {
  const ArrayFaults faults = find_faults(items, field);
  const auto refuse = [&](std::int64_t site, const char* cause) {
    if (site < 0) return;
    fail("{} at site {}: {}", kind_name(field), to_text(coordinates_of(site, field.lattice().extents())), cause);
  };
  refuse(faults.not_finite, "a value is not a finite number in the field's precision");
  refuse(faults.not_in_algebra, not_in_algebra);
  if (field.data().format.is_compressed_link()) require_compressible(field.data().format, faults.distance_from_su3);
}

/// A temporary that holds the values of `field` without rounding, on the given sites, from which one step reaches the
/// next block.
Field with_thin_halo(const Field& field, Parity parity) {
  const Item item = field.data().format.is_link() ? Item::link18 : Item::momentum;
  const Shape shape{{item, Precision::f64}, 4, parity, where_needed(field.lattice(), 1)};
  return Field(make_storage(field.lattice(), shape, Lifetime::scratch));
}

}  // namespace

void import_arrays(Field& field, const ForeignArrays& arrays, const ArrayLayout& layout) {
  const Region region("interop::import_array");
  const Passage passage(field, arrays, layout, Route::to_device);
  passage.copy(Route::to_device);
  passage.for_each_piece(field, [](const Field& piece, const ArrayItems& items) { require_sound(items, piece); });
  if (passage.at_odd_sites()) {
    require_sound(passage.backward_items(), field);
    Field backward = with_thin_halo(field, Parity::odd);
    import_items(backward, passage.backward_items());
    pull_from_odd_sites(field, backward);
  }
  passage.for_each_piece(field, import_items);
  field.lattice().fence();  // the caller may now change the arrays
}

void export_arrays(const ForeignArrays& arrays, const Field& field, const ArrayLayout& layout) {
  const Call call(field.lattice());
  const Region region("interop::export_array");
  const Passage passage(field, arrays, layout, Route::to_host);
  if (passage.at_odd_sites()) {
    Field even = with_thin_halo(field, Parity::even);
    copy(even, part_of(field, Parity::even));
    export_items(passage.backward_items(), even, -1);
  }
  passage.for_each_piece(field, [](const Field& piece, const ArrayItems& items) { export_items(items, piece, 0); });
  passage.copy(Route::to_host);
}

}  // namespace trefoil::detail
