#include "dirac/derived.hpp"

namespace trefoil::detail {
namespace {

FieldData storage_for(const Field& links, Format format) {
  if (format == links.data().format) return links.data();
  const Shape shape = format.is_link() ? Shape{format, 4, Parity::both, thinnest_halo(links)} : Shape{format, 2};
  return make_storage(links.lattice(), shape, Lifetime::own);
}

}  // namespace

std::shared_ptr<Derived> Derived::of(const Field& links, Format format, const PlaneWeights& planes) {
  return shared_by_users<Derived>(links, format, {planes.space, planes.time}, format, planes);
}

Derived::Derived(const Field& links, Format format, const PlaneWeights& planes)
    : links_(share(links)), field_(storage_for(links, format)), planes_(planes) {
  if (format.is_link()) return;
  const bool in_double = format.precision == Precision::f64 || links.data().format.precision == Precision::f64;
  const Format computed{Item::clover, in_double ? Precision::f64 : Precision::f32};
  if (computed != format) precise_ = of(links, computed, planes);
}

const Field& Derived::field() {
  if (version_ == links_.data().version()) return field_;
  const Format format = field_.data().format;
  if (format.is_link() || precise_) {
    copy(field_, precise_ ? precise_->field() : links_);
  } else {
    compute_clover(field_, links_, planes_);
  }
  version_ = links_.data().version();
  return field_;
}

}  // namespace trefoil::detail
