// The inside of a Field, for code that launches kernels on it.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <string_view>

#include "field/format.hpp"
#include "field/link_survey.hpp"
#include "lattice/state.hpp"
#include "trefoil/field/fields.hpp"

namespace trefoil::detail {

/// The sites of one parity: part after part, each with its halo.
struct Checkerboard {
  Buffer buffer;
  std::uint64_t version = 1;
  std::uint64_t halo_version = 0;
  /// Of links: the fields that operators have derived from them, for as long as any is in use.
  std::map<std::pair<Item, Precision>, std::weak_ptr<void>> derived;
  /// Of links that are made from others: it brings them up to date, before they or their version are read.
  std::function<void(const FieldData&)> follow;
  /// Of links: the last result of `survey`, and the version of the field that it belongs to.
  LinkSurvey survey{};
  std::uint64_t survey_version = 0;
};

inline constexpr int max_batch = 1024;

/// What a field is made of.
struct Shape {
  Format format;
  int parts;
  Parity parity = Parity::both;
  Coordinates radius{};
};

/// A copy of this shares the storage.
struct FieldData : Shape {
  Lattice lattice;
  const HaloPlan* plan;
  std::array<std::shared_ptr<Checkerboard>, 2> half;
  int first_part = 0;  ///< of the storage, if this is a member of a batch

  [[nodiscard]] std::size_t part_bytes() const { return static_cast<std::size_t>(plan->sites) * format.bytes(); }
  /// Grows with every write.
  [[nodiscard]] std::uint64_t version() const;
};

/// Where a kernel finds a field. The accessors give it a type.
struct Location {
  std::byte* even;
  std::byte* odd;
  std::int64_t part_bytes;
  const int* halo_index;
  int halo_directions;
  Format format;

  [[nodiscard]] TREFOIL_INLINE std::byte* begin(int parity, int part) const {
    return (parity == 0 ? even : odd) + part * part_bytes;
  }
  [[nodiscard]] TREFOIL_INLINE int index(const Point& x) const {
    return (x.crossed & halo_directions) != 0 ? halo_index[x.padded] : x.index();
  }
#ifdef TREFOIL_SIMD
  [[nodiscard]] Pack<int> index(const WidePoint& x) const {
    if (halo_directions == 0 || !any(x.crossed & halo_directions)) return x.index();
    return Pack<int>::of([&](int lane) { return index(Point{x.number[lane], x.padded[lane], x.crossed[lane], 0}); });
  }
#endif
};

enum class Lifetime { own, scratch };

/// Uninitialised storage.
FieldData make_storage(const Lattice& lattice, const Shape& shape, Lifetime lifetime);

/// Uninitialised temporaries from the lattice's pool, of the shape of `like`. They have no halo unless it is given.
Field scratch_like(const Field& like, const Coordinates& radius = {});
Field scratch_like(const Field& like, Precision precision);

template <class Stored>
SpinorField<Stored> scratch_spinor(const SpinorField<Stored>& like, Parity parity) {
  const Shape shape{like.data().format, like.data().parts, parity};
  return SpinorField<Stored>(make_storage(like.lattice(), shape, Lifetime::scratch));
}

/// The field itself if it has that format, or else a temporary copy with the same radius.
Field in_format(const Field& field, Format format);

/// That radius wherever the lattice is split, and 0 elsewhere.
Coordinates where_split(const Lattice& lattice, int depth);
/// Radius 1 wherever the field has a halo.
Coordinates thinnest_halo(const Field& field);

/// Another handle on the same storage.
template <class F>
F share(const F& field) {
  return F(field.data());
}

/// The same storage, on the given sites alone.
FieldData restricted(const FieldData& field, Parity parity);

/// `count` members of a batch, from member i on.
FieldData member_of(const FieldData& batch, int i, int count = 1);

/// For a kernel that reads each site by itself.
Location reading(const Field& field);
/// For a stencil that reaches `depth` sites in each direction. Refuses too small a radius and refreshes the halo.
Location reading(const Field& field, int depth, std::string_view user);
/// For a kernel that writes. The halo, and all that was derived from the field, is stale from here on.
Location writing(Field& field);

/// "links", "spinor" and so on.
const char* kind_name(const Field& field);
bool overlap(const Field& a, const Field& b);

// `user` names the public function in the message.
void require_same_lattice(std::string_view user, const Field& a, const Field& b);
void require_same_sites(std::string_view user, const Field& a, const Field& b);
/// Input and output are on the lattice of the links, have one batch size, and do not share storage.
void require_stencil_fields(std::string_view user, const Field& out, const Field& links, const Field& in);
void require_parity(std::string_view user, std::string_view name, const Field& field, Parity parity);
inline double largest_value(Precision precision) {
  if (precision == Precision::fixed16) return 1e36;  // see short_scale
  return precision == Precision::f64 ? std::numeric_limits<double>::max() : double{std::numeric_limits<float>::max()};
}
inline constexpr const char* not_in_algebra =
    "the matrix is not traceless and anti-Hermitian (multiply a Hermitian momentum by i)";
/// How far from SU(3) links may be to be compressed.
inline double su3_limit(Precision precision) {
  return precision == Precision::f64 ? 1e-12 : precision == Precision::f32 ? 1e-5 : 1e-3;
}
/// Refuses links that are too far from SU(3) for `format` to hold them.
void require_compressible(Format format, double distance);

}  // namespace trefoil::detail
