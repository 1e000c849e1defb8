// The site term of a doublet, and its inverse; doublet_site_term.cpp has the formulas.
#include "dirac/kernels.hpp"
#include "dirac/site_blocks.hpp"
#include "field/launch.hpp"

namespace trefoil::detail {
namespace {

/// A thread takes both flavours, which share the eliminations.
template <class Stored, class Real = Computed<Stored>>
struct ApplyDoubletTerm {
  static constexpr LaunchShape shape = shapes::site_term<Real>;
  SiteBlocks<Stored> a;
  Real twist, mixing;  ///< of N, or of -N for the inverse
  Complex<Real> root;
  int solves;
  Spinors<Stored> in, addend, out;

  [[nodiscard]] TREFOIL_INLINE auto on_chirality(const WideSite<Real>& x, int member, int chirality) const {
    const ChiralHalves<Wide<Real>, 2> given{chiral_half(in(x, 2 * member), chirality),
                                            chiral_half(in(x, 2 * member + 1), chirality)};
    const Complex<Wide<Real>> turn{0, chirality == 0 ? twist : -twist};
    auto h = a.apply(x, chirality, given);
    h[0] = h[0] + turn * given[0] - mixing * given[1];
    h[1] = h[1] - turn * given[1] - mixing * given[0];
    TREFOIL_NO_UNROLL
    for (int i = 0; i < solves; ++i)
      h = a.shifted(i == 0 ? root.re : -root.re, i == 0 ? root.im : -root.im).solve(x, chirality, h);
    return h;
  }

  TREFOIL_INLINE void operator()(const WideSite<Real>& x, int member) const {
    const auto upper = on_chirality(x, member, 0);
    const auto lower = on_chirality(x, member, 1);
    TREFOIL_UNROLL
    for (int flavour = 0; flavour < 2; ++flavour) {
      auto psi = stack(upper[flavour], lower[flavour]);
      if (addend.location.begin(x.parity, 0) != nullptr) psi = psi + addend(x, 2 * member + flavour);
      out.store(x, 2 * member + flavour, psi);
    }
  }
};

}  // namespace

void launch_doublet_term(Field& out, const Field& in, const SiteTermData& term, bool invert, const Field* addend) {
  SiteTermData hermitian = term;
  hermitian.twist = 0;
  const double sign = invert ? -1 : 1;
  const std::complex<double> root = doublet_root(term.twist, *term.mixing);
  Sites sites = sites_of(out);
  sites.parts /= 2;
  with_storage(out, [&]<class Stored>(Stored) {
    using Real = Computed<Stored>;
    for_sites("trefoil::dirac::doublet_term", sites,
              ApplyDoubletTerm<Stored>{SiteBlocks<Stored>(hermitian),
                                       static_cast<Real>(sign * (term.adjoint ? -term.twist : term.twist)),
                                       static_cast<Real>(sign * *term.mixing),
                                       {static_cast<Real>(root.real()), static_cast<Real>(root.imag())},
                                       invert ? 2 : 0,
                                       {reading(in)},
                                       {addend != nullptr ? reading(*addend) : Location{}},
                                       {writing(out)}});
  });
}

}  // namespace trefoil::detail
