// The chain rule through V = exp(Q) U, with Q = rho su3_part(C U^dagger) and C the sum of staples.
//
// A force F on V acts on U as exp(-Q) F exp(Q), and through Q as the action -2 rho Re tr(C U^dagger L), where
// L is the mean of exp(-s Q) F exp(s Q) over s in [0, 1]. That is a sum of plaquettes with Z = -L U for one link.
#include "field/launch.hpp"
#include "gauge/fixed_links.hpp"
#include "gauge/staples.hpp"
#include "gauge/stout.hpp"

namespace trefoil::detail {
namespace {

using Link = ColourMatrix<Wide<double>>;
using Generator = AntiHermitian<Wide<double>>;

TREFOIL_FLAT Generator commutator(const Link& q, const Generator& a) {
  Link product{};
  add_product(product, q, a);
  return 2.0 * anti_hermitian_part(product);
}

/// Sets Z, and applies all that involves the link's own L.
struct OwnLink {
  static constexpr LaunchShape shape = shapes::staples;
  FullLinks u, z;
  Momenta<double> force;
  double rho;
  int directions;

  TREFOIL_FLAT void operator()(const WideSite<double>& x, int mu) const {
    if ((directions >> mu & 1) == 0) return z.store(x, mu, {});
    const Link loops = u(x, mu) * dagger(staple_sum(u, x, mu, directions));
    const Link q = to_matrix(-rho * su3_part(loops));
    const Generator f = force(x, mu);
    // L = sum_n (-ad Q)^n F / (n + 1)!, which has no special cases.
    Generator mean = f;
    Generator term = f;
    const Wide<double> bound = square_root(2 * norm2(q));
    Wide<double> size = 1;
    for (int n = 2; any(size > 1e-17) && n < 200; ++n) {
      term = (-1.0 / n) * commutator(q, term);
      mean = mean + term;
      size *= bound / n;
    }
    const Link l = to_matrix(mean);
    z.store(x, mu, -(l * u(x, mu)));
    force.store(x, mu, f - commutator(q, mean) - rho * su3_part(loops * l));
  }
};

struct OtherLinks {
  static constexpr LaunchShape shape = shapes::staples;
  FullLinks u, z;
  Momenta<double> force;
  double rho;
  int directions;

  TREFOIL_FLAT void operator()(const WideSite<double>& x, int mu) const {
    if ((directions >> mu & 1) == 0) return;
    Link sum{};
    TREFOIL_NO_UNROLL
    for (int k = 0; k < 6; ++k) {
      const int nu = (mu + 1 + k / 2) % 4;
      if ((directions >> nu & 1) == 0) continue;
      const bool up = k % 2 == 0;
      const WidePoint<double> side = x + x.step(nu, up ? 1 : -1);
      const WidePoint<double> base = up ? WidePoint<double>(x) : side;
      const auto out = [&](const FullLinks& f) { return up ? f(base, nu) : dagger(f(base, nu)); };
      const auto back = [&](const FullLinks& f) {
        const Link link = f(base + x.step(mu, 1), nu);
        return up ? dagger(link) : link;
      };
      add_product(sum, out(z) * u(side, mu) + out(u) * z(side, mu), back(u));
      add_product(sum, out(u) * u(side, mu), back(z));
    }
    force.store(x, mu, force(x, mu) + rho * su3_part(u(x, mu) * dagger(sum)));
  }
};

}  // namespace

void pull_back_stout(MomentumField<double>& force, const GaugeField<double>& u, const StoutSmearing& smearing) {
  const double rho = smearing.rho;
  const int directions = direction_bits(smearing);
  const Field links = full_links(u);
  const FullLinks read{reading(links, 1, "the stout force")};
  Field z = scratch_like(links, thinnest_halo(links));
  z.data().half[0]->is_derivative = true;
  zero_on_fixed_links(force);
  for_sites("trefoil::gauge::stout_own_link", sites_of(force),
            OwnLink{read, {writing(z)}, {writing(force)}, rho, directions});
  for_sites("trefoil::gauge::stout_other_links", sites_of(force),
            OtherLinks{read, {reading(z, 1, "the stout force")}, {writing(force)}, rho, directions});
  zero_on_fixed_links(force);
}

}  // namespace trefoil::detail
