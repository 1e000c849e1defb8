// The library's own action terms.
#include "options.hpp"

namespace trefoil::python {
namespace {

void bind_gauge_terms(nb::module_& module) {
  module.attr("symanzik_c1") = symanzik_c1;
  module.attr("iwasaki_c1") = iwasaki_c1;
  bind_options<GaugeCouplings>(module, "Of a gauge action, beside its beta.");
  def_with_options(
      module, "gauge_term",
      +[](GaugeCouplings couplings, const Links& u, double beta) {
        couplings.beta = beta;
        return gauge_term(u, couplings);
      },
      "beta sum c (1 - Re tr loop / 3), with c = 1 - 8 c1 for plaquettes and c1 for 2x1 rectangles.", "u"_a, "beta"_a);
  bind_options<LoopWeights>(module, "An anisotropic gauge action, by the weight of each kind of loop.");
  def_with_options(
      module, "anisotropic_gauge_term", +[](LoopWeights w, const Links& u) { return anisotropic_gauge_term(u, w); },
      "The sum of weight times 1 - Re tr loop / 3.", "u"_a);
}

void bind_two_flavour_terms(nb::module_& module) {
  nb::enum_<Regularisation::Kind>(module, "RegularisationKind", "With X = M^dagger M and s = (2 kappa mu)^2.")
      .value("first", Regularisation::Kind::first, "det(X + s)")
      .value("second", Regularisation::Kind::second, "det[(X + s)^2 / (X + 2 s)]");
  bind_options<Regularisation>(module, "A twisted-mass regularisation. Averages must be reweighted.");
  def_with_options(
      module, "two_flavour_term",
      +[](const FermionOptions& o, const SmearedLinks& links, const DiracParameters& quarks) {
        return two_flavour_term(links, quarks, o);
      },
      "det M^dagger M. `links` may be a `GaugeField`, as for all terms.", "links"_a, "quarks"_a);
  def_with_options(
      module, "ratio_term",
      +[](const FermionOptions& o, const SmearedLinks& links, const DiracParameters& light,
          const DiracParameters& heavy) { return ratio_term(links, light, heavy, o); },
      "The ratio of two such determinants, without the log-determinant of a Schur form.", "links"_a, "light"_a,
      "heavy"_a);
  def_with_options(
      module, "split_two_flavour_terms",
      +[](const FermionOptions& o, const SmearedLinks& links, const DiracParameters& quarks,
          const std::vector<DiracParameters>& heavier) { return split_two_flavour_terms(links, quarks, heavier, o); },
      "The weight of `two_flavour_term`, split at heavier operators. The lightest term comes first.", "links"_a,
      "quarks"_a, "heavier"_a);
  module.def("two_flavour_pieces", two_flavour_pieces, "links"_a, "quarks"_a, "heavier"_a, "options"_a,
             "regularisation"_a = nb::none(), "The same, with options for each piece.");
}

std::vector<TermPtr> watched_pieces(RationalSplit split, const SmearedLinks& links, const DiracParameters& quarks) {
  if (split.pieces.empty()) split.pieces.resize(split.schur_mu.size() + 1);
  for (RationalPiece& piece : split.pieces) make_safe(piece);
  return one_flavour_pieces(links, quarks, split);
}

void bind_one_flavour_terms(nb::module_& module) {
  bind_options<SpectralRange>(module, "The least and the largest eigenvalue of M^dagger M, or bounds on them.");
  module.def("estimate_spectrum", estimate_spectrum, "m"_a, "max_iterations"_a = SolverOptions{}.max_iterations,
             "The ends of the spectrum of M^dagger M, to a few per cent from inside.");
  def_with_options(
      module, "one_flavour_term",
      +[](const FermionOptions& o, const SmearedLinks& links, const DiracParameters& quarks,
          const std::optional<SpectralRange>& range) { return one_flavour_term(links, quarks, o, range); },
      "The root of det M^dagger M. Without a range, each trajectory measures one.", "links"_a, "quarks"_a,
      "range"_a = nb::none());
  bind_options<RationalPiece>(module, "One factor of the determinant of one flavour.");
  bind_options<RationalSplit>(module, "How that determinant is split into factors.");
  def_with_options(module, "one_flavour_pieces", watched_pieces,
                   "The weight of `one_flavour_term`, as a term for each factor. The lightest comes first.", "links"_a,
                   "quarks"_a);
}

}  // namespace

void bind_terms(nb::module_& module) {
  bind_gauge_terms(module);
  bind_options<FermionOptions>(module, "How a fermion term solves.");
  bind_two_flavour_terms(module);
  bind_one_flavour_terms(module);
}

}  // namespace trefoil::python
