/// \file
/// Fields as Kokkos Views, in double or single. Like kernels.hpp, this header includes Kokkos: link `Trefoil::kernels`.
///
/// Trefoil's work on a lattice is ordered on `execution_space(lattice)`. Kernels that you launch on that instance need
/// no fence before or after it.
#pragma once

#include <array>
#include <string>
#include <utility>

#include "trefoil/core/error.hpp"
#include "trefoil/detail/exec/backend.hpp"
#include "trefoil/detail/field/user_views.hpp"
#include "trefoil/field/coarse_field.hpp"
#include "trefoil/interop/arrays.hpp"

namespace trefoil {

/// The instance of `LatticeOptions::execution_space`. Not collective.
inline Kokkos::DefaultExecutionSpace execution_space(const Lattice& lattice) {
  return detail::device_of(lattice).instances()[detail::Queue::main];
}

/// One parity of a field, as (part, tile, chunk, lane, real). A part is a direction, a plane, a chirality or a member
/// of a batch. Site n of the parity is lane n % lanes of tile n / lanes. Its reals are cut into chunks: of up to 16
/// bytes on a GPU, and of one real on a CPU. The sites of the block come first, with n = (x + X (y + Y (z + Z t))) / 2,
/// and then padding and any halo.
///
/// A coarse field has one View for both parities, as (site, member, 0, entry, real or imaginary part). Each
/// chirality's entries are followed by zeros up to a multiple of 8, and those must stay zero.
template <class Real>
using FieldView = Kokkos::View<Real*****, Kokkos::LayoutRight, Kokkos::DefaultExecutionSpace::memory_space>;

/// The Views of a field. `Real` is const for reading.
template <class Real>
struct FieldViews {
  FieldView<Real> even;  ///< empty if the field lacks those sites
  FieldView<Real> odd;   ///< likewise

  /// Real k of a part, at site n of the parity 0 or 1, for a field that is not coarse.
  ///
  /// A spinor's reals are [spin][colour][re, im], and a link's [row][column][re, im], with two rows for 12 reals. A
  /// momentum's are the entries (0, 1), (0, 2) and (1, 2), and then the imaginary parts of (0, 0) and (1, 1). A tensor
  /// has that of (2, 2) as well.
  KOKKOS_INLINE_FUNCTION Real& operator()(int parity, int n, int part, int k) const {
    const FieldView<Real>& view = parity == 0 ? even : odd;
    const int width = view.extent_int(4);
    constexpr int lanes = detail::tile_sites(sizeof(Real));
    return view(static_cast<std::size_t>(part), n / lanes, k / width, n % lanes, k % width);
  }
};

/// \cond Internal
namespace detail {

template <template <class> class Kind, FieldReal Real>
Real real_of(const Kind<Real>&);
template <class F>
using RealOf = decltype(real_of(std::declval<F>()));

template <class Real>
void require_view(const FieldData& field) {
  if (!can_span<Real>(field.view_shape())) throw Error("this version of Kokkos has no View of 2^32 reals or more");
}

template <class Real>
FieldView<Real> typed_view(const Field& field, int parity) {
  const AnyView* any = view_holding(field, parity);
  if (any == nullptr) return {};
  require_view<Real>(field.data());
  const FieldView<Real>& whole = dynamic_cast<const TypedView<Real>&>(*any).view;
  const FieldData& f = field.data();
  if (f.grid) return whole;
  return Kokkos::subview(whole, std::pair(f.first_part, f.first_part + f.parts), Kokkos::ALL, Kokkos::ALL, Kokkos::ALL,
                         Kokkos::ALL);
}

template <class Real>
ViewPtr any_view(const FieldView<Real>& view) {
  const ViewShape shape{sizeof(Real) == 8 ? Word::f64 : Word::f32,
                        {view.extent(0), view.extent(1), view.extent(2), view.extent(3), view.extent(4)}};
  return std::make_shared<TypedView<Real>>(view, shape);
}

}  // namespace detail
/// \endcond

/// For reading. They share the field's memory, and their halo may be stale. Links that follow others, such as smeared
/// ones, are brought up to date by this call, so take their Views anew after a change. Collective.
template <class F>
FieldViews<const detail::RealOf<F>> views_of(const F& field) {
  return {detail::typed_view<detail::RealOf<F>>(field, 0), detail::typed_view<detail::RealOf<F>>(field, 1)};
}

/// While it lives, you may write the field's Views. The field counts as changed at each call of the library in that
/// time, and once more at its end, so halos and operators follow. All ranks make one and end it together.
template <FieldReal Real>
class WriteAccess {
 public:
  /// It shares the field's storage.
  template <class F>
  explicit WriteAccess(F& field)
      : field_(field.data()), views_{detail::typed_view<Real>(field, 0), detail::typed_view<Real>(field, 1)} {
    static_assert(!std::is_const_v<F> && std::is_same_v<detail::RealOf<F>, Real>, "it needs a field of Real to write");
    detail::count_silent_writers(field_, 1);
  }
  WriteAccess(const WriteAccess&) = delete;
  WriteAccess& operator=(const WriteAccess&) = delete;
  ~WriteAccess() { detail::count_silent_writers(field_, -1); }

  /// Launch no kernel that writes them after the end of this object.
  [[nodiscard]] const FieldViews<Real>& views() const& { return views_; }
  void views() && = delete;

