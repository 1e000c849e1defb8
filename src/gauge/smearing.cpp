#include "trefoil/gauge/smearing.hpp"

#include "field/convert.hpp"
#include "field/launch.hpp"
#include "gauge/staples.hpp"
#include "gauge/stout.hpp"
#include "trefoil/core/error.hpp"

namespace trefoil {
namespace detail {
namespace {

/// out_mu = base_weight base_mu + weight (the staples around `middle`, towards nu = mu + turn)
struct AddStaples {
  static constexpr LaunchShape shape = shapes::staples;
  FullLinks u, middle, base, out;
  double base_weight, weight;
  int turn, first_by, last_by;

  TREFOIL_FLAT void operator()(const WideSite<double>& x, int mu) const {
    ColourMatrix<Wide<double>> sum{};
    if (first_by < 0) add_staple(sum, u, middle, x, mu, (mu + turn) % 4, -1);
    if (last_by > 0) add_staple(sum, u, middle, x, mu, (mu + turn) % 4, +1);
    out.store(x, mu, base_weight * base(x, mu) + weight * sum);
  }
};

struct LongLinks {
  static constexpr LaunchShape shape = shapes::staples;
  FullLinks u, out;

  TREFOIL_INLINE void operator()(const Site& x, int mu) const {
    out.store(x, mu, u(x, mu) * u(x + x.step(mu, 1), mu) * u(x + x.step(mu, 2), mu));
  }
};

struct Stout {
  static constexpr LaunchShape shape = shapes::staples;
  FullLinks u, out;
  double rho;
  int directions;
  Boundary boundary;

  TREFOIL_FLAT void operator()(const WideSite<double>& x, int mu) const {
    const auto moves = boundary.moves(x, mu);
    if ((directions >> mu & 1) == 0 || !any(moves)) return out.store(x, mu, u(x, mu));
    const auto staples = staple_sum(u, x, mu, directions);
    out.store(x, mu, either(moves, exponential(rho * su3_part(staples * dagger(u(x, mu)))) * u(x, mu), u(x, mu)));
  }
};

struct Ape {
  static constexpr LaunchShape shape = shapes::staples;
  FullLinks u, out;
  double alpha;
  Boundary boundary;

  /// By Newton's iteration m <- (m + m^-dagger) / 2, with m scaled to a determinant of size 1.
  static TREFOIL_INLINE ColourMatrix<double> polar_factor(ColourMatrix<double> m) {
    double change = 1;
    TREFOIL_NO_UNROLL
    for (int round = 0; round < 100 && change > 1e-18; ++round) {
      m = (1 / sqrt(cbrt(norm2(determinant(m))))) * m;
      const ColourMatrix<double> cofactors = tabulate<double, 3, 3>([&](int i, int j) {
        return m((i + 1) % 3, (j + 1) % 3) * m((i + 2) % 3, (j + 2) % 3) -
               m((i + 1) % 3, (j + 2) % 3) * m((i + 2) % 3, (j + 1) % 3);
      });
      const ColourMatrix<double> half_step = 0.5 * (determinant(m) * conj(cofactors) - m);
      change = norm2(half_step);
      m = m + half_step;
    }
    return m;
  }

