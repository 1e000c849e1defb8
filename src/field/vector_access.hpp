// How a vector kernel sees spinors and coarse vectors alike.
//
// A vector is cut into pieces, one for a thread: a spinor or a pack of them, or 8 entries of a coarse vector. A kernel
// is a template on the accessor V of its vectors, and takes a `V::Piece` and a part: a member of the batch, or a
// flavour of one.
#pragma once

#include "field/launch.hpp"
#include "field/matrices.hpp"

namespace trefoil::detail {

/// Spinors in packs, unless they are stored in 16 bits.
template <class Stored>
using SpinorLanes = std::conditional_t<std::is_same_v<Stored, Fixed16>, float, Wide<Computed<Stored>>>;

/// `Base` is an accessor of spinors, and `Number` what the kernel computes with: its real, or a pack of them.
template <class Base, class Number>
struct FineVectors : Base {
  using Lanes = Number;
  using Value = Spinor<Lanes>;
  using Piece = PointOf<Like<int, Lanes>>;
  using Widened = FineVectors<Spinors<typename Base::Real>, Lanes>;  ///< stored as these are computed
  using Single = FineVectors<Base, typename Base::Real>;             ///< without packs

  FineVectors() = default;
  FineVectors(const Location& field) : Base{field} {}  // NOLINT(google-explicit-constructor)

  [[nodiscard]] TREFOIL_INLINE bool is_first(const Piece& x) const {
    return lane_of(x.index(), 0) == 0 && (x.parity == 0 || this->location.even == nullptr);
  }
};

template <class Stored>
using SpinorVectors = FineVectors<Spinors<Stored>, SpinorLanes<Stored>>;
using AnySpinorVectors = FineVectors<AnySpinors, Wide<double>>;

struct CoarsePiece {
  int site;
  int number;  ///< within the site
  bool first;  ///< of the launch

  template <class Real>
  [[nodiscard]] TREFOIL_INLINE Real counts() const {
    return 1;
  }
};

/// What a reduction's kernel returns for a piece.
template <class Real, class Piece, class... Lanes>
TREFOIL_INLINE Array<double, sizeof...(Lanes)> totals(const Piece& x, const Lanes&... terms) {
  return {sum_of_lanes(x.template counts<Real>() * terms)...};
}

template <class StoredAs, class ComputedAs = StoredAs>
struct CoarseVectors {
  using Stored = StoredAs;
  using Real = ComputedAs;
  using Lanes = Real;
  using Value = Matrix<Real, 2, 4>;
  using Piece = CoarsePiece;
  using Widened = CoarseVectors;
  using Single = CoarseVectors;
  Location location;

  CoarseVectors() = default;
  CoarseVectors(const Location& field) : location(field) {  // NOLINT(google-explicit-constructor)
    if (!field.is_null()) check_type(field.format, {Item::coarse_vector, precision_of<Stored>});
  }
  TREFOIL_INLINE CoarseVectors(const Location& field, FormatKnown) : location(field) {}

  [[nodiscard]] TREFOIL_INLINE bool is_first(const Piece& x) const { return x.first; }

  TREFOIL_INLINE Value operator()(const Piece& x, int member = 0) const {
    const Rows<Stored> row = entries(x, member);
    const Array<Array<Complex<Stored>, 4>, 2> halves{row.four(0, 0), row.four(0, 4)};
    return tabulate<Real, 2, 4>([&](int i, int j) { return Complex<Real>{halves[i][j].re, halves[i][j].im}; });
  }
  TREFOIL_INLINE void store(const Piece& x, int member, const Value& value) const {
    const Rows<Stored> row = entries(x, member);
    TREFOIL_UNROLL
    for (int k = 0; k < Value::size; ++k)
      row.store(0, k, {static_cast<Stored>(value[k].re), static_cast<Stored>(value[k].im)});
  }

 private:
  /// The piece, as the first 8 entries of a row.
  [[nodiscard]] TREFOIL_INLINE Rows<Stored> entries(const Piece& x, int member) const {
    std::byte* begin = location.even != nullptr ? location.even : location.odd;
    return {MatrixArray{}, begin + (std::int64_t{x.site} * location.stored_parts + member) * location.part_bytes +
                               x.number * 8 * sizeof(Complex<Stored>)};
  }
};

/// In either precision, as AnySpinors is.
struct AnyCoarseVectors {
  using Real = double;
  using Value = Matrix<double, 2, 4>;
  using Piece = CoarsePiece;
  Location location;

