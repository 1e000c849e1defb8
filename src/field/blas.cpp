#include "field/blas.hpp"

#include "field/launch.hpp"

namespace trefoil::detail {
namespace {

template <class Out, class In = Out>
struct Combine {
  static constexpr LaunchShape shape = shapes::streaming;
  using Real = typename Out::Real;
  Out y, first;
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

  TREFOIL_INLINE Spinor<Real> operator()(const Site& x, int part) const {
    Spinor<Real> sum{};
    if (count == 1) {
      add_scaled(sum, factor[0], first(x, part));
    } else {  // the second load does not wait for the first
      add_scaled(sum, factor[0], first(x, part));
      add_scaled(sum, factor[1], second(x, part));
    }
    if (count == 3) add_scaled(sum, factor[2], third(x, part));
    y.store(x, part, sum);
    return sum;
  }
};

template <class Stored>
struct AddTerms {
  using Real = Computed<Stored>;
  Spinors<Stored> y;
  int count;
  Array<Spinors<Stored>, max_partners> fields{};
  Array<Complex<Real>, max_partners> factor{};

  TREFOIL_INLINE Spinor<Real> operator()(const Site& x, int part) const {
    Spinor<Real> sum = y(x, part);
    TREFOIL_UNROLL_ON_GPU
    for (int k = 0; k < max_partners; ++k) {
      if (k < count) add_scaled(sum, factor[k], fields[k](x, part));
    }
    y.store(x, part, sum);
    return sum;
  }
};

/// `Y` is an accessor, or one of the kernels above.
template <class X, class Y>
struct TakeProducts {
  static constexpr LaunchShape shape = shapes::streaming;
  X x;
  Y y;

  TREFOIL_INLINE Array<double, 4> operator()(const Site& site, int part) const {
    const auto left = x(site, part);
    const auto right = y(site, part);
    const auto inner = inner_product(left, right);
    return {inner.re, inner.im, norm2(left), norm2(right)};
  }
};

template <class X, class Y>
Products take_products(const Field& field, const X& x, const Y& y) {
  const Array<double, 4> sums = reduce_sites("trefoil::field::products", sites_of(field), TakeProducts<X, Y>{x, y});
  return {{sums[0], sums[1]}, sums[2], sums[3]};
}

template <class Stored>
struct InnerProducts {
  static constexpr LaunchShape shape = shapes::streaming;
  Spinors<Stored> y;
  int count;
  Array<Spinors<Stored>, max_partners> fields{};

  TREFOIL_INLINE Array<double, 2 * max_partners> operator()(const Site& x, int part) const {
    const auto right = y(x, part);
    Array<double, 2 * max_partners> reals{};
    TREFOIL_UNROLL_ON_GPU
    for (int k = 0; k < max_partners; ++k) {
      if (k >= count) continue;
      const auto inner = inner_product(fields[k](x, part), right);
      reals[2 * k] = inner.re;
      reals[2 * k + 1] = inner.im;
    }
    return reals;
  }
};

struct LargestEntry {
  static constexpr LaunchShape shape = shapes::streaming;
  AnySpinors psi;

  TREFOIL_INLINE Array<double, 1> operator()(const Site& x, int part) const {
    const Array<double, 24> reals = Codec<Item::spinor, double>::encode(psi(x, part));
    double largest = 0;
    TREFOIL_UNROLL
    for (int k = 0; k < 24; ++k) largest = larger(largest, fabs(reals[k]));
    return {largest};
  }
};

}  // namespace

void combine(Field& y, std::initializer_list<Term> terms) {
  const auto launch = [&]<class Kernel>(const Kernel& kernel) {
    for_sites("trefoil::field::combine", sites_of(y), kernel);
  };
  const auto all_are = [&](const Term* from, Precision precision) {
    return std::all_of(from, terms.end(), [&](const Term& t) { return t.field.data().format.precision == precision; });
  };
  const Format format = y.data().format;
  if (all_are(terms.begin(), format.precision)) {
    with_storage(y, [&]<class Stored>(Stored) { launch(Combine<Spinors<Stored>>::of(y, terms)); });
  } else if (format.precision == Precision::f32 && terms.begin()->field.data().format == format &&
             all_are(terms.begin() + 1, Precision::fixed16)) {
    launch(Combine<Spinors<float>, Spinors<Fixed16>>::of(y, terms));
  } else {
    launch(Combine<AnySpinors>::of(y, terms));
  }
}

Products products(const Field& x, const Field& y) {
  return with_storage(y, [&]<class Stored>(Stored) {
    return take_products(y, Spinors<Stored>{reading(x)}, Spinors<Stored>{reading(y)});
  });
}

Products combine(Field& y, std::initializer_list<Term> terms, const Field& x) {
  return with_storage(y, [&]<class Stored>(Stored) {
    return take_products(y, Spinors<Stored>{reading(x)}, Combine<Spinors<Stored>>::of(y, terms));
  });
}

std::vector<Scalar> inner_products(std::span<const Field* const> x, const Field& y) {
  return with_storage(y, [&]<class Stored>(Stored) {
    InnerProducts<Stored> kernel{{reading(y)}, static_cast<int>(x.size())};
    for (int k = 0; k < kernel.count; ++k) kernel.fields[k] = {reading(*x[k])};
    const auto sums = reduce_sites("trefoil::field::inner_products", sites_of(y), kernel);
    std::vector<Scalar> inner(x.size());
    for (int k = 0; k < kernel.count; ++k) inner[k] = {sums[2 * k], sums[2 * k + 1]};
    return inner;
  });
}

Products add_terms(Field& y, std::span<const Term> terms, const Field& x) {
  return with_storage(y, [&]<class Stored>(Stored) {
    AddTerms<Stored> kernel{{writing(y)}, static_cast<int>(terms.size())};
    for (int k = 0; k < kernel.count; ++k) {
      kernel.fields[k] = {reading(terms[k].field)};
      kernel.factor[k] = complex_of<Computed<Stored>>(terms[k].factor);
    }
    return take_products(y, Spinors<Stored>{reading(x)}, kernel);
  });
}

double largest_entry(const Field& x) {
  return reduce_sites<Reduction::max>("trefoil::field::largest_entry", sites_of(x), LargestEntry{{reading(x)}})[0];
}

}  // namespace trefoil::detail
