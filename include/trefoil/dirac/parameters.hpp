#pragma once

#include <limits>
#include <optional>

#include "trefoil/lattice/boundary.hpp"
#include "trefoil/lattice/lattice.hpp"

namespace trefoil {

/// The form of a CloverDirac. With p the operator's parity and q the other one:
enum class EvenOdd {
  none,        ///< T - kappa H, on all sites
  asymmetric,  ///< T_p - kappa^2 H T_q^-1 H
  symmetric,   ///< 1 - kappa^2 T_p^-1 H T_q^-1 H
};

/// How a CloverDirac gets T^-1. Storing it seldom pays, since reading it takes about as long as eliminating.
enum class CloverInverse {
  on_the_fly,  ///< each kernel eliminates in registers
  stored,      ///< computed once for each set of links: 144 reals for each site that needs it
};

/// How the site term depends on C = -kappa csw sum_{mu<nu} gamma_mu gamma_nu F_mu,nu.
enum class CloverKind {
  standard,     ///< 1 + C
  exponential,  ///< exp(C), which is never singular
};

/// Which links a CloverDirac takes.
enum class LinkCheck {
  su3,   ///< it refuses links that are further than 0.1 from SU(3), apart from a boundary that is folded into them
  none,  ///< any matrices, such as fat links that are not projected
};

/// The quarks and the form of a CloverDirac, whose formula has these names.
struct DiracParameters {
  double kappa = std::numeric_limits<double>::quiet_NaN();  ///< 1 / (2 m + 8); must be given
  double csw = 0;                                           ///< 0 gives Wilson quarks
  double mu = 0;                                            ///< the twisted mass
  Theta theta = antiperiodic;                               ///< boundary phases over pi
  EvenOdd even_odd = EvenOdd::none;                         ///< the full operator, or a Schur form
  Parity parity = Parity::even;                             ///< of a Schur form
  CloverInverse inverse = CloverInverse::on_the_fly;        ///< whether T^-1 is kept in memory
  LinkCheck link_check = LinkCheck::su3;                    ///< made again after each change of the links
  /// For the asymmetric form alone: it adds 2 i kappa schur_mu gamma_5 to T_p, and leaves T_q^-1 as it is. At mu = 0,
  /// that adds (2 kappa schur_mu)^2 to M^dagger M.
  double schur_mu = 0;
  CloverKind clover = CloverKind::standard;  ///< of the site term
  /// Any number, 0 too, makes a non-degenerate doublet, whose spinors have two flavours. Its site term has
  /// 2 i kappa mu gamma_5 tau_3 - 2 kappa epsilon tau_1 in place of the twist.
  std::optional<double> epsilon{};
  double space_hop = 1;           ///< multiplies the hops in space. Like the next, it needs a periodic lattice.
  std::optional<double> csw_t{};  ///< in place of csw on the temporal planes
  /// On the first and the last slice with quarks, the 1 of the site term becomes c = 1 + 2 kappa (cf - 1), and exp(C)
  /// becomes c exp(C). It needs a lattice with a boundary.
  PerEnd cf{1, 1};

  /// Of its spinors.
  [[nodiscard]] int flavours() const { return epsilon ? 2 : 1; }

  /// In every member.
  bool operator==(const DiracParameters&) const = default;
};

}  // namespace trefoil
