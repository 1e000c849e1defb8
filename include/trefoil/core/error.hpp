#pragma once

#include <stdexcept>

namespace trefoil {

/// What the library throws. The message names the cause.
///
/// Every function that takes a lattice, a field or an operator is collective unless it says otherwise: all ranks
/// call it, with the same parameters. It then throws on all of them or on none, and leaves its outputs as they were.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace trefoil
