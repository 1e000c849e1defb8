#include "field/convert.hpp"

#include "field/launch.hpp"
#include "field/plain.hpp"

namespace trefoil::detail {
namespace {

template <class Use>
void with_kind(const Location& field, const Use& use) {
  switch (field.format.item) {
    case Item::momentum: return use(AnyMomenta{field});
    case Item::spinor: return use(AnySpinors{field});
    case Item::tensor: return use(AnyTensors{field});
    case Item::clover: return use(AnyClover{field});
    default: return use(AnyLinks{field});
  }
}

template <class Any>
struct Convert {
  static constexpr LaunchShape shape = shapes::streaming;
  Any to, from;

  TREFOIL_INLINE void operator()(const WideSite<double>& x, int part) const { to.store(x, part, from(x, part)); }
};

struct UnitLinks {
  static constexpr LaunchShape shape = shapes::streaming;
  AnyLinks u;
  Boundary boundary;

  TREFOIL_INLINE void operator()(const Site& x, int mu) const {
    u.store(x, mu, boundary.imposed(x, mu, identity<double, 3>()));
  }
};

/// Pairs each item of a plain array with its site.
template <class Any>
struct PlainItems {
  Geometry geometry;
  PlainArray array;
  Divisor parts;

  template <class Body>
  TREFOIL_INLINE void visit(std::int64_t thread, const Any& field, const Body& body) const {
    auto n = static_cast<int>(thread);
    const int part = parts.split(n);
    const Site x(geometry, n & 1, (array.first_site + n) / 2);
    auto& item = reinterpret_cast<PlainOf<Any>*>(array.values)[(x.number - array.first_site) * parts.value() + part];
    body(x, part, item, field.location.begin(x.parity, 0) != nullptr);
  }
};

template <class Any>
struct Import {
  static constexpr LaunchShape shape = shapes::streaming;
  PlainItems<Any> items;
  Any field;

  TREFOIL_INLINE void operator()(std::int64_t thread) const {
    items.visit(thread, field, [&](const Site& x, int part, const auto& item, bool held) {
      if (held) store_plain(field, x, part, item);
    });
  }
};

template <class Any>
struct Export {
  static constexpr LaunchShape shape = shapes::streaming;
  using Plain = PlainOf<Any>;
  PlainItems<Any> items;
  Any field;

  TREFOIL_INLINE void operator()(std::int64_t thread) const {
    items.visit(thread, field, [&](const Site& x, int part, Plain& item, bool held) {
      item = held ? plain(field(x, part)) : Plain{};
    });
  }
};

template <template <class> class Kernel, class Any>
void for_items(const char* label, const FieldData& f, const PlainArray& array, const Any& field) {
  for_range(label, device_of(f.lattice), Queue::main, std::int64_t{array.sites} * f.parts,
            Kernel<Any>{{f.lattice.state().geometry, array, Divisor(f.parts)}, field});
}

}  // namespace

void convert(Field& to, const Field& from) {
  const auto launch = [&]<class Any>(const Any& out) {
    for_sites("trefoil::field::convert", sites_of(to), Convert<Any>{out, {reading(from)}});
  };
  if (to.data().format.item == Item::clover_rest) return launch(AnyCloverRest{writing(to)});
  with_kind(writing(to), launch);
}

void set_unit_links(Field& links) {
  for_sites("trefoil::field::unit_links", sites_of(links), UnitLinks{{writing(links)}, boundary_of(links.lattice())});
}

void import_sites(const Location& to, const FieldData& field, const PlainArray& from) {
  with_kind(to, [&]<class Any>(const Any& out) {
    if constexpr (!std::is_same_v<Any, AnyClover>) {
      for_items<Import>("trefoil::field::import", field, from, out);
    }
  });
}

void export_sites(const PlainArray& to, const Field& field) {
  with_kind(reading(field), [&](const auto& in) { for_items<Export>("trefoil::field::export", field.data(), to, in); });
}

}  // namespace trefoil::detail
