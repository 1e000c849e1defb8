#include "interop/item_map.hpp"

#include <numeric>

#include "core/fail.hpp"
#include "field/format.hpp"

namespace trefoil::detail {
namespace {

constexpr std::size_t max_generators = 18;

/// For complex inputs and outputs, with the weights `weight(output, input)`.
template <class Weight>
RealMap complex_map(int size, const Weight& weight) {
  RealMap map(2 * size);
  for (int to = 0; to < size; ++to) {
    for (int from = 0; from < size; ++from) {
      const std::complex<double> w = weight(to, from);
      map[2 * to].insert(map[2 * to].end(), {w.real(), -w.imag()});
      map[2 * to + 1].insert(map[2 * to + 1].end(), {w.imag(), w.real()});
    }
  }
  return map;
}

RealMap unscaled_map(Kind kind, const ArrayLayout& layout) {
  if (kind == Kind::spinor) {
    return complex_map(12, [&](int to, int from) {
      const int spin = layout.spin_fastest ? from % 4 : from / 3;
      const int colour = layout.spin_fastest ? from / 4 : from % 3;
      return colour == to % 3 ? layout.spin_basis[4 * (to / 3) + spin] : 0;
    });
  }
  if (kind == Kind::link || layout.generators.empty()) {
    return complex_map(
        9, [&](int to, int from) { return from == (layout.column_major ? to % 3 * 3 + to / 3 : to) ? 1.0 : 0.0; });
  }
  if (layout.generators.size() > max_generators) fail("the layout has more than {} generators", max_generators);
  RealMap map(18);
  for (const SquareMatrix<3>& generator : layout.generators) {
    for (int k = 0; k < 18; ++k) map[k].push_back(k % 2 == 0 ? generator[k / 2].real() : generator[k / 2].imag());
  }
  return map;
}

/// The least-squares inverse, by Gauss-Jordan elimination on [A^T A | A^T], which needs no pivoting because A^T A is
/// positive.
RealMap inverse(const RealMap& map) {
  const std::size_t n = map[0].size();
  RealMap rows(n, std::vector<double>(n));
  std::vector<double> norms(n);
  for (std::size_t j = 0; j < n; ++j) {
    for (const std::vector<double>& row : map) {
      for (std::size_t k = 0; k < n; ++k) rows[j][k] += row[j] * row[k];
      rows[j].push_back(row[j]);
    }
    norms[j] = rows[j][j];
  }
  for (std::size_t j = 0; j < n; ++j) {
    if (norms[j] == 0) continue;
    const double pivot = rows[j][j];
    if (!(pivot > 1e-8 * norms[j])) fail("the layout's spin basis or generators are not linearly independent");
    for (double& entry : rows[j]) entry /= pivot;
    for (std::size_t other = 0; other < n; ++other) {
      const double factor = other == j ? 0 : rows[other][j];
      for (std::size_t k = 0; k < rows[j].size(); ++k) rows[other][k] -= factor * rows[j][k];
    }
  }
  for (std::vector<double>& row : rows) row.erase(row.begin(), row.begin() + static_cast<std::ptrdiff_t>(n));
  return rows;
}

std::vector<double> times(const RealMap& map, const std::vector<double>& x) {
  std::vector<double> y(map.size());
  for (std::size_t i = 0; i < y.size(); ++i) y[i] = std::inner_product(x.begin(), x.end(), map[i].begin(), 0.0);
  return y;
}

/// The reals of the k-th matrix in a basis of what a field can hold.
std::vector<double> basis_element(Kind kind, int k, std::size_t reals) {
  if (kind == Kind::momentum) {
    Array<double, 8> unit{};
    unit[k] = 1;
    const auto entries = Codec<Item::link18, double>::encode(to_matrix(Codec<Item::momentum, double>::decode(unit)));
    return {std::begin(entries.values), std::end(entries.values)};
  }
  std::vector<double> unit(reals);
  unit[k] = 1;
  return unit;
}

}  // namespace

ItemMaps item_maps(Kind kind, const ArrayLayout& layout) {
  RealMap inward = unscaled_map(kind, layout);
  for (std::vector<double>& row : inward) {
    for (double& weight : row) require_finite("a number in the layout", weight *= layout.scale);
  }
  const RealMap outward = inverse(inward);
  for (int k = 0; k < (kind == Kind::momentum ? 8 : std::ssize(inward)); ++k) {
    const std::vector<double> element = basis_element(kind, k, inward.size());
    const std::vector<double> back = times(inward, times(outward, element));
    if (std::ranges::equal(back, element, [](double a, double b) { return std::abs(a - b) < 1e-7; })) continue;
    fail(
        "the layout cannot hold every value: check its scale, its spin basis, and that its generators are "
        "anti-Hermitian and span su(3)");
  }
  return {inward, outward};
}

}  // namespace trefoil::detail
