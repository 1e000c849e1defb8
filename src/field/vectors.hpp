// The vector kernels, for spinors and coarse vectors of any precision. They check nothing. The fields of one call have
// one shape and, unless stated, one precision.
#pragma once

#include <algorithm>
#include <complex>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <iterator>
#include <vector>

#include "algebra/complex.hpp"
#include "field/storage.hpp"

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

// For these, a batch counts as one vector.

/// y = the sum of one to three terms, which may include y. They may differ in precision. It is fastest if none does, or
/// if y is single and the terms are 16-bit, of which the first may be single too.
void combine(Field& y, std::initializer_list<Term> terms);
Products products(const Field& x, const Field& y);
/// `combine`, then `products`, in one pass.
Products combine(Field& y, std::initializer_list<Term> terms, const Field& x);
inline double squared_norm(const Field& x) { return products(x, x).y2; }
/// Gaussian, and the same on every rank grid. It is zero on slices without quarks.
void draw_vectors(Field& x, std::uint64_t seed);

// The rest take each member of a batch by itself. All members share one wait for the device, and one message.

using Span = std::vector<const Field*>;
/// Some numbers for each member.
using PerMember = std::vector<std::vector<Scalar>>;

std::vector<Products> member_products(const Field& x, const Field& y);
std::vector<double> squared_norms(const Field& x);
/// The largest real or imaginary part in size; infinite if any is a NaN.
std::vector<double> largest_entries(const Field& x);
inline double largest_entry(const Field& x) { return std::ranges::max(largest_entries(x)); }

/// How many vectors v the next two take.
inline constexpr int max_span = 9;

/// v_i^dagger v_j at [member][i * size + j], in one pass.
PerMember gram(const Span& v);
/// y = sum_k factors[member][k] v_k. y may be among the v, and one more v may be given for it.
void superpose(Field& y, const Span& v, const PerMember& factors);

/// How many vectors v the next two take.
inline constexpr int max_partners = 8;

/// v_k^dagger y, in one pass.
PerMember inner_products(const Span& v, const Field& y);
/// y += sum_k factors[member][k] v_k, then the products of x and y, in one pass.
std::vector<Products> add_terms(Field& y, const Span& v, const PerMember& factors, const Field& x);

/// Turns sums for each part of x into sums for each member.
template <class T>
std::vector<std::vector<T>> sum_flavours(std::vector<std::vector<T>> parts, const Field& x) {
  if (flavours_of(x) == 1) return parts;
  std::vector<std::vector<T>> members;
  for (std::size_t i = 0; i < parts.size(); i += 2) {
    std::ranges::transform(parts[i], parts[i + 1], std::back_inserter(members.emplace_back()), std::plus());
  }
  return members;
}

/// How many members of a batch are worked on at once.
inline constexpr int group_size = 12;

/// Calls `work(first, count)` for each group of a batch.
template <class Work>
void for_groups(int batch, const Work& work) {
  for (int first = 0; first < batch; first += group_size) work(first, std::min(group_size, batch - first));
}

}  // namespace trefoil::detail
