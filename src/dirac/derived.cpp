#include "dirac/derived.hpp"

#include "trefoil/gauge/field_strength.hpp"

namespace trefoil::detail {
namespace {

FieldData storage_for(const Field& links, Format format) {
  if (format == links.data().format) return links.data();
  const Shape shape = format.is_link() ? Shape{format, 4, Parity::both, thinnest_halo(links)} : Shape{format, 2};
  return make_storage(links.lattice(), shape, Lifetime::own);
}

template <class Real>
void compute_clover(const Field& k, const Field& links) {
  CloverField<Real> typed(k.data());
  const Item item = links.data().format.item == Item::link18 ? Item::link18 : Item::link12;
  clover_term(typed, GaugeField<Real>(in_format(links, {item, precision_of<Real>}).data()), -1);
}

}  // namespace

std::shared_ptr<Derived> Derived::of(const Field& links, Format format) {
  std::weak_ptr<void>& known = links.data().half[0]->derived[{format.item, format.precision}];
  auto derived = std::static_pointer_cast<Derived>(known.lock());
  if (!derived) known = derived = std::make_shared<Derived>(links, format);
  return derived;
}

Derived::Derived(const Field& links, Format format) : links_(share(links)), field_(storage_for(links, format)) {
  if (format.is_link()) return;
  const bool in_double = format.precision == Precision::f64 || links.data().format.precision == Precision::f64;
  const Format computed{Item::clover, in_double ? Precision::f64 : Precision::f32};
  if (computed != format) precise_ = of(links, computed);
}

const Field& Derived::field() {
  if (version_ == links_.data().version()) return field_;
  const Format format = field_.data().format;
  if (format.is_link() || precise_) {
    copy(field_, precise_ ? precise_->field() : links_);
  } else if (format.precision == Precision::f64) {
    compute_clover<double>(field_, links_);
  } else {
    compute_clover<float>(field_, links_);
  }
  version_ = links_.data().version();
  return field_;
}

}  // namespace trefoil::detail
