// The kernels of the Dirac operator. They check nothing.
#pragma once

#include "dirac/state.hpp"

namespace trefoil::detail {

/// What is done on a site with the result of a hop, in the same kernel.
enum class Fused {
  nothing,    ///< out = x + factor H in
  site_term,  ///< out = T x + factor H in
  inverse,    ///< out = x + factor T^-1 H in
};

template <class Stored>
struct HopStep {
  Fused fused = Fused::nothing;
  double factor = 1;
  Adjoint adjoint = Adjoint::no;           ///< of both H and T
  const SpinorField<Stored>* x = nullptr;  ///< zero if null; may be `out`
  SpinorField<Stored>* turned = nullptr;   ///< with `inverse` and onto one parity, it gets (T^-1)^dagger out
};

/// One hop onto the parity of `out`. `in` and `x` may hold more sites than are read.
template <class Stored>
void hop_step(DiracState<Stored>& m, SpinorField<Stored>& out, const SpinorField<Stored>& in,
              const HopStep<Stored>& step);

/// hop_step for one link format. Each is compiled in a file of its own.
template <Item link, class Stored>
void launch_hop(DiracState<Stored>& m, SpinorField<Stored>& out, const SpinorField<Stored>& in,
                const HopStep<Stored>& step);

/// out = T in, or T^-1 in.
template <class Stored>
void apply_site_term(SpinorField<Stored>& out, const SpinorField<Stored>& in, const SiteTermData& term, bool invert);

/// sum ln abs(det T); not finite if T is singular on any of the sites.
template <class Stored>
double sum_log_det(const Lattice& lattice, Parity parity, const SiteTermData& term);

/// The highest global number of a site on which T is singular.
template <class Stored>
std::int64_t singular_site(const Lattice& lattice, Parity parity, const SiteTermData& term);

template <class Stored>
void store_inverse(Field& inverse, const SiteTermData& term);

}  // namespace trefoil::detail
