#include "field/link_survey.hpp"

#include "field/launch.hpp"

namespace trefoil::detail {
namespace {

/// Returns the numbers of a LinkSurvey, in their order.
struct SurveyLinks {
  static constexpr LaunchShape shape = shapes::streaming;
  AnyLinks u;
  Boundary boundary;

  TREFOIL_FLAT Array<double, 16> operator()(const WideSite<double>& x, int mu) const {
    using Real = Wide<double>;
    const ColourMatrix<Real> stored = u(x, mu);
    const auto moves = boundary.moves(x, mu);
    const ColourMatrix<Real> link = either(moves, stored, identity<Real, 3>());
    const Array<Real, 2> distance = distance_from_su3(link);
    const Real negated = square_root(norm2(determinant(link) + Complex<Real>{1, 0}));
    const auto crosses = boundary.is_crossed_by(x, mu);
    Array<double, 16> off{largest_lane(distance[0])};
    for (int lane = 0; lane < lanes_in<Real>; ++lane) {
      if (lane_of(moves, lane) != 0) continue;
      const ColourMatrix<double> still = boundary.still_link(lane_of(x.coordinate(3), lane), mu);
      off[13] = larger(off[13], std::sqrt(norm2(u(x.in_lane(lane), mu) - still)));
    }
    const auto is_diagonal = norm2(stored(0, 1)) + norm2(stored(0, 2)) + norm2(stored(1, 2)) < 1e-20;
    const auto is_first = x.global_coordinate(3) == 0;
    off[14] = mu < 3 && any(both(is_first, !is_diagonal)) ? 1 : 0;
    off[15] = mu < 3 && any(both(!is_first, is_diagonal)) ? 1 : 0;
    TREFOIL_UNROLL_ON_GPU
    for (int nu = 0; nu < 4; ++nu) {
      if (nu != mu) continue;
      off[1 + 3 * nu] = largest_lane(select(crosses, Real(0), distance[1]));
      off[2 + 3 * nu] = largest_lane(select(crosses, distance[1], Real(0)));
      off[3 + 3 * nu] = largest_lane(select(crosses, negated, Real(0)));
    }
    return off;
  }
};

/// Returns 1 for each of these that a link rules out: a force, open boundaries, Schroedinger-functional ones.
struct RuleOut {
  static constexpr LaunchShape shape = shapes::streaming;
  AnyLinks u;
  Boundary boundary;

  TREFOIL_INLINE Array<double, 3> operator()(const Site& x, int mu) const {
    const ColourMatrix<double> link = u(x, mu);
    const bool unitary = distance_from_su3(link)[0] <= far_from_su3;
    const bool fits_open = mu == 3 && boundary.is_crossed_by(x, 3) ? norm2(link) == 0 : unitary;
    const bool fits_sf = unitary || x.global_coordinate(3) == 0 || boundary.is_crossed_by(x, 3);
    return {is_in_algebra(link) ? 0.0 : 1.0, fits_open ? 0.0 : 1.0, fits_sf ? 0.0 : 1.0};
  }
};

}  // namespace

LinkSurvey survey(const Field& links) {
  Storage& storage = *links.data().half[0];
  const std::uint64_t version = links.data().version();
  if (storage.survey_version == version) return storage.survey;
  const auto off = reduce_sites<Reduction::max>("trefoil::field::survey_links", sites_of(links),
                                                SurveyLinks{{reading(links)}, links.lattice().state().boundary});
  storage.survey.unitarity = off[0];
  for (int mu = 0; mu < 4; ++mu) storage.survey.along[mu] = {off[1 + 3 * mu], off[2 + 3 * mu], off[3 + 3 * mu]};
  storage.survey.boundary = off[13];
  storage.survey.shows_fixed_slice = off[14] == 0 && off[15] == 0;
  storage.survey_version = version;
  return storage.survey;
}

const char* likely_nature(const Field& links) {
  if (!std::isfinite(survey(links).unitarity)) return "They hold a NaN or an infinity";
  const auto ruled_out = reduce_sites<Reduction::max>("trefoil::field::diagnose_links", sites_of(links),
                                                      RuleOut{{reading(links)}, links.lattice().state().boundary});
  if (ruled_out[0] == 0) return "They are traceless and anti-Hermitian, so this is a force or a momentum";
  if (ruled_out[1] == 0) {
    return "The time links of the last slice are zero, so the field has open boundaries, which must be asked for";
  }
  if (ruled_out[2] == 0) {
    return "Only the first and last time slices are at fault, so the field probably has Schroedinger-functional "
           "boundaries, in a form that is not openQCD's";
  }
  return "They may be smeared links that were not projected, or data in another order";
}

}  // namespace trefoil::detail
