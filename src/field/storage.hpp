// The inside of a Field, fine or coarse, for code that launches kernels on it.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string_view>
#include <tuple>
#include <vector>

#include "field/format.hpp"
#include "field/link_survey.hpp"
#include "lattice/grid.hpp"
#include "lattice/state.hpp"
#include "trefoil/field/fields.hpp"

namespace trefoil::detail {

/// A View, and what tells whether it has changed. It holds one parity of a tiled field, or all of a site-major one.
struct Storage {
  ViewPtr view;
  std::uint64_t version = 1;
  std::uint64_t halo_version = 0;
  /// While there are any, the user may write the View without notice. It then gets a new version in each `Call`.
  int silent_writers = 0;
  std::uint64_t last_call = 0;
  /// Of links: the fields that operators have derived from them, by format and parameters, while any is in use.
  std::map<std::tuple<Item, Precision, std::vector<double>>, std::weak_ptr<void>> derived{};
  /// Of links that are made from others: it brings them up to date, before they or their version are read.
  std::function<void(const FieldData&)> follow{};
  /// Of links: the last result of `survey`, and the version of the field that it belongs to.
  LinkSurvey survey{};
  std::uint64_t survey_version = 0;
  /// Of matrices that are stored as links, but are none: their halo has zeros in place of fixed links.
  bool is_derivative = false;
};

inline constexpr int max_batch = 1024;

/// The size of a site-major item.
struct MatrixShape {
  int rows = 0;
  int columns = 0;
  int colours = 0;  ///< of a chirality's columns, without the padding
};

/// What a field is made of.
struct Shape {
  Format format;
  int parts;
  Parity parity = Parity::both;
  Coordinates radius{};
  MatrixShape matrix{};
  GridPtr grid{};    ///< the sites of a site-major field
  int flavours = 1;  ///< so many successive parts of a spinor field are one member of its batch
  /// A tiled field, and any temporary like it, takes the storage of at least so many parts. Batches of several sizes
  /// then share the buffers of the pool.
  int room = 0;

  /// A 16-bit matrix is followed by its scale.
  [[nodiscard]] std::size_t matrix_bytes() const {
    const std::size_t reals = std::size_t{2} * matrix.rows * matrix.columns;
    return reals * real_bytes(format.precision) + (format.precision == Precision::fixed16 ? 32 : 0);
  }
  [[nodiscard]] std::size_t site_bytes() const { return parts * matrix_bytes(); }
};

/// A copy of this shares the storage.
struct FieldData : Shape {
  Lattice lattice;
  const HaloPlan* plan;
  std::array<std::shared_ptr<Storage>, 2> half{};  ///< by parity; null where the field has no sites
  int first_part = 0;                              ///< of the storage, if this is a member of a batch
  int stored_parts = parts;

  /// From one part to the next.
  [[nodiscard]] std::size_t part_bytes() const {
    return format.is_site_major() ? matrix_bytes() : static_cast<std::size_t>(plan->sites) * format.bytes();
  }
  /// That of a View for these parts.
  [[nodiscard]] ViewShape view_shape() const;
  /// Grows with every write.
  [[nodiscard]] std::uint64_t version() const;
};

/// Where a kernel finds a field. An accessor checks the format, and gives it a type.
struct Location {
  std::byte* even;
  std::byte* odd;
  std::int64_t part_bytes;
  const int* halo_index;
  int halo_directions;
  Format format;
  int stored_parts;

  [[nodiscard]] TREFOIL_INLINE std::byte* begin(int parity, int part) const {
    return (parity == 0 ? even : odd) + part * part_bytes;
  }
  [[nodiscard]] TREFOIL_INLINE int index(const Point& x) const {
    return (x.crossed & halo_directions) != 0 ? halo_index[x.padded] : x.index();
  }
#ifdef TREFOIL_SIMD
  template <int size>
  [[nodiscard]] Pack<int, size> index(const PointOf<Pack<int, size>>& x) const {
    if (halo_directions == 0 || !any(x.crossed & halo_directions)) return x.index();
    return index_in_halo(x);
  }
  template <class Int>
  [[nodiscard]] TREFOIL_FLAT Int index_in_halo(PointOf<Int> x) const {
    const Int is_in_halo = (x.crossed & halo_directions) != 0;
    auto indices = same_bits<Array<int, lanes_in<Int>>>(x.padded & is_in_halo);
    for (int& index : indices.values) index = halo_index[index];
    return select(is_in_halo, same_bits<Int>(indices), x.index());
  }
#endif
  [[nodiscard]] Location from_part(int part) const {
    Location rest = *this;
    for (std::byte** half : {&rest.even, &rest.odd}) *half += *half != nullptr ? part * part_bytes : 0;
    return rest;
  }
  [[nodiscard]] bool is_null() const { return even == nullptr && odd == nullptr; }
};

/// Throws std::logic_error unless the format is the one that a type stands for.
void check_type(Format held, Format type);

/// A field without storage. Refuses a shape that the lattice cannot have.
FieldData describe_field(const Lattice& lattice, const Shape& shape);

enum class Lifetime { own, scratch };

/// Uninitialised.
FieldData make_storage(const Lattice& lattice, const Shape& shape, Lifetime lifetime);

inline int parts_of(const Field& x) { return x.data().parts; }
inline int flavours_of(const Field& x) { return x.data().flavours; }
inline int batch_of(const Field& x) { return parts_of(x) / flavours_of(x); }
inline Precision stored_precision(const Field& x) { return x.data().format.precision; }
inline Device& device_of(const Field& x) { return device_of(x.lattice()); }
/// Whether the field is all that its Views hold.
bool is_whole(const Field& x);

///@{
/// Uninitialised temporaries from the lattice's pool, of the shape of `like`. They have no halo unless it is given.
Field scratch_like(const Field& like, const Coordinates& radius = {});
Field scratch_like(const Field& like, Precision precision);
/// x itself if it has that precision, and otherwise scratch that is to be copied to it.
Field stand_in(Field& x, Precision precision);
Field scratch_on(const Field& like, Parity parity);
///@}
/// The field itself if it has that format, or else a temporary copy with the same radius.
Field in_format(const Field& field, Format format);

/// That radius wherever the lattice is split or has a boundary, and 0 elsewhere.
Coordinates where_needed(const Lattice& lattice, int depth);
/// Radius 1 wherever the field has a halo.
Coordinates thinnest_halo(const Field& field);

/// Another handle on the same storage.
template <class F>
F share(const F& field) {
  return F(field.data());
}
/// The same, on the given sites alone.
Field part_of(const Field& field, Parity parity);
/// The same, for `count` members of a batch from `first` on.
Field members_of(const Field& batch, int first, int count = 1);

/// The same, with each flavour as a member of its own.
Field by_flavour(const Field& spinor);

/// For a kernel that reads each site by itself.
Location reading(const Field& field);
/// For a stencil that reaches `depth` sites in each direction. Refuses too small a radius and refreshes the halo.
Location reading(const Field& field, int depth, std::string_view user);
/// The same, but the caller refreshes the halo.
Location reading_before_refresh(const Field& field, int depth, std::string_view user);
/// For a kernel that writes. The halo, and all that was derived from the field, is stale from here on.
Location writing(Field& field);

/// Calls `use` with a value of the type that a field is stored as.
template <class Use>
auto with_storage(const Field& field, const Use& use) {
  return with_stored(stored_precision(field), use);
}

}  // namespace trefoil::detail
