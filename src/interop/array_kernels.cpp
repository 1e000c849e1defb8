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
  using Real = Wide<double>;
  using Int = Like<int, Real>;
  using Value = PlainOf<Any, Int>;
  using Addresses = Array<std::byte*, lanes_in<Int>>;
  Array<int, 4> origin;

  [[nodiscard]] TREFOIL_FLAT Value load(const SiteOf<Int>& x, int part) const {
    const Addresses item = addresses(x, part);
    const auto input = [&](int j) {
      if (single)
        return by_lane<double, Int>([&](int lane) { return double{reinterpret_cast<float*>(item[lane])[j]}; });
      return by_lane<double, Int>([&](int lane) { return reinterpret_cast<double*>(item[lane])[j]; });
    };
    Value value;
    TREFOIL_UNROLL_ON_GPU
    for (int k = 0; k < Value::size; ++k) value[k] = {output(2 * k, input), output(2 * k + 1, input)};
    prefetch_after(x, part);
    return turned(value, x, 1);
  }

  TREFOIL_FLAT void store(const SiteOf<Int>& x, int part, const Value& given) const {
    const Value value = turned(given, x, -1);
    const Addresses item = addresses(x, part);
    for (int i = 0; i < item_reals; ++i) {
      const Real real = output(i, [&](int j) { return j % 2 == 0 ? value[j / 2].re : value[j / 2].im; });
      for (int lane = 0; lane < lanes_in<Int>; ++lane) {
        if (single) {
          reinterpret_cast<float*>(item[lane])[i] = static_cast<float>(lane_of(real, lane));
        } else {
          reinterpret_cast<double*>(item[lane])[i] = lane_of(real, lane);
        }
      }
    }
    prefetch_after(x, part);
  }

  /// Fetches the items two rows on, which have the same parity. A CPU cannot guess the caller's order of sites.
  TREFOIL_INLINE void prefetch_after(const SiteOf<Int>& x, int part) const {
    if (on_gpu) return;
    const Addresses items = addresses(x + x.step(1, 2), part);
    const int bytes = item_reals * (single ? 4 : 8);
    for (const std::byte* item : items.values) {
      for (int k = 0; k < bytes; k += 64) prefetch(item + k);
      prefetch(item + bytes - 1);
    }
  }

  [[nodiscard]] TREFOIL_INLINE Addresses addresses(const PointOf<Int>& x, int part) const {
    Addresses item;
    for (int lane = 0; lane < lanes_in<Int>; ++lane)
      item[lane] = pick(begin, part) + std::int64_t{position[lane_of(x.number, lane)]} * site_reals * (single ? 4 : 8);
    return item;
  }

  template <class Input>
  [[nodiscard]] TREFOIL_INLINE Real output(int i, const Input& input) const {
    Real sum = 0;
    for (int n = map->first[i]; n < map->first[i + 1]; ++n) sum += map->weight[n] * input(map->input[n]);
    return sum;
  }

  [[nodiscard]] TREFOIL_INLINE Value turned(const Value& value, const SiteOf<Int>& x, double sign) const {
    if (!spinors) return value;
    Real total = 0;
    TREFOIL_UNROLL
    for (int mu = 0; mu < 4; ++mu) {
      total += angle[mu] *
               by_lane<double, Int>([&](int lane) { return 1.0 * lane_of(origin[mu] + x.coordinate(mu), lane); });
    }
    if (all(total == 0)) return value;
    return Complex<Real>{by_lane<double, Int>([&](int lane) { return cos(lane_of(total, lane)); }),
                         by_lane<double, Int>([&](int lane) { return sign * sin(lane_of(total, lane)); })} *
           value;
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

  TREFOIL_FLAT Array<double, 3> operator()(const WideSite<double>& x, int part) const {
    const auto m = items.load(x, part);
    // One more than the number of the last site that is not sound, or 0.
    const auto mark = [&](const auto& is_sound) {
      double last = 0;
      for (int lane = 0; !all(is_sound) && lane < lanes_in<Wide<double>>; ++lane) {
        if (lane_of(is_sound, lane) == 0) last = larger(last, static_cast<double>(x.global_number(lane) + 1));
      }
      return last;
    };
    const auto fits = [&](const Wide<double>& real) { return both(real <= largest, real >= -largest); };
    auto all_fit = fits(0);
    TREFOIL_UNROLL
    for (int k = 0; k < Items<Any>::Value::size; ++k) all_fit &= both(fits(m[k].re), fits(m[k].im));
    Array<double, 3> faults{mark(all_fit)};
    if constexpr (std::is_same_v<Any, AnyMomenta>) {
      faults[1] = mark(is_in_algebra(m));
    } else if constexpr (std::is_same_v<Any, AnyLinks>) {
      const auto distance = distance_from_su3(m);
      faults[2] = larger(larger(0, largest_lane(distance[0])), largest_lane(distance[1]));
    }
    return faults;
  }
};

template <class Any>
struct ImportItems {
  static constexpr LaunchShape shape = shapes::streaming;
  Any field;
  Items<Any> items;

  TREFOIL_FLAT void operator()(const WideSite<double>& x, int part) const {
    store_plain(field, x, part, items.load(x, part));
  }
};

template <class Any>
struct ExportItems {
  static constexpr LaunchShape shape = shapes::streaming;
  Items<Any> items;
  Any field;
  int by;

  TREFOIL_FLAT void operator()(const WideSite<double>& x, int part) const {
    const auto y = x + x.step(part, by);
    if (field.location.begin(y.parity, 0) == nullptr) return items.store(x, part, {});
    items.store(x, part, plain(field(y, part)));
  }
};

template <class Any>
struct Pull {
  static constexpr LaunchShape shape = shapes::streaming;
  Any field, odd;

  TREFOIL_FLAT void operator()(const WideSite<double>& x, int mu) const {
    field.store(x, mu, odd(x + x.step(mu, 1), mu));
  }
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
