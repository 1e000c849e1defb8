#pragma once

#include <fmt/core.h>

#include <cmath>
#include <string_view>
#include <utility>

#include "trefoil/core/error.hpp"

namespace trefoil::detail {

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> message, Args&&... args) {
  throw Error(fmt::format(message, std::forward<Args>(args)...));
}

inline void require_finite(std::string_view name, double value) {
  if (!std::isfinite(value)) fail("{} is {}, not a finite number", name, value);
}

}  // namespace trefoil::detail
