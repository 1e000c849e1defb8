#include "multigrid/vectors.hpp"

#include "multigrid/dense.hpp"
#include "multigrid/teams.hpp"

#include "algebra/random.hpp"

namespace trefoil::detail {
namespace {

// Vectors are cut into items, one for a thread: a spinor, or 8 entries of a coarse vector.

template <class Stored>
struct SpinorItems {
  using Real = Computed<Stored>;
  using Value = Spinor<Real>;
  struct Handle {
    std::byte* begin;
    std::int64_t member_bytes;
  };
  int count;

  static Handle handle(const Field& x) {
    const Location location = reading(x);
    return {location.begin(static_cast<int>(x.parity()), 0), location.part_bytes};
  }
  [[nodiscard]] TREFOIL_INLINE Value load(const Handle& x, int member, int item) const {
    return Slab<Item::spinor, Stored>(x.begin + member * x.member_bytes)[item];
  }
  TREFOIL_INLINE void store(const Handle& x, int member, int item, const Value& value) const {
    Slab<Item::spinor, Stored>(x.begin + member * x.member_bytes).store(item, value);
  }
};

template <class Stored>
struct CoarseItems {
  using Real = Stored;
  using Value = Matrix<Real, 2, 4>;
  struct Handle {
    std::byte* begin;
    std::int64_t site_bytes;
  };
  int count;
  SiteList sites;
  Divisor per_site;

  static Handle handle(const Matrices& x) { return {x.array().begin, x.array().site_bytes}; }
  /// The item's entries, as the first 8 of a row.
  [[nodiscard]] TREFOIL_INLINE Rows<Real> entries(const Handle& x, int member, int item) const {
    const int piece = per_site.split(item) + member * per_site.value();
    return {MatrixArray{}, x.begin + sites[item] * x.site_bytes + piece * sizeof(Value)};
  }
  [[nodiscard]] TREFOIL_INLINE Value load(const Handle& x, int member, int item) const {
    const Rows<Real> row = entries(x, member, item);
    const Array<Array<Complex<Real>, 4>, 2> halves{row.four(0, 0), row.four(0, 4)};
    return tabulate<Real, 2, 4>([&](int i, int j) { return halves[i][j]; });
  }
  TREFOIL_INLINE void store(const Handle& x, int member, int item, const Value& value) const {
    const Rows<Real> row = entries(x, member, item);
    TREFOIL_UNROLL
    for (int k = 0; k < Value::size; ++k) row.store(0, k, value[k]);
  }
};

template <class Use>
void with_items(const Field& x, const Use& use) {
  const int count = x.lattice().state().geometry.half_volume;
  if (x.data().format.precision == Precision::fixed16) return use(SpinorItems<Fixed16>{count}, x.lattice());
  use(SpinorItems<float>{count}, x.lattice());
}

template <class Use>
void with_items(const Matrices& x, const Use& use) {
  with_real(x.precision, [&]<class Real>(Real) {
    use(CoarseItems<Real>{x.sites().count * x.columns / 8, x.sites(), Divisor(x.columns / 8)}, x.grid->lattice);
  });
}

template <class Items, class Vector>
Array<typename Items::Handle, max_span> handles(const Span<Vector>& v) {
  Array<typename Items::Handle, max_span> result{};
  for (int k = 0; k < static_cast<int>(v.size()); ++k) result[k] = Items::handle(*v[k]);
  return result;
}

TREFOIL_INLINE constexpr int pairs_of(int size) { return size * (size + 1) / 2; }

/// A team reads pieces of all vectors into scratch memory, where each thread multiplies a slice of one pair.
template <class Items>
struct TakeGram {
  using Real = typename Items::Real;
  static constexpr LaunchShape shape = shapes::teams;
  static constexpr int piece = sizeof(Real) == 8 ? 16 : 32;
  static constexpr int length = piece * Items::Value::size;
  static constexpr int max_teams = on_gpu ? 528 : 96;
  Items items;
  Array<typename Items::Handle, max_span> v;
  int size;
  int first_member;
  int teams;  // for a member
  Complex<double>* results;

  [[nodiscard]] TREFOIL_INLINE int slices() const {
    return pairs_of(size) < team_size ? team_size / pairs_of(size) : 1;
  }
  [[nodiscard]] std::size_t bytes() const {
    return pairs_of(size) * slices() * sizeof(Complex<double>) + size * (length + slices()) * sizeof(Complex<Real>);
  }