  TREFOIL_INLINE Value operator()(const Piece& x, int member) const {
    if (location.format.precision == Precision::f64) return CoarseVectors<double>(location, {})(x, member);
    return CoarseVectors<float, double>(location, {})(x, member);
  }
  TREFOIL_INLINE void store(const Piece& x, int member, const Value& value) const {
    if (location.format.precision == Precision::f64) return CoarseVectors<double>(location, {}).store(x, member, value);
    CoarseVectors<float, double>(location, {}).store(x, member, value);
  }
};

/// The pieces of one vector, by number.
template <class Piece>
class Pieces;

template <class Int>
class Pieces<PointOf<Int>> {
 public:
  explicit Pieces(const Field& x)
      : sites_(x.lattice().state().geometry.half_volume),
        half_((sites_ + lanes_in<Int> - 1) / lanes_in<Int>),
        count_(x.parity() == Parity::both ? 2 * half_ : half_),
        first_parity_(x.parity() == Parity::odd ? 1 : 0) {}

  [[nodiscard]] TREFOIL_INLINE int count() const { return count_; }
  TREFOIL_INLINE PointOf<Int> operator[](int n) const {
    Int index = (n < half_ ? n : n - half_) * lanes_in<Int> + by_lane<int, Int>([](int lane) { return lane; });
    if constexpr (lanes_in < Int >> 8) index = select(index < sites_, index, Int(sites_ - 1));
    return {2 * index, 0, 0, n < half_ ? first_parity_ : 1};
  }

 private:
  int sites_;  // of a parity
  int half_;   // pieces of a parity
  int count_;
  int first_parity_;
};

template <>
class Pieces<CoarsePiece> {
 public:
  explicit Pieces(const Field& x) : sites_(site_list(x)), per_site_(x.data().matrix.columns / 8) {}

  [[nodiscard]] TREFOIL_INLINE int count() const { return sites_.count * per_site_.value(); }
  TREFOIL_INLINE CoarsePiece operator[](int n) const {
    const bool first = n == 0;
    const int number = per_site_.split(n);
    return {sites_[n], number, first};
  }

 private:
  SiteList sites_;
  Divisor per_site_;
};

/// Deals out pieces to threads, member by member. Single spinors go in a Sweep instead.
template <class Piece>
struct PieceOrder {
  using Place = Piece;
  Pieces<Piece> pieces;
  int members;

  [[nodiscard]] std::int64_t threads() const { return std::int64_t{pieces.count()} * members; }
  template <class Body>
  TREFOIL_FLAT void visit(std::int64_t thread, const Body& body) const {
    const auto member = static_cast<int>(thread / pieces.count());
    body(pieces[static_cast<int>(thread - std::int64_t{member} * pieces.count())], member);
  }
};

/// The order in which a reduction visits the pieces of x, for all its members or for one.
template <class V>
auto pieces_in_order(const Field& x, int members) {
  if constexpr (std::is_same_v<typename V::Piece, Point>) {
    return in_order({x.lattice(), x.parity(), members});
  } else {
    return PieceOrder<typename V::Piece>{Pieces<typename V::Piece>(x), members};
  }
}

template <class Order, class Kernel>
struct ForPieces {
  static constexpr LaunchShape shape = Kernel::shape;
  Order order;
  Kernel kernel;

  TREFOIL_INLINE void operator()(std::int64_t thread) const { order.visit(thread, kernel); }
};

/// Runs the kernel on each piece and member of x.
template <class V, class Kernel>
void for_pieces(const char* label, const Field& x, const Kernel& kernel) {
  if constexpr (std::is_same_v<typename V::Piece, Point>) {
    for_sites(label, sites_of(x), kernel);
  } else {
    const auto order = pieces_in_order<V>(x, parts_of(x));
    for_range(label, device_of(x), Queue::main, order.threads(),
              ForPieces<PieceOrder<typename V::Piece>, Kernel>{order, kernel});
  }
}

/// Sums what the kernel returns, over the pieces and members of x on all ranks.
template <class V, class Kernel>
auto sum_pieces(const char* label, const Field& x, const Kernel& kernel) {
  return reduce_each(label, device_of(x), pieces_in_order<V>(x, parts_of(x)), 1, [&](int) { return kernel; })[0];
}

/// The same on this rank alone, into device or pinned memory and without waiting.
template <class V, class Kernel, class Sums>
void begin_sum(const char* label, const Field& x, const Kernel& kernel, Sums* result) {
  begin_reduction(label, device_of(x), pieces_in_order<V>(x, parts_of(x)), kernel, result);
}

/// For each member i of x, reduces what `kernel_for(i)` returns over its pieces on all ranks.
template <class V, Reduction reduction = Reduction::sum, class KernelFor>
auto reduce_members(const char* label, const Field& x, const KernelFor& kernel_for) {
  return reduce_each<reduction>(label, device_of(x), pieces_in_order<V>(x, flavours_of(x)), batch_of(x), kernel_for);
}

/// Calls `use` with an empty accessor of the type that x needs.
template <class Use>
auto with_vectors(const Field& x, const Use& use) {
  if (!x.data().format.is_site_major())
    return with_storage(x, [&]<class Stored>(Stored) { return use(SpinorVectors<Stored>{}); });
  return with_real(stored_precision(x), [&]<class Real>(Real) { return use(CoarseVectors<Real>{}); });
}

}  // namespace trefoil::detail
