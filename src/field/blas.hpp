// Linear algebra on spinor fields of any precision, for solvers. It checks nothing. A batch counts as one vector.
#pragma once

#include <complex>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <vector>

#include "algebra/complex.hpp"
#include "trefoil/field/field.hpp"

namespace trefoil::detail {

using Scalar = std::complex<double>;

template <class Real>
Complex<Real> complex_of(const Scalar& z) {
  return {static_cast<Real>(z.real()), static_cast<Real>(z.imag())};
}

struct Term {
  Scalar factor;
  const Field& field;
};

struct Products {
  Scalar inner;  ///< x^dagger y
  double x2;
  double y2;
};

/// y = the sum of one to three terms, which may include y. It is fastest if all have one precision, or if y and the
/// first term are single and the others 16-bit.
void combine(Field& y, std::initializer_list<Term> terms);

/// Both have one precision.
Products products(const Field& x, const Field& y);

/// `combine`, then `products`, in one pass. All have one precision.
Products combine(Field& y, std::initializer_list<Term> terms, const Field& x);

/// How many fields the next two take, all in the precision of y.
inline constexpr int max_partners = 8;

/// x_k^dagger y, in one pass.
std::vector<Scalar> inner_products(std::span<const Field* const> x, const Field& y);

/// y += the sum of the terms, then `products`, in one pass.
Products add_terms(Field& y, std::span<const Term> terms, const Field& x);

inline double squared_norm(const Field& x) { return products(x, x).y2; }

/// The largest real or imaginary part in size; infinite if any is a NaN.
double largest_entry(const Field& x);

void draw_spinor(Field& x, std::uint64_t seed);

}  // namespace trefoil::detail