  TREFOIL_INLINE void operator()(Team& team) const {
    const int pairs = pairs_of(size);
    const int cuts = slices();
    const int stride = length + cuts;
    auto* sums = team.take<Complex<double>>(pairs * cuts);
    auto* staged = team.take<Aligned<Real>>(size * stride);
    team.for_threads(pairs * cuts, [&](int thread) { sums[thread] = {}; });
    for (int first = team.index() % teams * piece; first < items.count; first += teams * piece) {
      team.for_threads(size * piece, [&](int thread) {
        const int k = thread / piece;
        const int item = first + thread % piece;
        typename Items::Value value{};
        if (item < items.count) value = items.load(v[k], first_member + team.index() / teams, item);
        TREFOIL_UNROLL
        for (int l = 0; l < Items::Value::size; ++l) staged[k * stride + l * piece + thread % piece] = {value[l]};
      });
      team.barrier();
      team.for_threads(pairs * cuts, [&](int thread) {
        int i = thread / cuts;
        int j = 0;
        for (; i > j; ++j) i -= j + 1;
        Complex<Real> sum{};
        for (int l = thread % cuts; l < length; l += cuts) {
          add_product(sum, conj(staged[i * stride + l].load()), staged[j * stride + l].load());
        }
        sums[thread] = sums[thread] + Complex<double>{sum.re, sum.im};
      });
      team.barrier();
    }
    team.barrier();
    team.for_threads(pairs, [&](int pair) {
      Complex<double> sum{};
      for (int cut = 0; cut < cuts; ++cut) sum = sum + sums[pair * cuts + cut];
      results[team.index() * pairs + pair] = sum;
    });
  }
};

template <class Items>
struct Superpose {
  using Real = typename Items::Real;
  static constexpr LaunchShape shape = shapes::streaming;
  static constexpr int members = sizeof(Real) == 8 ? group_size / 2 : group_size;  // a functor has 4 KiB
  Items items;
  typename Items::Handle y;
  Array<typename Items::Handle, max_span> v;
  Array<Complex<Real>, members * max_span> factors;
  int size;
  int first_member;

  TREFOIL_INLINE void operator()(std::int64_t thread) const {
    const auto member = static_cast<int>(thread / items.count);
    const auto item = static_cast<int>(thread - std::int64_t{member} * items.count);
    typename Items::Value sum{};
    for (int k = 0; k < size; ++k) {
      add_scaled(sum, factors[member * max_span + k], items.load(v[k], first_member + member, item));
    }
    items.store(y, first_member + member, item, sum);
  }
};

template <class Real>
struct DrawVectors {
  static constexpr LaunchShape shape = shapes::streaming;
  MatrixArray x;
  Box box;
  int colours;
  std::uint64_t seed;

  TREFOIL_INLINE void operator()(std::int64_t thread) const {
    const auto site = static_cast<int>(thread % box.volume);
    const auto member = static_cast<int>(thread / box.volume);
    RandomStream stream(seed, Purpose::spinor, box.global_number(site), member);
    for (int k = 0; k < x.columns; ++k) {
      const Complex<double> z = k % (x.columns / 2) < colours ? stream.gaussian() : Complex<double>{};
      Rows<Real>(x, site, member).store(0, k, {static_cast<Real>(z.re), static_cast<Real>(z.im)});
    }
  }
};

template <class Real>
struct LargestEntries {
  static constexpr LaunchShape shape = shapes::teams;
  MatrixArray x;
  int sites;
  int teams;  // for a member
  double* results;

