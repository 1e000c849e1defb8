#include "dirac/kernels.hpp"
#include "dirac/site_blocks.hpp"
#include "field/launch.hpp"

namespace trefoil::detail {
namespace {

template <class Stored>
struct ApplySiteTerm {
  static constexpr LaunchShape shape = shapes::hop<Stored>;
  SiteBlocks<Stored> t;
  Spinors<Stored> in, out;
  bool invert;

  TREFOIL_FLAT void operator()(const WideSite<Computed<Stored>>& x, int part) const {
    const auto psi = in(x, part);
    out.store(x, part, invert ? t.solve(x, psi) : t.apply(x, psi));
  }
};

template <class Stored>
struct LogDet {
  static constexpr LaunchShape shape = shapes::site_term<Computed<Stored>>;
  SiteBlocks<Stored> t;
  Boundary boundary;

  /// The sum over the sites.
  template <class Int>
  [[nodiscard]] TREFOIL_INLINE double at(const SiteOf<Int>& x, int chirality) const {
    const Array<double, lanes_in<Int>> squares = t.squared_determinants(x, chirality);
    double sum = 0;
    for (int lane = 0; lane < lanes_in<Int>; ++lane) {
      if (boundary.has_quarks(lane_of(x.coordinate(3), lane)) && lane_of(x.template counts<int>(), lane) != 0)
        sum += std::log(squares[lane]) / 2;
    }
    return sum;
  }
  TREFOIL_INLINE Array<double, 1> operator()(const WideSite<Computed<Stored>>& x, int chirality) const {
    return {at(x, chirality)};
  }
};

template <class Stored>
struct SingularSite {
  static constexpr LaunchShape shape = shapes::site_term<Computed<Stored>>;
  LogDet<Stored> log_det;

  /// Site numbers stay below 2^52, so a double holds them.
  TREFOIL_INLINE Array<double, 1> operator()(const Site& x, int chirality) const {
    return {std::isfinite(log_det.at(x, chirality)) ? 0 : static_cast<double>(x.global_number())};
  }
};

template <class Stored>
struct StoreInverse {
  static constexpr LaunchShape shape = shapes::site_term<Computed<Stored>>;
  SiteBlocks<Stored> t;
  Accessor<Item::chiral_matrix, Computed<Stored>> inverse;

  TREFOIL_INLINE void operator()(const WideSite<Computed<Stored>>& x, int chirality) const {
    inverse.store(x, chirality, t.invert(x, chirality));
  }
};

struct LogDetDensity {
  static constexpr LaunchShape shape = shapes::site_term<double>;
  LogDet<double> log_det;
  double coefficient;
  double* density;

  TREFOIL_INLINE void operator()(const Site& x, int) const {
    TREFOIL_NO_UNROLL
    for (int chirality = 0; chirality < 2; ++chirality) {
      density[x.number] += coefficient * log_det.at(x, chirality);
    }
  }
};

}  // namespace

void launch_site_term(Field& out, const Field& in, const SiteTermData& term, bool invert) {
  with_storage(out, [&]<class Stored>(Stored) {
    for_sites("trefoil::dirac::site_term", sites_of(out),
              ApplySiteTerm<Stored>{SiteBlocks<Stored>(term), {reading(in)}, {writing(out)}, invert});
  });
}

double sum_log_det(const Lattice& lattice, Parity parity, const SiteTermData& term) {
  return with_stored(term.clover.format.precision, [&]<class Stored>(Stored) {
    return reduce_sites("trefoil::dirac::log_det", {lattice, parity, 2},
                        LogDet<Stored>{SiteBlocks<Stored>(term), boundary_of(lattice)})[0];
  });
}

void add_log_det(double* density, double coefficient, const Lattice& lattice, Parity parity, const SiteTermData& term) {
  for_sites("trefoil::dirac::log_det_density", {lattice, parity},
            LogDetDensity{{SiteBlocks<double>(term), boundary_of(lattice)}, coefficient, density});
}

std::int64_t singular_site(const Lattice& lattice, Parity parity, const SiteTermData& term) {
  return with_stored(term.clover.format.precision, [&]<class Stored>(Stored) {
    const SingularSite<Stored> kernel{{SiteBlocks<Stored>(term), boundary_of(lattice)}};
    return static_cast<std::int64_t>(
        reduce_sites<Reduction::max>("trefoil::dirac::singular_site", {lattice, parity, 2}, kernel)[0]);
  });
}

void store_inverse(Field& inverse, const SiteTermData& term) {
  with_stored(term.clover.format.precision, [&]<class Stored>(Stored) {
    for_sites("trefoil::dirac::store_inverse", sites_of(inverse),
              StoreInverse<Stored>{SiteBlocks<Stored>(term), {writing(inverse)}});
  });
}

}  // namespace trefoil::detail
