// The kinds of fields.
#include "trefoil/field/fields.hpp"

#include <algorithm>

#include "core/collective.hpp"
#include "core/fail.hpp"
#include "field/checks.hpp"
#include "field/convert.hpp"
#include "field/matrices.hpp"
#include "trefoil/field/coarse_field.hpp"

namespace trefoil {
namespace {

using namespace detail;

constexpr std::array link_items{Item::link18, Item::link12, Item::link8};  // by LinkFormat

template <class Stored>
FieldData tiled(const Lattice& lattice, Item item, int parts, const FieldOptions& options,
                int radius_where_needed = 0) {
  const Coordinates radius = options.radius.value_or(where_needed(lattice, radius_where_needed));
  return describe_field(lattice, {{item, precision_of<Stored>}, parts, options.parity, radius});
}

/// Unit links, or zeros.
FieldData filled(const FieldData& described) {
  Field field(make_storage(described.lattice, described, Lifetime::own));
  described.format.is_link() ? set_unit_links(field) : set_zero(field);
  return field.data();
}

}  // namespace

template <FieldStorage Stored>
FieldData GaugeField<Stored>::describe(const Lattice& lattice, const Options& options) {
  return tiled<Stored>(lattice, link_items.at(static_cast<int>(options.format)), 4, {.radius = options.radius}, 2);
}

template <FieldReal Real>
FieldData MomentumField<Real>::describe(const Lattice& lattice, const Options& options) {
  return tiled<Real>(lattice, Item::momentum, 4, {.radius = options.radius});
}

template <FieldStorage Stored>
FieldData SpinorField<Stored>::describe(const Lattice& lattice, const Options& options) {
  if (options.flavours != 1 && options.flavours != 2) fail("a spinor has 1 or 2 flavours, not {}", options.flavours);
  const int parts = options.batch > max_batch ? options.batch : options.batch * options.flavours;
  FieldData field = tiled<Stored>(lattice, Item::spinor, parts, {options.parity, options.radius});
  field.flavours = options.flavours;
  return field;
}

template <FieldReal Real>
FieldData TensorField<Real>::describe(const Lattice& lattice, const Options& options) {
  return tiled<Real>(lattice, Item::tensor, 6, options, 1);
}

template <FieldReal Real>
FieldData CloverField<Real>::describe(const Lattice& lattice, const Options& options) {
  return tiled<Real>(lattice, Item::clover, 2, options);
}

template <FieldReal Real>
FieldData CoarseField<Real>::describe(const CoarseLattice& lattice, const Options& options) {
  Shape shape = vector_shape(options.colours, options.batch, precision_of<Real>);
  shape.grid = lattice.blocking().coarse;
  agree(shape.grid->lattice.communicator(), [&] { require_colours(options.colours); });
  return describe_field(shape.grid->lattice, shape);
}

template <FieldStorage Stored>
GaugeField<Stored>::GaugeField(const Lattice& lattice, const Options& options)
    : Field(filled(describe(lattice, options))) {}

template <FieldReal Real>
MomentumField<Real>::MomentumField(const Lattice& lattice, const Options& options)
    : Field(filled(describe(lattice, options))) {}

template <FieldStorage Stored>
SpinorField<Stored>::SpinorField(const Lattice& lattice, const Options& options)
    : Field(filled(describe(lattice, options))) {}

template <FieldReal Real>
TensorField<Real>::TensorField(const Lattice& lattice, const Options& options)
    : Field(filled(describe(lattice, options))) {}

template <FieldReal Real>
CloverField<Real>::CloverField(const Lattice& lattice, const Options& options)
    : Field(filled(describe(lattice, options))) {}

template <FieldReal Real>
CoarseField<Real>::CoarseField(const CoarseLattice& lattice, const Options& options)
    : Field(filled(describe(lattice, options))) {}

template <FieldStorage Stored>
GaugeField<Stored>::GaugeField(const FieldData& data) : Field(data) {
  check_type(data.format, {data.format.is_link() ? data.format.item : Item::link18, precision_of<Stored>});
}

template <FieldReal Real>
MomentumField<Real>::MomentumField(const FieldData& data) : Field(data) {
  check_type(data.format, {Item::momentum, precision_of<Real>});
}

template <FieldStorage Stored>
SpinorField<Stored>::SpinorField(const FieldData& data) : Field(data) {
  check_type(data.format, {Item::spinor, precision_of<Stored>});
}

template <FieldReal Real>
TensorField<Real>::TensorField(const FieldData& data) : Field(data) {
  check_type(data.format, {Item::tensor, precision_of<Real>});
}

template <FieldReal Real>
CloverField<Real>::CloverField(const FieldData& data) : Field(data) {
  check_type(data.format, {Item::clover, precision_of<Real>});
}

template <FieldReal Real>
CoarseField<Real>::CoarseField(const FieldData& data) : Field(data) {
  check_type(data.format, {Item::coarse_vector, precision_of<Real>});
}

template <FieldStorage Stored>
LinkFormat GaugeField<Stored>::format() const {
  return static_cast<LinkFormat>(std::find(link_items.begin(), link_items.end(), data().format.item) -
                                 link_items.begin());
}

template <FieldStorage Stored>
SpinorField<Stored> SpinorField<Stored>::part(Parity parity) const {
  return SpinorField(part_of(*this, parity).data());
}

template <FieldStorage Stored>
SpinorField<Stored> SpinorField<Stored>::member(int i) const {
  return SpinorField(members_of(*this, i).data());
}

template <FieldStorage Stored>
int SpinorField<Stored>::flavours() const {
  return flavours_of(*this);
}

template <FieldStorage Stored>
int SpinorField<Stored>::batch() const {
  return batch_of(*this);
}

template <FieldReal Real>
CoarseField<Real> CoarseField<Real>::part(Parity parity) const {
  return CoarseField(part_of(*this, parity).data());
}

template <FieldReal Real>
CoarseField<Real> CoarseField<Real>::member(int i) const {
  return CoarseField(members_of(*this, i).data());
}

template <FieldReal Real>
int CoarseField<Real>::batch() const {
  return batch_of(*this);
}

template <FieldReal Real>
int CoarseField<Real>::colours() const {
  return colours_of(*this);
}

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
template class CoarseField<double>;
template class CoarseField<float>;

}  // namespace trefoil