  TREFOIL_INLINE void operator()(Team& team) const {
    const int first = team.index() % teams;
    const double largest = team.largest((sites - first + teams - 1) / teams * x.columns, [&](int k) {
      const Complex<Real> z = Rows<Real>(x, first + k / x.columns * teams, team.index() / teams)(0, k % x.columns);
      return larger(larger(0, fabs(double{z.re})), fabs(double{z.im}));
    });
    if (team.rank() == 0) results[team.index()] = largest;
  }
};

}  // namespace

template <class Vector>
PerMember gram(const Span<Vector>& v) {
  const auto size = static_cast<int>(v.size());
  const int pairs = pairs_of(size);
  PerMember matrices;
  with_items(*v[0], [&]<class Items>(const Items& items, const Lattice& lattice) {
    using Kernel = TakeGram<Items>;
    Device& device = lattice.state().device;
    auto* results = reinterpret_cast<Complex<double>*>(device.mailbox(Kernel::max_teams * pairs * sizeof(Scalar)));
    for_groups(batch_of(*v[0]), [&](int first, int count) {
      const int teams = std::min((items.count + Kernel::piece - 1) / Kernel::piece, Kernel::max_teams / count);
      const Kernel kernel{items, handles<Items>(v), size, first, teams, results};
      for_teams("trefoil::multigrid::gram", device, teams * count, kernel.bytes(), kernel);
      device.fence();
      std::vector<Scalar> sums(static_cast<std::size_t>(count) * pairs);
      for (int team = 0; team < teams * count; ++team) {
        Scalar* sum = &sums[team / teams * pairs];
        for (int pair = 0; pair < pairs; ++pair) {
          sum[pair] += Scalar(results[team * pairs + pair].re, results[team * pairs + pair].im);
        }
      }
      sum_over_ranks(lattice.communicator(), {reinterpret_cast<double*>(sums.data()), 2 * sums.size()});
      for (auto next = sums.begin(); next != sums.end();) {
        std::vector<Scalar>& g = matrices.emplace_back(size * size);
        for (int j = 0; j < size; ++j) {
          for (int i = 0; i <= j; ++i, ++next) {
            g[j * size + i] = std::conj(*next);
            g[i * size + j] = *next;
          }
        }
      }
    });
  });
  return matrices;
}

template <class Vector>
void superpose(Vector& y, const Span<Vector>& v, const PerMember& factors) {
  if constexpr (std::is_same_v<Vector, Field>) writing(y);
  with_items(y, [&]<class Items>(const Items& items, const Lattice& lattice) {
    using Kernel = Superpose<Items>;
    using Real = typename Items::Real;
    for (int first = 0; first < batch_of(y); first += Kernel::members) {
      const int count = std::min(Kernel::members, batch_of(y) - first);
      Kernel kernel{items, Items::handle(y), handles<Items>(v), {}, static_cast<int>(v.size()), first};
      for (int k = 0; k < count * kernel.size; ++k) {
        const Scalar z = factors[first + k / kernel.size][k % kernel.size];
        kernel.factors[k / kernel.size * max_span + k % kernel.size] = {static_cast<Real>(z.real()),
                                                                        static_cast<Real>(z.imag())};
      }
      for_range("trefoil::multigrid::superpose", lattice, Queue::main, std::int64_t{items.count} * count, kernel);
    }
  });
}

void draw_vectors(const Matrices& x, std::uint64_t seed) {
  with_real(x.precision, [&]<class Real>(Real) {
    for_range("trefoil::multigrid::draw", x.grid->lattice, Queue::main, std::int64_t{x.grid->box.volume} * x.parts,
              DrawVectors<Real>{x.array(), x.grid->box, x.colours, seed});
  });
}

std::vector<double> largest_entries(const Field& x) {
  std::vector<double> largest(batch_of(x));
  for (int i = 0; i < batch_of(x); ++i) largest[i] = largest_entry(members_of(x, i, 1));
  return largest;
}

std::vector<double> largest_entries(const Matrices& x) {
  Device& device = x.grid->device();
  const int teams = std::min(x.grid->box.volume, 16);
  auto* results = reinterpret_cast<double*>(device.mailbox(sizeof(double) * teams * x.parts));
  with_real(x.precision, [&]<class Real>(Real) {
    for_teams("trefoil::multigrid::largest_entries", device, teams * x.parts, 0,
              LargestEntries<Real>{x.array(), x.grid->box.volume, teams, results});
  });
  device.fence();
  std::vector<double> largest(x.parts);
  for (int k = 0; k < teams * x.parts; ++k) largest[k / teams] = std::max(largest[k / teams], results[k]);
  max_over_ranks(x.grid->lattice.communicator(), largest);
  return largest;
}

template PerMember gram(const Span<Field>&);
template PerMember gram(const Span<Matrices>&);
template void superpose(Field&, const Span<Field>&, const PerMember&);
template void superpose(Matrices&, const Span<Matrices>&, const PerMember&);

}  // namespace trefoil::detail