  TREFOIL_INLINE void operator()(const Site& x, int mu) const {
    if (mu == 3 || !boundary.moves(x, mu)) return out.store(x, mu, u(x, mu));
    const ColourMatrix<double> v = polar_factor((1 - alpha) * u(x, mu) + (alpha / 4) * staple_sum(u, x, mu, 7));
    const Complex<double> det = determinant(v);
    const double angle = atan2(det.im, det.re) / 3;
    out.store(x, mu, Complex<double>{cos(angle), -sin(angle)} * v);
  }
};

/// Sets `out` to the links after so many steps, each of which is the kernel `step_from(in, next)`.
template <class StepFrom>
void smear_repeatedly(const char* label, Field& out, const Field& u, int steps, const StepFrom& step_from) {
  std::optional<Field> links(full_links(u));
  for (int step = 0; step < steps; ++step) {
    Field next = scratch_like(*links, thinnest_halo(u));
    const FullLinks in{reading(*links, 1, "smearing")};
    for_sites(label, sites_of(next), step_from(in, FullLinks{writing(next)}));
    links.emplace(std::move(next));
  }
  // A copy of the bytes would overwrite the halo of smeared links, which a kernel may be about to read.
  out.data().format == links->data().format ? convert(out, *links) : copy(out, *links);
}

/// With S_nu the map from a field of links to the sum of its two staples towards nu, the sum is, in Horner's form,
///
///     link U + sum_nu S_nu (staple3 U + sum_rho S_rho (staple5 U + staple7 S_sigma U)) + the Lepage term.
Field sum_of_paths(const Field& u, const FatLinkWeights& weights) {
  struct Weighted {
    double weight;
    const Field& links;
  };
  const auto add = [&](Field& out, Weighted base, Weighted middle, int turn, int first_by = -1, int last_by = 1) {
    for_sites("trefoil::gauge::staples", sites_of(out),
              AddStaples{{reading(u, 1, "fat_links")},
                         {reading(middle.links, 1, "fat_links")},
                         {reading(base.links)},
                         {writing(out)},
                         base.weight,
                         middle.weight,
                         turn,
                         first_by,
                         last_by});
  };
  Field sum = scratch_like(u);
  Field outer = scratch_like(u, thinnest_halo(u));
  Field inner = scratch_like(u, thinnest_halo(u));
  for (int nu = 1; nu < 4; ++nu) {
    const Weighted so_far = nu == 1 ? Weighted{weights.link, u} : Weighted{1, sum};
    if (weights.staple5 == 0 && weights.staple7 == 0) {
      add(sum, so_far, {weights.staple3, u}, nu);
    } else {
      const int rho = nu % 3 + 1;
      const int sigma = rho % 3 + 1;
      add(inner, {weights.staple5, u}, {weights.staple7, u}, sigma);
      add(outer, {weights.staple3, u}, {1, inner}, rho);
      add(inner, {weights.staple5, u}, {weights.staple7, u}, rho);
      add(outer, {1, outer}, {1, inner}, sigma);
      add(sum, so_far, {1, outer}, nu);
    }
    for (int by = -1; by <= 1 && weights.lepage != 0; by += 2) {
      add(inner, {0, u}, {1, u}, nu, by, by);
      add(sum, {1, sum}, {weights.lepage, inner}, nu, by, by);
    }
  }
  return sum;
}

}  // namespace
}  // namespace detail

using namespace detail;

template <FieldReal Real>
void fat_links(GaugeField<Real>& out, const GaugeField<Real>& u, const FatLinkWeights& weights) {
  const Call call(u.lattice());
  require_same_lattice("fat_links", out, u);
  require_periodic(u.lattice(), "fat_links");
  if (out.format() != LinkFormat::reals18) throw Error("fat_links: the result is not in SU(3), so it needs 18 reals");
  for (const double weight : {weights.link, weights.staple3, weights.staple5, weights.staple7, weights.lepage}) {
    require_finite(u.lattice().communicator(), "a weight of the fat links", weight);
  }
  copy(out, sum_of_paths(full_links(u), weights));
}

template <FieldReal Real>
void long_links(GaugeField<Real>& out, const GaugeField<Real>& u) {
  require_same_lattice("long_links", out, u);
  require_periodic(u.lattice(), "long_links");
  const Field links = full_links(u);
  Field result = scratch_like(links);
  for_sites("trefoil::gauge::long_links", sites_of(result),
            LongLinks{{reading(links, 2, "long_links")}, {writing(result)}});
  copy(out, result);
}

template <FieldReal Real>
void stout_smear(GaugeField<Real>& out, const GaugeField<Real>& u, const StoutSmearing& smearing) {
  const Call call(u.lattice());
  require_same_lattice("stout_smear", out, u);
  require_valid(u.lattice(), smearing);
  smear_repeatedly("trefoil::gauge::stout", out, u, smearing.steps, [&](const FullLinks& in, const FullLinks& next) {
    return Stout{in, next, smearing.rho, direction_bits(smearing), boundary_of(u.lattice())};
  });
}

template <FieldReal Real>
void ape_smear(GaugeField<Real>& out, const GaugeField<Real>& u, const ApeSmearing& smearing) {
  const Call call(u.lattice());
  require_same_lattice("ape_smear", out, u);
  agree(u.lattice().communicator(), [&] {
    if (smearing.alpha >= 0 && smearing.alpha <= 1 && smearing.steps >= 0 && smearing.steps <= 1000) return;
    throw Error("APE smearing takes an alpha from 0 to 1, and 0 to 1000 steps");
  });
  smear_repeatedly("trefoil::gauge::ape", out, u, smearing.steps, [&](const FullLinks& in, const FullLinks& next) {
    return Ape{in, next, smearing.alpha, boundary_of(u.lattice())};
  });
}

#define TREFOIL_INSTANTIATE(Real)                                                             \
  template void fat_links(GaugeField<Real>&, const GaugeField<Real>&, const FatLinkWeights&); \
  template void long_links(GaugeField<Real>&, const GaugeField<Real>&);                       \
  template void ape_smear(GaugeField<Real>&, const GaugeField<Real>&, const ApeSmearing&);    \
  template void stout_smear(GaugeField<Real>&, const GaugeField<Real>&, const StoutSmearing&);
TREFOIL_INSTANTIATE(double)
TREFOIL_INSTANTIATE(float)
#undef TREFOIL_INSTANTIATE

}  // namespace trefoil
