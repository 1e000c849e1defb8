#pragma once

#include <concepts>

namespace trefoil {

/// The precisions in which fields are stored and computed.
template <class Real>
concept FieldReal = std::same_as<Real, double> || std::same_as<Real, float>;

/// 16-bit fixed point, with a float scale for each site where the values need one. It is computed with in single,
/// and holds values up to 1e36.
struct Fixed16 {};

/// How links and spinors can be stored.
template <class Stored>
concept FieldStorage = FieldReal<Stored> || std::same_as<Stored, Fixed16>;

}  // namespace trefoil
