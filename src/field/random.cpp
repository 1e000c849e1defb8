#include "trefoil/field/random.hpp"

#include "field/launch.hpp"
#include "field/matrices.hpp"
#include "field/time_slices.hpp"
#include "field/vectors.hpp"
#include "trefoil/field/coarse_field.hpp"

#include "algebra/random.hpp"

namespace trefoil {
namespace detail {
namespace {

TREFOIL_INLINE AntiHermitian<double> gaussian_generator(RandomStream stream) {
  return su3_part(stream.gaussian_matrix<3, 3>());
}

struct DrawSpinor {
  static constexpr LaunchShape shape = shapes::streaming;
  AnySpinors psi;
  std::uint64_t seed;

  TREFOIL_INLINE void operator()(const Site& x, int part) const {
    psi.store(x, part, RandomStream(seed, Purpose::spinor, x.global_number(), part).gaussian_matrix<4, 3>());
  }
};

struct DrawMomentum {
  static constexpr LaunchShape shape = shapes::streaming;
  AnyMomenta p;
  std::uint64_t seed;
  Boundary boundary;

  TREFOIL_INLINE void operator()(const Site& x, int mu) const {
    const AntiHermitian<double> drawn = gaussian_generator({seed, Purpose::momentum, x.global_number(), mu});
    p.store(x, mu, boundary.moves(x, mu) ? drawn : AntiHermitian<double>{});
  }
};

struct DrawLinks {
  static constexpr LaunchShape shape = shapes::streaming;
  AnyLinks u;
  std::uint64_t seed;
  double width;
  Boundary boundary;

  TREFOIL_INLINE void operator()(const Site& x, int mu) const {
    const AntiHermitian<double> drawn = gaussian_generator({seed, Purpose::links, x.global_number(), mu});
    u.store(x, mu, boundary.imposed(x, mu, project_su3(exponential(width * drawn))));
  }
};

template <class Real>
struct DrawCoarseVectors {
  static constexpr LaunchShape shape = shapes::streaming;
  MatrixArray x;
  Box box;
  SiteList sites;
  int colours;
  std::uint64_t seed;

  TREFOIL_INLINE void operator()(std::int64_t thread) const {
    const int site = sites[static_cast<int>(thread % sites.count)];
    const auto member = static_cast<int>(thread / sites.count);
    RandomStream stream(seed, Purpose::spinor, box.global_number(site), member);
    for (int k = 0; k < x.columns; ++k) {
      const Complex<double> z = k % (x.columns / 2) < colours ? stream.gaussian() : Complex<double>{};
      Rows<Real>(x, site, member).store(0, k, {static_cast<Real>(z.re), static_cast<Real>(z.im)});
    }
  }
};

}  // namespace

void draw_vectors(Field& x, std::uint64_t seed) {
  if (!x.data().grid) {
    for_sites("trefoil::random::spinor", sites_of(x), DrawSpinor{{writing(x)}, seed});
    return confine_quarks(x);
  }
  with_real(stored_precision(x), [&]<class Real>(Real) {
    for_range("trefoil::random::coarse", device_of(x), Queue::main, std::int64_t{site_list(x).count} * batch_of(x),
              DrawCoarseVectors<Real>{matrices(x), grid_of(x).box, site_list(x), colours_of(x), seed});
  });
}

}  // namespace detail

using namespace detail;

template <FieldStorage Stored>
void draw_gaussian(SpinorField<Stored>& psi, std::uint64_t seed) {
  draw_vectors(psi, seed);
}

template <FieldReal Real>
void draw_gaussian(CoarseField<Real>& x, std::uint64_t seed) {
  draw_vectors(x, seed);
}

template <FieldReal Real>
void draw_gaussian(MomentumField<Real>& p, std::uint64_t seed) {
  for_sites("trefoil::random::momentum", sites_of(p), DrawMomentum{{writing(p)}, seed, boundary_of(p.lattice())});
}

template <FieldReal Real>
void draw_links(GaugeField<Real>& u, const RandomLinks& options) {
  require_finite(u.lattice().communicator(), "the width", options.width);
  for_sites("trefoil::random::links", sites_of(u),
            DrawLinks{{writing(u)}, options.seed, options.width, boundary_of(u.lattice())});
}

#define TREFOIL_INSTANTIATE(Real)                                   \
  template void draw_gaussian(SpinorField<Real>&, std::uint64_t);   \
  template void draw_gaussian(CoarseField<Real>&, std::uint64_t);   \
  template void draw_gaussian(MomentumField<Real>&, std::uint64_t); \
  template void draw_links(GaugeField<Real>&, const RandomLinks&);
TREFOIL_INSTANTIATE(double)
TREFOIL_INSTANTIATE(float)
#undef TREFOIL_INSTANTIATE
template void draw_gaussian(SpinorField<Fixed16>&, std::uint64_t);

}  // namespace trefoil
