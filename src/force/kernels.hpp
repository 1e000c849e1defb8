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

/// The links of a force, and the pairs of its hop outer products. The faces of those are sent as it is made, so that
/// the next kernel runs beside their exchange. No other exchange may begin before they have arrived.
class LinkForceTerms {
 public:
  /// The force has that precision. The pairs are on both parities.
  LinkForceTerms(const Field& u, Precision precision, const PairTable& table, const Theta& phases = {},
                 double hop_in_space = 1);

  /// The faces then last until the next exchange.
  void wait(const Meanwhile& meanwhile);
  /// They then last as long as this.
  void wait_and_keep();

  const Field links;  ///< as the kernels take them, and with a fresh halo
  const PairTable& pairs;
  const Theta theta;
  const double space_hop;
  Messages faces{};

 private:
  Buffer<std::byte> kept_;
};

/// What the clover derivative is taken of.
struct CloverDerivative {
  Location tensor{};             ///< on both parities; null for none
  const Field* stale = nullptr;  ///< the field of that, if its halo is yet to be refreshed
  double scale = 1;              ///< of the whole force
};

/// P = the clover derivative + the hop outer products, or P += those.
void launch_link_force(Field& p, Update update, LinkForceTerms& terms, const CloverDerivative& clover = {});

/// W = the sigma outer products, and P = the hop outer products or P += those. The two tables agree in their y.
void launch_pair_force(Field& p, Update update, LinkForceTerms& hop, Field& w, const PairTable& sigma,
                       const PlaneWeights& planes);

}  // namespace trefoil::detail
