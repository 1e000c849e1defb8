#include "dirac/dirac_family.hpp"

#include <utility>

#include "dirac/kernels.hpp"
#include "field/checks.hpp"

namespace trefoil::detail {

bool DiracFamily::are_related(const Dirac& a, const Dirac& b) {
  return share_storage(a.source, b.source) && a.precision() == b.precision() &&
         differ_in_mass_alone(a.parameters, b.parameters) && a.parameters.even_odd == b.parameters.even_odd &&
         a.parameters.parity == b.parameters.parity;
}

std::shared_ptr<DiracFamily> DiracFamily::in_precision(Precision precision) const {
  std::vector<std::shared_ptr<Dirac>> all;
  for (const std::shared_ptr<Dirac>& m : members) {
    if (!all.emplace_back(m->precision() == precision ? m : m->in_less_precision(precision))) return nullptr;
  }
  return std::make_shared<DiracFamily>(std::move(all));
}

template <class Work>
void DiracFamily::for_each_member(const Field& batch, const Work& work) const {
  const int count = members.size() == 1 ? batch_of(batch) : 1;
  for (int i = 0; i < batch_of(batch); i += count) {
    work(*members[i], [&](const Field& all) { return members_of(all, i, count); });
  }
}

void DiracFamily::hop(Field& out, const Field& in, const HopStep& step) {
  if (members.size() == 1) return members[0]->hop(out, in, step);
  for (const Parity parity : {Parity::even, Parity::odd}) {
    if (out.parity() == opposite(parity)) continue;
    std::vector<HopMass> masses;
    const SiteTerm* last = nullptr;
    for_each_member(out, [&](Dirac& m, const auto&) {
      // Operators that differ in schur_mu alone have one T on the eliminated sites, where they then share the links.
      const SiteTerm* own = &m.site_term(parity);
      if (std::exchange(last, own) == own) {
        ++masses.back().members;
      } else {
        masses.push_back({m.term_for(step, parity), m.parameters.kappa});
      }
    });
    Field half = part_of(out, parity);
    members[0]->fused_hop(half, in, step, masses);
  }
}

void DiracFamily::apply_site_term(Field& out, const Field& in, Adjoint adjoint) {
  for_each_member(out, [&](Dirac& m, const auto& own) {
    Field result = own(out);
    m.apply_site_term(result, own(in), adjoint);
  });
}

void DiracFamily::apply_site_inverse(Field& out, const Field& in, Adjoint adjoint) {
  for_each_member(out, [&](Dirac& m, const auto& own) {
    Field result = own(out);
    m.apply_site_inverse(result, own(in), adjoint);
  });
}

void DiracFamily::require_invertible(Parity sites) {
  for (const std::shared_ptr<Dirac>& m : members) m->require_invertible(sites);
}

}  // namespace trefoil::detail
