#include "field/vectors.hpp"

#include "field/vector_access.hpp"

namespace trefoil::detail {
namespace {

template <class Out, class In = Out, class First = Out>
struct Combine {
  static constexpr LaunchShape shape = shapes::streaming;
  using Real = typename Out::Real;
  using Piece = typename Out::Piece;
  Out y;
  First first;
  In second, third;
  Array<Complex<Real>, 3> factor;
  int count;

  static Combine of(Field& y, std::initializer_list<Term> terms) {
    Array<Location, 3> fields{};
    Array<Complex<Real>, 3> factor{};
    int count = 0;
    for (const Term& term : terms) {
      fields[count] = reading(term.field);
      factor[count++] = complex_of<Real>(term.factor);
    }
    return {{writing(y)}, {fields[0]}, {fields[1]}, {fields[2]}, factor, count};
  }

  TREFOIL_INLINE typename Out::Value operator()(const Piece& x, int member) const {
    typename Out::Value sum{};
    if (count == 1) {
      add_scaled(sum, factor[0], first(x, member));
    } else {  // the second load does not wait for the first
      add_scaled(sum, factor[0], first(x, member));
      add_scaled(sum, factor[1], second(x, member));
    }
    if (count == 3) add_scaled(sum, factor[2], third(x, member));
    y.store(x, member, sum);
    return sum;
  }
};

template <class V>
struct Superpose {
  static constexpr LaunchShape shape = shapes::streaming;
  static constexpr int room = max_span + 1;
  V y;
  int size;
  int flavour_bits;
  Array<V, room> v{};
  Array<Complex<typename V::Real>, group_size * room> factors{};

  TREFOIL_INLINE void operator()(const typename V::Piece& x, int part) const {
    typename V::Value sum{};
    for (int k = 0; k < size; ++k) add_scaled(sum, factors[(part >> flavour_bits) * room + k], v[k](x, part));
    y.store(x, part, sum);
  }
};

template <class V>
struct AddTerms {
  V y;
  int count;
  Array<V, max_partners> v{};
  Array<Complex<typename V::Real>, max_partners> factor{};

  TREFOIL_INLINE typename V::Value operator()(const typename V::Piece& x, int member) const {
    typename V::Value sum = y(x, member);
    TREFOIL_UNROLL_ON_GPU
    for (int k = 0; k < max_partners; ++k) {
      if (k < count) add_scaled(sum, factor[k], v[k](x, member));
    }
    y.store(x, member, sum);
    return sum;
  }
};

/// `Y` is an accessor, or one of the kernels above.
template <class V, class Y = V>
struct TakeProducts {
  static constexpr LaunchShape shape = shapes::streaming;
  V x;
  Y y;

  TREFOIL_INLINE Array<double, 4> operator()(const typename V::Piece& piece, int member) const {
    const auto left = x(piece, member);
    const auto right = y(piece, member);
    const auto inner = inner_product(left, right);
    return totals<typename V::Real>(piece, inner.re, inner.im, norm2(left), norm2(right));
  }
};

Products as_products(const Array<double, 4>& sums) { return {{sums[0], sums[1]}, sums[2], sums[3]}; }

std::vector<Products> as_products(const std::vector<Array<double, 4>>& sums) {
  std::vector<Products> all(sums.size());
  std::ranges::transform(sums, all.begin(), [](const auto& member) { return as_products(member); });
  return all;
}

template <class V>
struct InnerProducts {
  static constexpr LaunchShape shape = shapes::streaming;
  V y;
  int count;
  Array<V, max_partners> v{};

  TREFOIL_INLINE Array<double, 2 * max_partners> operator()(const typename V::Piece& x, int member) const {
    const auto right = y(x, member);
    Array<double, 2 * max_partners> reals{};
    TREFOIL_UNROLL_ON_GPU
    for (int k = 0; k < max_partners; ++k) {
      if (k >= count) continue;
      const auto inner = inner_product(v[k](x, member), right);
      const Array<double, 2> parts = totals<typename V::Real>(x, inner.re, inner.im);
      reals[2 * k] = parts[0];
      reals[2 * k + 1] = parts[1];
    }
    return reals;
  }
};

template <class V>
struct LargestEntry {
  static constexpr LaunchShape shape = shapes::streaming;
  V v;

