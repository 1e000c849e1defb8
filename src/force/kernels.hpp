// The kernels of the force. All their fields but the links have one precision. They check nothing.
#pragma once

#include <vector>

#include "dirac/site_term.hpp"
#include "trefoil/force/pseudofermion.hpp"

namespace trefoil::detail {

/// A spinor field as the address of each parity; null stands for zero.
struct Halves {
  std::byte* even = nullptr;
  std::byte* odd = nullptr;

  TREFOIL_INLINE std::byte* operator[](int parity) const { return parity == 0 ? even : odd; }
};

/// Of one member, or of one flavour of it.
inline Halves halves(const Field& spinor, int part) {
  const Location location = reading(members_of(by_flavour(spinor), part));
  return {location.even, location.odd};
}

/// coefficient Re y^dagger (...) x
struct Pair {
  double coefficient;
  Halves y;
  Halves x;
};

/// Pairs in device memory.
class PairTable {
 public:
  PairTable(const Lattice& lattice, const std::vector<Pair>& pairs);

  [[nodiscard]] const Pair* begin() const { return buffer_.get(); }
  [[nodiscard]] int size() const { return size_; }

 private:
  Buffer<Pair> buffer_;
  int size_;
};

struct SigmaTrace {
  SiteTermData term{};
  Array<double, 2> coefficient{};  ///< by parity

  [[nodiscard]] Parity sites() const {
    return coefficient[0] == 0 ? Parity::odd : coefficient[1] == 0 ? Parity::even : Parity::both;
  }
};

/// W = the sigma trace + the sigma outer products, or W += those. Both are zero on slices without quarks.
void launch_site_force(Field& w, Update update, const SigmaTrace& trace, const PairTable& pairs,
                       const PlaneWeights& planes = {});

/// The same for an exponential T. Its coefficients are those of tr T^-1 dT and of y^dagger dT x, without a weight.
void launch_exponential_force(Field& w, Update update, const SiteDerivative& t, const SigmaTrace& trace,
                              const PairTable& pairs, const PlaneWeights& planes);

struct LinkForceTerms {
  const Field& links;
  Location tensor;         ///< on both parities, with a fresh halo; null for none
  double scale;            ///< of the whole force
  const PairTable& pairs;  ///< on both parities
  Theta theta;
  double space_hop = 1;
};

/// P = the clover derivative + the hop outer products, or P += those.
void launch_link_force(Field& p, Update update, const LinkForceTerms& terms);

/// W = the sigma outer products, and P = the hop outer products or P += those. The two tables agree in their y, and
/// `hop` has no tensor and the scale 1.
void launch_pair_force(Field& p, Update update, const LinkForceTerms& hop, Field& w, const PairTable& sigma,
                       const PlaneWeights& planes);

}  // namespace trefoil::detail
