#include "trefoil/gauge/diagnosis.hpp"

#include <algorithm>

#include "field/link_survey.hpp"
#include "gauge/folded_boundary.hpp"

namespace trefoil {

template <FieldReal Real>
LinkDiagnosis diagnose_links(const GaugeField<Real>& u) {
  using Determinants = detail::LinkSurvey::Determinants;
  const detail::LinkSurvey found = detail::survey(u);
  if (!(found.unitarity <= detail::far_from_su3)) return {LinkDefect::not_unitary, detail::likely_nature(u)};
  if (std::ranges::any_of(found.along, &Determinants::show_phase)) return {LinkDefect::boundary_phase};
  if (std::ranges::any_of(found.along, &Determinants::show_sign)) return {LinkDefect::boundary_sign};
  return {};
}

template <FieldReal Real>
void check_links(const GaugeField<Real>& u, const Theta& theta) {
  detail::require_gauge_field(u, theta);
}

template LinkDiagnosis diagnose_links(const GaugeField<double>&);
template LinkDiagnosis diagnose_links(const GaugeField<float>&);
template void check_links(const GaugeField<double>&, const Theta&);
template void check_links(const GaugeField<float>&, const Theta&);

}  // namespace trefoil