  TREFOIL_INLINE Array<double, 1> operator()(const typename V::Piece& x, int member) const {
    const auto value = v(x, member);
    double largest = 0;
    TREFOIL_UNROLL
    for (int k = 0; k < V::Value::size; ++k) largest = larger(larger(largest, fabs(value[k].re)), fabs(value[k].im));
    return {largest};
  }
};

/// Where member i of a batch lies, and the later ones after it.
Location from_member(const Field& x, Location batch, int i) {
  for (std::byte** half : {&batch.even, &batch.odd}) {
    if (*half != nullptr) *half += i * batch.part_bytes * flavours_of(x);
  }
  return batch;
}

template <class V, int room>
void locate(Array<V, room>& accessors, const Span& v, int member) {
  for (int k = 0; k < std::ssize(v); ++k) accessors[k] = from_member(*v[k], reading(*v[k]), member);
}

}  // namespace

void combine(Field& y, std::initializer_list<Term> terms) {
  const auto launch = [&]<class Out, class In, class First>(const Combine<Out, In, First>& kernel) {
    for_pieces<Out>("trefoil::field::combine", y, kernel);
  };
  const auto all_are = [&](const Term* from, Precision precision) {
    return std::all_of(from, terms.end(), [&](const Term& term) { return stored_precision(term.field) == precision; });
  };
  using Narrow = SpinorVectors<Fixed16>;
  const Format format = y.data().format;
  if (all_are(terms.begin(), format.precision)) {
    with_vectors(y, [&]<class V>(const V&) { launch(Combine<V>::of(y, terms)); });
  } else if (format.is_site_major()) {
    launch(Combine<AnyCoarseVectors>::of(y, terms));
  } else if (format.precision == Precision::f32 && terms.begin()->field.data().format == format &&
             all_are(terms.begin() + 1, Precision::fixed16)) {
    launch(Combine<Narrow::Widened, Narrow>::of(y, terms));
  } else if (format.precision == Precision::f32 && all_are(terms.begin(), Precision::fixed16)) {
    launch(Combine<Narrow::Widened, Narrow, Narrow>::of(y, terms));
  } else {
    launch(Combine<AnySpinorVectors>::of(y, terms));
  }
}

Products products(const Field& x, const Field& y) {
  return with_vectors(y, [&]<class V>(const V&) {
    return as_products(sum_pieces<V>("trefoil::field::products", y, TakeProducts<V>{reading(x), reading(y)}));
  });
}

Products combine(Field& y, std::initializer_list<Term> terms, const Field& x) {
  return with_vectors(y, [&]<class V>(const V&) {
    const TakeProducts<V, Combine<V>> kernel{reading(x), Combine<V>::of(y, terms)};
    return as_products(sum_pieces<V>("trefoil::field::combine", y, kernel));
  });
}

std::vector<Products> member_products(const Field& x, const Field& y) {
  return with_vectors(y, [&]<class V>(const V&) {
    return as_products(reduce_members<V>("trefoil::field::products", y, [&](int i) {
      return TakeProducts<V>{from_member(x, reading(x), i), from_member(y, reading(y), i)};
    }));
  });
}

std::vector<double> squared_norms(const Field& x) {
  std::vector<double> norms(batch_of(x));
  std::ranges::transform(member_products(x, x), norms.begin(), &Products::y2);
  return norms;
}

std::vector<double> largest_entries(const Field& x) {
  const auto found = with_vectors(x, [&]<class V>(const V&) {
    using Single = typename V::Single;
    return reduce_members<Single, Reduction::max>("trefoil::field::largest_entries", x, [&](int i) {
      return LargestEntry<Single>{from_member(x, reading(x), i)};
    });
  });
  std::vector<double> largest(found.size());
  std::ranges::transform(found, largest.begin(), [](const Array<double, 1>& member) { return member[0]; });
  return largest;
}

void superpose(Field& y, const Span& v, const PerMember& factors) {
  with_vectors(y, [&]<class V>(const V&) {
    for_groups(batch_of(y), [&](int first, int count) {
      Field group = members_of(y, first, count);
      Superpose<V> kernel{writing(group), static_cast<int>(v.size()), flavours_of(y) - 1};
      locate(kernel.v, v, first);
      for (int i = 0; i < count; ++i) {
        for (int k = 0; k < kernel.size; ++k) {
          kernel.factors[i * kernel.room + k] = complex_of<typename V::Real>(factors[first + i][k]);
        }
      }
      for_pieces<V>("trefoil::field::superpose", group, kernel);
    });
  });
}

PerMember inner_products(const Span& v, const Field& y) {
  if (v.size() == 1) {  // fewer sums are faster
    PerMember inner;
    for (const Products& sums : member_products(*v[0], y)) inner.push_back({sums.inner});
    return inner;
  }
  const auto sums = with_vectors(y, [&]<class V>(const V&) {
    return reduce_members<V>("trefoil::field::inner_products", y, [&](int i) {
      InnerProducts<V> kernel{from_member(y, reading(y), i), static_cast<int>(v.size())};
      locate(kernel.v, v, i);
      return kernel;
    });
  });
  PerMember inner(sums.size());
  for (std::size_t i = 0; i < sums.size(); ++i) {
    for (int k = 0; k < std::ssize(v); ++k) inner[i].emplace_back(sums[i][2 * k], sums[i][2 * k + 1]);
  }
  return inner;
}

std::vector<Products> add_terms(Field& y, const Span& v, const PerMember& factors, const Field& x) {
  return with_vectors(y, [&]<class V>(const V&) {
    const Location result = writing(y);
    return as_products(reduce_members<V>("trefoil::field::add_terms", y, [&](int i) {
      AddTerms<V> kernel{from_member(y, result, i), static_cast<int>(v.size())};
      locate(kernel.v, v, i);
      for (int k = 0; k < kernel.count; ++k) kernel.factor[k] = complex_of<typename V::Real>(factors[i][k]);
      return TakeProducts<V, AddTerms<V>>{from_member(x, reading(x), i), kernel};
    }));
  });
}

}  // namespace trefoil::detail
