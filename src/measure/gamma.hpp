#pragma once

#include <string_view>

#include "core/fail.hpp"
#include "io/text.hpp"
#include "measure/kernels.hpp"

namespace trefoil::detail {

inline bool is_gamma_product(std::string_view name) {
  return !name.empty() && name.size() <= 8 && name.find_first_not_of("1xyzt5") == std::string_view::npos;
}

/// The product of the matrices that the letters 1, x, y, z, t and 5 name, in their order.
inline SpinMatrix gamma_matrix(std::string_view name) {
  if (!is_gamma_product(name)) fail("{} is no product of gamma matrices, which are 1, x, y, z, t and 5", excerpt(name));
  const Complex<double> one{1, 0};
  const Complex<double> i{0, 1};
  // The entry of each row, and its column.
  const auto monomial = [](std::array<Complex<double>, 4> entries, std::array<int, 4> columns) {
    return tabulate<double, 4, 4>(
        [&](int row, int column) { return column == columns[row] ? entries[row] : Complex<double>{}; });
  };
  SpinMatrix product = identity<double, 4>();
  for (const char letter : name) {
    if (letter == 'x') product = product * monomial({i, i, -i, -i}, {3, 2, 1, 0});
    if (letter == 'y') product = product * monomial({-one, one, one, -one}, {3, 2, 1, 0});
    if (letter == 'z') product = product * monomial({i, -i, -i, i}, {2, 3, 0, 1});
    if (letter == 't') product = product * monomial({one, one, one, one}, {2, 3, 0, 1});
    if (letter == '5') product = product * monomial({one, one, -one, -one}, {0, 1, 2, 3});
  }
  return product;
}

}  // namespace trefoil::detail
