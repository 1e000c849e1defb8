// The site term of a doublet, and its inverse; doublet_site_term.cpp has the formulas.
#include "dirac/kernels.hpp"
#include "dirac/site_blocks.hpp"
#include "field/launch.hpp"

namespace trefoil::detail {
namespace {

template <class Stored, class Real = Computed<Stored>>
struct ApplyDoubletTerm {
  static constexpr LaunchShape shape = shapes::hop<Stored>;
  SiteBlocks<Stored> a;
  Real twist, mixing;  ///< of N, or of -N for the inverse
  Complex<Real> root;
  int solves;
  Spinors<Stored> in, addend, out;

  TREFOIL_INLINE void operator()(const WideSite<Real>& x, int part) const {
    auto psi = a.shifted(0, part % 2 == 0 ? twist : -twist).apply(x, in(x, part)) - mixing * in(x, part ^ 1);
    TREFOIL_NO_UNROLL
    for (int i = 0; i < solves; ++i)
      psi = a.shifted(i == 0 ? root.re : -root.re, i == 0 ? root.im : -root.im).solve(x, psi);
    if (addend.location.begin(x.parity, 0) != nullptr) psi = psi + addend(x, part);
    out.store(x, part, psi);
  }
};

}  // namespace

void launch_doublet_term(Field& out, const Field& in, const SiteTermData& term, bool invert, const Field* addend) {
  SiteTermData hermitian = term;
  hermitian.twist = 0;
  const double sign = invert ? -1 : 1;
  const std::complex<double> root = doublet_root(term.twist, *term.mixing);
  with_storage(out, [&]<class Stored>(Stored) {
    using Real = Computed<Stored>;
    for_sites("trefoil::dirac::doublet_term", sites_of(out),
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
