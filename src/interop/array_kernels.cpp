#include "interop/array_kernels.hpp"

#include "field/launch.hpp"
#include "field/plain.hpp"

namespace trefoil::detail {
namespace {

template <class Use>
void with_array_kind(const Location& field, const Use& use) {
  if (field.format.item == Item::spinor) return use(AnySpinors{field});
  if (field.format.item == Item::momentum) return use(AnyMomenta{field});
  use(AnyLinks{field});
}

/// Reads and writes a caller's items as the matrices of a field of the kind `Any`.
template <class Any>
struct Items : ArrayItems {
  static constexpr bool spinors = std::is_same_v<Any, AnySpinors>;
  using Value = PlainOf<Any>;
  Array<int, 4> origin;

  [[nodiscard]] TREFOIL_INLINE Value load(const Site& x, int part) const {
    const std::byte* item = address(x, part);
    const auto real = [&](int i) {
      return output(i, [&](int j) {
        return single ? double{reinterpret_cast<const float*>(item)[j]} : reinterpret_cast<const double*>(item)[j];
      });
    };
    Value value;
    TREFOIL_UNROLL
    for (int k = 0; k < Value::size; ++k) value[k] = {real(2 * k), real(2 * k + 1)};
    return turned(value, x, 1);
  }

  TREFOIL_INLINE void store(const Site& x, int part, const Value& given) const {
    const Value value = turned(given, x, -1);
    std::byte* item = address(x, part);
    for (int i = 0; i < item_reals; ++i) {
      const double real = output(i, [&](int j) { return j % 2 == 0 ? value[j / 2].re : value[j / 2].im; });
      if (single) {
        reinterpret_cast<float*>(item)[i] = static_cast<float>(real);
      } else {
        reinterpret_cast<double*>(item)[i] = real;
      }
    }
  }

  [[nodiscard]] TREFOIL_INLINE std::byte* address(const Site& x, int part) const {
    return pick(begin, part) + std::int64_t{position[x.number]} * site_reals * (single ? 4 : 8);
  }

  template <class Input>
  [[nodiscard]] TREFOIL_INLINE double output(int i, const Input& input) const {
    double sum = 0;
    for (int n = map->first[i]; n < map->first[i + 1]; ++n) sum += map->weight[n] * input(map->input[n]);
    return sum;
  }

  [[nodiscard]] TREFOIL_INLINE Value turned(const Value& value, const Site& x, double sign) const {
    double total = 0;
    TREFOIL_UNROLL
    for (int mu = 0; mu < 4; ++mu) total += angle[mu] * (origin[mu] + x.coordinate(mu));
    return !spinors || total == 0 ? value : Complex<double>{cos(total), sign * sin(total)} * value;
  }
};

template <class Any>
Items<Any> typed(const ArrayItems& items, const Field& field) {
  return {items, field.lattice().state().geometry.origin};
}

template <class Any>
struct FindFaults {
  static constexpr LaunchShape shape = shapes::streaming;
  Items<Any> items;
  double largest;

  TREFOIL_INLINE Array<double, 3> operator()(const Site& x, int part) const {
    const auto m = items.load(x, part);
    const auto mark = static_cast<double>(x.global_number() + 1);
    Array<double, 3> faults{};
    TREFOIL_UNROLL
    for (int k = 0; k < Items<Any>::Value::size; ++k) {
      if (!(fabs(m[k].re) <= largest && fabs(m[k].im) <= largest)) faults[0] = mark;
    }
    if constexpr (std::is_same_v<Any, AnyMomenta>) {
      if (!is_in_algebra(m)) faults[1] = mark;
    } else if constexpr (std::is_same_v<Any, AnyLinks>) {
      const Array<double, 2> distance = distance_from_su3(m);
      faults[2] = larger(distance[0], distance[1]);
    }
    return faults;
  }
};

template <class Any>
struct ImportItems {
  static constexpr LaunchShape shape = shapes::streaming;
  Any field;
  Items<Any> items;

  TREFOIL_INLINE void operator()(const Site& x, int part) const { store_plain(field, x, part, items.load(x, part)); }
};

template <class Any>
struct ExportItems {
  static constexpr LaunchShape shape = shapes::streaming;
  Items<Any> items;
  Any field;
  int by;

  TREFOIL_INLINE void operator()(const Site& x, int part) const {
    const Point y = x + x.step(part, by);
    if (field.location.begin(y.parity, 0) == nullptr) return items.store(x, part, {});
    items.store(x, part, plain(field(y, part)));
  }
};

template <class Any>
struct Pull {
  static constexpr LaunchShape shape = shapes::streaming;
  Any field, odd;

  TREFOIL_INLINE void operator()(const Site& x, int mu) const { field.store(x, mu, odd(x + x.step(mu, 1), mu)); }
};

/// The sites that both have.
Sites shared_sites(const Field& field, const ArrayItems& items) {
  return {field.lattice(), items.sites == Parity::both ? field.parity() : items.sites, field.data().parts};
}

}  // namespace

ArrayFaults find_faults(const ArrayItems& items, const Field& field) {
  Array<double, 3> found{};
  with_array_kind(reading(field), [&]<class Any>(const Any&) {
    found = reduce_sites<Reduction::max>(
        "trefoil::interop::check_array", shared_sites(field, items),
        FindFaults<Any>{typed<Any>(items, field), largest_value(field.data().format.precision)});
  });
  return {static_cast<std::int64_t>(found[0]) - 1, static_cast<std::int64_t>(found[1]) - 1, found[2]};
}

void import_items(Field& field, const ArrayItems& items) {
  with_array_kind(writing(field), [&]<class Any>(const Any& out) {
    for_sites("trefoil::interop::import_array", shared_sites(field, items),
              ImportItems<Any>{out, typed<Any>(items, field)});
  });
}

void export_items(const ArrayItems& items, const Field& field, int by) {
  with_array_kind(by == 0 ? reading(field) : reading(field, 1, "export_array"), [&]<class Any>(const Any& in) {
    for_sites("trefoil::interop::export_array", {field.lattice(), items.sites, field.data().parts},
              ExportItems<Any>{typed<Any>(items, field), in, by});
  });
}

void pull_from_odd_sites(Field& field, const Field& odd) {
  with_array_kind(reading(odd, 1, "import_array"), [&]<class Any>(const Any& in) {
    for_sites("trefoil::interop::pull_links", {field.lattice(), Parity::even, 4}, Pull<Any>{{writing(field)}, in});
  });
}

}  // namespace trefoil::detail
