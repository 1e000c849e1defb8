/// \file
/// Your own kernels on Trefoil's fields. Like views.hpp, this header includes Kokkos: link `Trefoil::kernels`.
///
/// A kernel is a functor or a KOKKOS_LAMBDA that takes a Site, and then an accessor for each `reads` and `writes` of
/// its launch. Accessors hide the layout, the precision and the compression, and compute in double. They last for one
/// launch, which is how halos and operators stay up to date.
#pragma once

#include "trefoil/detail/field/user_kernel.hpp"

/// What kernels compute with. The matrices have `m(i, j)`, sums, products, and real and complex factors.
namespace trefoil::kernels {

using Complex = detail::Complex<double>;            ///< with `re` and `im`
using ColourMatrix = detail::ColourMatrix<double>;  ///< a link or a momentum
using Spinor = detail::Spinor<double>;              ///< rows are spin, and columns colour

using detail::dagger;
using detail::inner_product;
using detail::norm2;
using detail::trace;
using detail::transport;

/// A site of this rank's block. Its public members are `parity` (0 for even), `coordinate(mu)` in the block,
/// `global_number()` and `step(mu, by)`; the others may change.
using Site = detail::Site;
/// A site or a neighbour, such as `x + x.step(mu, by)`. Steps in different directions add.
using Point = detail::Point;

/// Reads a field.
template <class Kind>
class Reader : protected Kind {
 public:
  /// At a site or a neighbour. `part` is the direction, or the member of a batch.
  TREFOIL_INLINE auto operator()(const Point& x, int part = 0) const { return Kind::load(x, part); }

  /// \cond Internal
  explicit Reader(const detail::Location& location) : Kind{{location}} {}
  /// \endcond
};

/// Reads and writes a field, at the kernel's own site.
template <class Kind>
class Writer : public Reader<Kind> {
 public:
  using Reader<Kind>::Reader;

  /// A momentum keeps the traceless anti-Hermitian part.
  TREFOIL_INLINE void store(const Site& x, int part, const typename Kind::Value& value) const {
    Kind::store(x, part, value);
  }
};

using Links = Reader<detail::UserLinks>;      ///< gives a ColourMatrix
using Momenta = Reader<detail::UserMomenta>;  ///< gives a ColourMatrix
using Spinors = Reader<detail::UserSpinors>;  ///< gives a Spinor

using WritableLinks = Writer<detail::UserLinks>;      ///< of 18 reals only
using WritableMomenta = Writer<detail::UserMomenta>;  ///< takes a ColourMatrix
using WritableSpinors = Writer<detail::UserSpinors>;  ///< takes a Spinor

/// The kernel reads links, a momentum or a spinor field, up to `reach` sites away in each direction. The field needs
/// that halo radius wherever the lattice is split. With a reach, a field of one parity must be read on that parity
/// alone.
template <class F>
auto reads(const F& field, int reach = 0) {
  return detail::Use<Reader<detail::UserKind<F>>>{{field, reach, false}};
}

/// The kernel writes the field. No accessor of the launch may then read it with a reach.
template <class F>
auto writes(F& field) {
  static_assert(!std::is_const_v<F>);
  return detail::Use<Writer<detail::UserKind<F>>>{{field, 0, true}};
}

/// Runs `body(x, accessors...)` on each site of a parity. Collective, and asynchronous like the library's kernels.
template <class Body, class... Uses>
void for_each_site(const char* label, const Lattice& lattice, Parity parity, const Body& body, const Uses&... uses) {
  const detail::Call call(lattice);
  detail::check_uses(label, lattice, parity, {uses...});
  detail::for_sites(label, {lattice, parity}, detail::user_kernel<false>(label, body, uses...));
}

/// The sum of the doubles that `body(x, accessors...)` returns, over those sites on all ranks.
template <class Body, class... Uses>
double sum_over_sites(const char* label, const Lattice& lattice, Parity parity, const Body& body, const Uses&... uses) {
  const detail::Call call(lattice);
  detail::check_uses(label, lattice, parity, {uses...});
  return detail::reduce_sites(label, {lattice, parity}, detail::user_kernel<true>(label, body, uses...))[0];
}

}  // namespace trefoil::kernels
