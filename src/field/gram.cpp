#include "exec/teams.hpp"
#include "field/vector_access.hpp"
#include "field/vectors.hpp"

namespace trefoil::detail {
namespace {

TREFOIL_INLINE constexpr int pairs_of(int size) { return size * (size + 1) / 2; }

/// A team reads some pieces of all vectors into scratch memory, where each thread multiplies a slice of one pair.
template <class V>
struct TakeGram {
  using Real = typename V::Real;
  using Lanes = typename V::Lanes;
  static constexpr LaunchShape shape = shapes::teams;
  static constexpr int staged_pieces = 128 / sizeof(Lanes);
  static constexpr int length = staged_pieces * V::Value::size;
  static constexpr int max_teams = on_gpu ? 528 : 96;
  Pieces<typename V::Piece> pieces;
  Array<V, max_span> v;
  int size;
  int first_member;
  int teams;  // for a member
  Complex<double>* results;

  [[nodiscard]] TREFOIL_INLINE int slices() const {
    return pairs_of(size) < team_size ? team_size / pairs_of(size) : 1;
  }
  [[nodiscard]] std::size_t bytes() const {
    return pairs_of(size) * slices() * sizeof(Complex<double>) + size * (length + slices()) * sizeof(Complex<Lanes>);
  }

  TREFOIL_FLAT void operator()(Team& team) const {
    const int pairs = pairs_of(size);
    const int cuts = slices();
    const int stride = length + cuts;
    auto* sums = team.take<Complex<double>>(pairs * cuts);
    auto* staged = team.take<Aligned<Lanes>>(size * stride);
    team.for_threads(pairs * cuts, [&](int thread) { sums[thread] = {}; });
    for (int first = team.index() % teams * staged_pieces; first < pieces.count(); first += teams * staged_pieces) {
      team.for_threads(size * staged_pieces, [&](int thread) {
        const int k = thread / staged_pieces;
        const int n = first + thread % staged_pieces;
        typename V::Value value{};
        if (n < pieces.count())
          value = pieces[n].template counts<Real>() * v[k](pieces[n], first_member + team.index() / teams);
        TREFOIL_UNROLL
        for (int l = 0; l < V::Value::size; ++l)
          staged[k * stride + l * staged_pieces + thread % staged_pieces] = {value[l]};
      });
      team.barrier();
      team.for_threads(pairs * cuts, [&](int thread) {
        int i = thread / cuts;
        int j = 0;
        for (; i > j; ++j) i -= j + 1;
        Complex<Lanes> sum{};
        for (int l = thread % cuts; l < length; l += cuts) {
          add_product(sum, conj(staged[i * stride + l].load()), staged[j * stride + l].load());
        }
        sums[thread] = sums[thread] + Complex<double>{sum_of_lanes(sum.re), sum_of_lanes(sum.im)};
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

}  // namespace

PerMember gram(const Span& v) {
  const auto size = static_cast<int>(v.size());
  const int pairs = pairs_of(size);
  PerMember grams;
  with_vectors(*v[0], [&]<class V>(const V&) {
    using Kernel = TakeGram<V>;
    const Pieces<typename V::Piece> pieces(*v[0]);
    Array<V, max_span> accessors{};
    for (int k = 0; k < size; ++k) accessors[k] = reading(*v[k]);
    Device& device = device_of(*v[0]);
    auto* results = device.mailbox<Complex<double>>(Kernel::max_teams * pairs);
    for_groups(parts_of(*v[0]), [&](int first, int count) {
      const int teams =
          std::min((pieces.count() + Kernel::staged_pieces - 1) / Kernel::staged_pieces, Kernel::max_teams / count);
      const Kernel kernel{pieces, accessors, size, first, teams, results};
      for_teams("trefoil::field::gram", device, teams * count, kernel.bytes(), kernel);
      device.fence();
      std::vector<Scalar> sums(static_cast<std::size_t>(count) * pairs);
      for (int team = 0; team < teams * count; ++team) {
        Scalar* sum = &sums[team / teams * pairs];
        for (int pair = 0; pair < pairs; ++pair) {
          sum[pair] += Scalar(results[team * pairs + pair].re, results[team * pairs + pair].im);
        }
      }
      sum_over_ranks(device.communicator(), {reinterpret_cast<double*>(sums.data()), 2 * sums.size()});
      for (auto next = sums.begin(); next != sums.end();) {
        std::vector<Scalar>& g = grams.emplace_back(size * size);
        for (int j = 0; j < size; ++j) {
          for (int i = 0; i <= j; ++i, ++next) {
            g[j * size + i] = std::conj(*next);
            g[i * size + j] = *next;
          }
        }
      }
    });
  });
  return sum_flavours(std::move(grams), *v[0]);
}

}  // namespace trefoil::detail
