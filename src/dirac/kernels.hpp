// The kernels of the Dirac operator. They check nothing.
#pragma once

#include <span>

#include "dirac/hopping_operator.hpp"
#include "dirac/site_term.hpp"

namespace trefoil::detail {

/// What the members of a batch may differ in, and still send their faces together.
struct HopMass {
  SiteTermData term{};
  double kappa = 1;  ///< it multiplies the factor of the step
  int members = 1;   ///< how many successive ones have it, if there are several masses
};

/// One hop onto one parity.
struct HopOperands {
  Field& out;
  const Field& in;
  const HopStep& step;
  Location links;  ///< with a fresh halo
  Theta theta;
  double space_hop;
  std::span<const HopMass> masses;  ///< a single one is for all parts
};

/// Each precision and link format is compiled in a file of its own.
template <Item link, class Stored>
void launch_hop(const HopOperands& operands);

/// out = T in, or T^-1 in, on the sites of `out`.
void launch_site_term(Field& out, const Field& in, const SiteTermData& term, bool invert);

/// The same for a doublet, plus any addend. Here `out` may be the addend, but not `in`.
void launch_doublet_term(Field& out, const Field& in, const SiteTermData& term, bool invert, const Field* addend);

/// The r of doublet_site_term.cpp, which is real or imaginary.
inline std::complex<double> doublet_root(double twist, double mixing) {
  const double square = (mixing - twist) * (mixing + twist);
  return {std::sqrt(std::max(square, 0.0)), std::sqrt(std::max(-square, 0.0))};
}

/// Sets the two parts of c exp(weight K) - 1, in double or single.
void exponentiate(Field& clover, Field& rest, const SiteDerivative& of);

// The rest need a clover term and one flavour.

/// sum ln abs(det T) over the sites with quarks; not finite if T is singular on any of the sites.
double sum_log_det(const Lattice& lattice, Parity parity, const SiteTermData& term);

/// Adds coefficient ln abs(det T) to a double for each site, in device memory. The term is in double.
void add_log_det(double* density, double coefficient, const Lattice& lattice, Parity parity, const SiteTermData& term);

/// The highest global number of a site on which T is singular.
std::int64_t singular_site(const Lattice& lattice, Parity parity, const SiteTermData& term);

void store_inverse(Field& inverse, const SiteTermData& term);

}  // namespace trefoil::detail