 private:
  detail::FieldData field_;
  FieldViews<Real> views_;
};

/// Without a template argument, the precision is that of the field.
template <class F>
WriteAccess(F&) -> WriteAccess<detail::RealOf<F>>;

/// How Trefoil learns that you have written Views of your own.
enum class Writes {
  unannounced,  ///< It assumes so at each call, and makes halos and clover terms anew once in each.
  announced,    ///< You say so, by `announce_write` or with a WriteAccess.
};

/// Says that the field's Views have been written, or will be before the next call of the library. Collective.
inline void announce_write(Field& field) { detail::count_silent_writers(field.data(), 0); }

/// Views of zeros with the extents that `field_over<F>` needs for the same arguments. Collective.
template <class F, class AnyLattice>
FieldViews<detail::RealOf<F>> allocate_views(const std::string& label, const AnyLattice& lattice,
                                             const typename F::Options& options = {}) {
  const detail::FieldData field = F::describe(lattice, options);
  detail::require_view<detail::RealOf<F>>(field);
  const auto allocate = [&, n = field.view_shape().extents](int parity) -> FieldView<detail::RealOf<F>> {
    if (!detail::holds(field.parity, parity)) return {};
    return FieldView<detail::RealOf<F>>(Kokkos::view_alloc(execution_space(field.lattice), label), n[0], n[1], n[2],
                                        n[3], n[4]);
  };
  const auto even = allocate(0);
  return {even, field.grid ? even : allocate(1)};
}

/// A field, such as a `GaugeField<double>`, whose storage is your Views. Nothing is copied or set. Trefoil writes their
/// halo even when it only reads the field. Links of fewer than 18 reals must be in SU(3). A View that does not own its
/// memory must stay valid for as long as the field or an operator on it lives. Collective.
template <class F, class AnyLattice>
F field_over(const AnyLattice& lattice, const FieldViews<detail::RealOf<F>>& views,
             const typename F::Options& options = {}, Writes writes = Writes::unannounced) {
  return F(detail::over_views(F::describe(lattice, options),
                              {detail::any_view(views.even), detail::any_view(views.odd)},
                              writes == Writes::unannounced));
}

/// \cond Internal
namespace detail {

template <class T, std::size_t rank>
struct Pointers : Pointers<T*, rank - 1> {};
template <class T>
struct Pointers<T, 0> {
  using Type = T;
};

template <class T>
struct Component {
  using Type = T;
};
template <template <class> class Number, class T>
struct Component<Number<T>> {
  using Type = T;
};

/// A user's View as one array in the order of its indices, in the same memory space.
template <class Given, class Indices = std::make_index_sequence<static_cast<std::size_t>(Given::rank)>>
class PackedView;

template <class Given, std::size_t... index>
class PackedView<Given, std::index_sequence<index...>> {
  using Space = typename Given::memory_space;
  using Value = typename Given::non_const_value_type;
  using Real = typename Component<Value>::Type;
  using Packed = Kokkos::View<typename Pointers<Value, sizeof...(index)>::Type, Kokkos::LayoutRight, Space>;
  static constexpr bool on_device = Kokkos::SpaceAccessibility<ExecutionSpace, Space>::accessible;

 public:
  static constexpr Residence residence = on_device ? Residence::device : Residence::host;

  PackedView(const Lattice& lattice, const Given& given) : lattice_(lattice), given_(given) {
    require_sites_first(lattice, std::array{given.extent(index)...});
    if (!on_device) lattice.fence();
    if (std::is_same_v<typename Given::array_layout, Kokkos::LayoutRight> && given.span_is_contiguous()) return;
    packed_ = Packed(Kokkos::view_alloc(Kokkos::WithoutInitializing, "trefoil::packed View"), given.extent(index)...);
  }

  [[nodiscard]] Real* data() const {
    return reinterpret_cast<Real*>(packed_.data() != nullptr ? packed_.data() : const_cast<Value*>(given_.data()));
  }
  [[nodiscard]] std::size_t reals() const { return given_.size() * (std::is_same_v<Value, Real> ? 1 : 2); }

  void pack() const { copy(packed_, given_); }
  void unpack() const { copy(given_, packed_); }

 private:
  template <class To, class From>
  void copy(const To& to, const From& from) const {
    if (packed_.data() == nullptr) return;
    if constexpr (on_device) {
      Kokkos::deep_copy(execution_space(lattice_), to, from);
      lattice_.fence();
    } else {
      Kokkos::deep_copy(to, from);
    }
  }

  const Lattice& lattice_;
  const Given& given_;
  Packed packed_;
};

}  // namespace detail
/// \endcond

///@{
/// `import_array` and `export_array` for a View of real or complex numbers, of any rank, layout and memory space. Its
/// indices, from the first to the last, are those of the array from the slowest to the fastest, such as
/// (t, z, y, x, mu, row, column) or (site, spin, colour). Without a layout, the order is that of `Field::upload`.
/// Both return when they are done.
template <class View>
void import_view(Field& field, const View& view, const ArrayLayout& layout) {
  const detail::PackedView<View> array(field.lattice(), view);
  array.pack();
  import_array(field, array.data(), array.reals(), layout, array.residence);
}

template <class View>
void export_view(const View& view, const Field& field, const ArrayLayout& layout) {
  static_assert(!std::is_const_v<typename View::value_type>, "export_view writes its View");
  const detail::PackedView<View> array(field.lattice(), view);
  export_array(array.data(), array.reals(), field, layout, array.residence);
  array.unpack();
}

template <class View>
void import_view(Field& field, const View& view) {
  import_view(field, view, {SiteNumbering(field.lattice())});
}

template <class View>
void export_view(const View& view, const Field& field) {
  export_view(view, field, {SiteNumbering(field.lattice())});
}
///@}

}  // namespace trefoil
