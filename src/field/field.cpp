#include "trefoil/field/field.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "field/checks.hpp"
#include "field/convert.hpp"
#include "field/vectors.hpp"

namespace trefoil {
namespace {

using namespace detail;

bool has_operators(const FieldData& field) {
  return field.half[0] && std::any_of(field.half[0]->derived.begin(), field.half[0]->derived.end(),
                                      [](const auto& entry) { return !entry.second.expired(); });
}

/// Calls `use(parity, bytes)` for each run of memory that a field without gaps holds.
template <class Use>
void for_runs(const Field& field, const Use& use) {
  const FieldData& f = field.data();
  for (int parity = 0; parity < (f.grid ? 1 : 2); ++parity) {
    if (f.half[parity]) use(parity, f.view_shape().bytes());
  }
}

/// Members and parities of a site-major field lie between the others.
bool has_gaps(const Field& field) { return field.data().grid && !is_whole(field); }

}  // namespace

Field::Field(const FieldData& data) : data_(std::make_unique<FieldData>(data)) {}

Field::Field(const Field& other) : Field(make_storage(other.lattice(), other.data(), Lifetime::own)) {
  copy(*this, other);
}

Field::Field(Field&& other) noexcept : data_(std::move(other.data_)) {
  other.lost_operators_ = data_ && has_operators(*data_);
}

Field::~Field() = default;

Field& Field::operator=(const Field& other) {
  if (this == &other) return *this;
  if (!data_) return *this = Field(other);
  copy(*this, other);
  return *this;
}

// NOLINTNEXTLINE(performance-noexcept-move-constructor,bugprone-exception-escape)
Field& Field::operator=(Field&& other) {
  if (data_) {
    copy(*this, other);
  } else if (lost_operators_) {
    fail("these links were moved away, as by std::swap, and their operators went with them: copy links by assignment");
  } else {
    data_ = std::move(other.data_);
    other.lost_operators_ = data_ && has_operators(*data_);
  }
  return *this;
}

const FieldData& Field::data() const {
  if (!data_) fail("the field was moved from, and holds nothing");
  return *data_;
}

const Lattice& Field::lattice() const { return data().lattice; }
Parity Field::parity() const { return data().parity; }
const Coordinates& Field::radius() const { return data().radius; }

void copy(Field& to, const Field& from) {
  require_same_sites("copy", to, from);
  const FieldData& target = to.data();
  const FieldData& source = from.data();
  if (std::string_view(kind_name(to)) != kind_name(from)) fail("copy: a {} is no {}", kind_name(from), kind_name(to));
  if (overlap(to, from)) {
    if (!share_storage(to, from)) writing(to);
    return;
  }

  if (target.format == source.format && target.plan == source.plan && !has_gaps(to) && !has_gaps(from)) {
    const Location in = reading(from);
    const Location out = writing(to);
    return for_runs(to, [&](int parity, std::size_t bytes) {
      device_of(to).copy(out.begin(parity, 0), in.begin(parity, 0), bytes, Route::on_device);
    });
  }
  if (target.format.item == Item::coarse_vector) return combine(to, {{1, from}});
  if (target.format.is_site_major()) return convert_matrices(to, from);
  if (target.format.is_compressed_link() && !source.format.is_compressed_link()) {
    require_compressible(target.format, survey(from).distance());
  }
  convert(to, from);
}

void set_zero(Field& field) {
  if (field.data().format.is_link()) fail("set_zero: links cannot be zero");
  if (has_gaps(field)) return superpose(field, {}, PerMember(batch_of(field)));
  const Location out = writing(field);
  for_runs(field, [&](int parity, std::size_t bytes) { device_of(field).zero(out.begin(parity, 0), bytes); });
}

}  // namespace trefoil
