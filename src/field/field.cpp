#include "trefoil/field/field.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "field/convert.hpp"
#include "field/storage.hpp"

namespace trefoil {
namespace {

using namespace detail;

template <class Real>
FieldData zeros(const Lattice& lattice, Item item, int parts, const FieldOptions& options, int radius_where_split = 0) {
  const Coordinates radius = options.radius.value_or(where_split(lattice, radius_where_split));
  Field field(make_storage(lattice, {{item, precision_of<Real>}, parts, options.parity, radius}, Lifetime::own));
  set_zero(field);
  return field.data();
}

constexpr std::array link_items{Item::link18, Item::link12, Item::link8};  // by LinkFormat

bool has_operators(const FieldData& field) {
  return field.half[0] && std::any_of(field.half[0]->derived.begin(), field.half[0]->derived.end(),
                                      [](const auto& entry) { return !entry.second.expired(); });
}

template <class Real>
Shape link_shape(const Lattice& lattice, const GaugeOptions& options) {
  const Item item = link_items.at(static_cast<int>(options.format));
  return {{item, precision_of<Real>}, 4, Parity::both, options.radius.value_or(where_split(lattice, 2))};
}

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
  if (overlap(to, from)) return;
  if (target.format != source.format || target.plan != source.plan) {
    if (target.format.is_compressed_link() && !source.format.is_compressed_link()) {
      require_compressible(target.format, survey(from).distance());
    }
    return convert(to, from);
  }
  const Location out = writing(to);
  for (int parity = 0; parity < 2; ++parity) {
    if (!holds(target.parity, parity)) continue;
    to.lattice().state().device.copy(out.begin(parity, 0), reading(from).begin(parity, 0),
                                     target.parts * target.part_bytes(), Route::on_device);
  }
}

void set_zero(Field& field) {
  const FieldData& f = field.data();
  if (f.format.is_link()) fail("set_zero: links cannot be zero");
  const Location out = writing(field);
  for (int parity = 0; parity < 2; ++parity) {
    if (holds(f.parity, parity)) f.lattice.state().device.zero(out.begin(parity, 0), f.parts * f.part_bytes());
  }
}

template <FieldStorage Stored>
GaugeField<Stored>::GaugeField(const Lattice& lattice, const GaugeOptions& options)
    : Field(make_storage(lattice, link_shape<Stored>(lattice, options), Lifetime::own)) {
  set_unit_links(*this);
}

template <FieldStorage Stored>
LinkFormat GaugeField<Stored>::format() const {
  return static_cast<LinkFormat>(std::find(link_items.begin(), link_items.end(), data().format.item) -
                                 link_items.begin());
}

template <FieldReal Real>
MomentumField<Real>::MomentumField(const Lattice& lattice, const MomentumOptions& options)
    : Field(zeros<Real>(lattice, Item::momentum, 4, {.radius = options.radius})) {}

template <FieldStorage Stored>
SpinorField<Stored>::SpinorField(const Lattice& lattice, const SpinorOptions& options)
    : Field(zeros<Stored>(lattice, Item::spinor, options.batch, {options.parity, options.radius})) {}

template <FieldStorage Stored>
SpinorField<Stored> SpinorField<Stored>::part(Parity parity) const {
  return SpinorField(restricted(data(), parity));
}

template <FieldStorage Stored>
SpinorField<Stored> SpinorField<Stored>::member(int i) const {
  return SpinorField(member_of(data(), i));
}

template <FieldStorage Stored>
int SpinorField<Stored>::batch() const {
  return data().parts;
}

template <FieldReal Real>
TensorField<Real>::TensorField(const Lattice& lattice, const FieldOptions& options)
    : Field(zeros<Real>(lattice, Item::tensor, 6, options, 1)) {}

template <FieldReal Real>
CloverField<Real>::CloverField(const Lattice& lattice, const FieldOptions& options)
    : Field(zeros<Real>(lattice, Item::clover, 2, options)) {}

template class GaugeField<double>;
template class GaugeField<float>;
template class GaugeField<Fixed16>;
template class MomentumField<double>;
template class MomentumField<float>;
template class SpinorField<double>;
template class SpinorField<float>;
template class SpinorField<Fixed16>;
template class TensorField<double>;
template class TensorField<float>;
template class CloverField<double>;
template class CloverField<float>;

}  // namespace trefoil
