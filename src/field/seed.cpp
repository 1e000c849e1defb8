#include <random>

#include "trefoil/field/random.hpp"

namespace trefoil {

std::uint64_t fresh_seed() {
  std::random_device entropy;
  return std::uniform_int_distribution<std::uint64_t>(0, (std::uint64_t{1} << 53) - 1)(entropy);
}

}  // namespace trefoil
