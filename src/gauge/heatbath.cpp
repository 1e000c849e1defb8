#include "trefoil/gauge/heatbath.hpp"

#include "algebra/su2.hpp"
#include "field/launch.hpp"
#include "gauge/staples.hpp"
#include "trefoil/core/error.hpp"

namespace trefoil {
namespace detail {
namespace {

/// Updates the links of one direction on one parity, which share no plaquette.
struct Heatbath {
  static constexpr LaunchShape shape = shapes::staples;
  FullLinks u;
  int mu;
  bool over_relax;
  double beta;
  std::uint64_t seed;
  std::uint32_t sweep;
  Boundary boundary;
  WeightOfLoop weight;  ///< without beta

  /// The factor r for a link whose plaquettes sum to q in one subgroup. Its weight is exp(beta Re tr(r q) / 3).
  TREFOIL_INLINE Quaternion factor(const Quaternion& q, RandomStream& stream) const {
    const double size = std::sqrt(norm2(q.a) + norm2(q.b));
    const Quaternion best =
        size > 0 ? Quaternion{(1 / size) * conj(q.a), (-1 / size) * q.b} : Quaternion{{1, 0}, {0, 0}};
    return (over_relax ? best : draw_su2(stream, 2 * beta * size / 3)) * best;
  }

  TREFOIL_INLINE void operator()(const Site& x, int) const {
    if (!boundary.moves(x, mu)) return;
    const ColourMatrix<double> staples = weighted_staples(u, x, mu, weight);
    ColourMatrix<double> link = u(x, mu);
    ColourMatrix<double> plaquettes = link * dagger(staples);
    RandomStream stream(seed, Purpose::heatbath, x.global_number(), mu, sweep);
    TREFOIL_UNROLL
    for (int i = 0; i < 3; ++i) {
      const Quaternion r = factor(subgroup_part(plaquettes, i, (i + 1) % 3), stream);
      rotate_rows(link, r, i, (i + 1) % 3);
      rotate_rows(plaquettes, r, i, (i + 1) % 3);
    }
    u.store(x, mu, project_su3(link));
  }
};

}  // namespace
}  // namespace detail

using namespace detail;

template <FieldReal Real>
void heatbath_sweep(GaugeField<Real>& u, int sweep, const HeatbathOptions& options) {
  agree(u.lattice().communicator(), [&] {
    if (!(options.beta >= 0 && std::isfinite(options.beta))) {
      throw Error("heatbath: beta is " + std::to_string(options.beta) + "; it must be given, finite and not negative");
    }
    if (options.over_relaxations < 0) throw Error("heatbath: the number of over-relaxations is negative");
  });
  if (survey(u).boundary > 1e-3) throw Error("heatbath: the links do not have the lattice's boundary");
  if (const double off = survey(u).distance(); off > 1e-3) {
    throw Error("heatbath: the links are off SU(3) by " + std::to_string(off));
  }
  const std::uint64_t seed = from_first_rank(u.lattice().communicator(), options.seed);
  const Call call(u.lattice());
  const Field links = full_links(u);
  const Boundary& boundary = boundary_of(u.lattice());
  for (int pass = 0; pass <= options.over_relaxations; ++pass) {
    for (int step = 0; step < 8; ++step) {
      Field updated = part_of(links, static_cast<Parity>(step % 2));
      for_sites("trefoil::gauge::heatbath", {u.lattice(), updated.parity()},
                Heatbath{{reading(links, 1, "the heatbath")},
                         step / 2,
                         pass > 0,
                         options.beta,
                         seed,
                         static_cast<std::uint32_t>(sweep),
                         boundary,
                         {boundary, isotropic_weights(1, 0)}});
      writing(updated);  // only now, because the kernel reads the halo of the field that it writes
    }
  }
  copy(u, links);
}

template void heatbath_sweep(GaugeField<double>&, int, const HeatbathOptions&);
template void heatbath_sweep(GaugeField<float>&, int, const HeatbathOptions&);

}  // namespace trefoil
