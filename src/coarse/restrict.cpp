// Restriction and prolongation. A team takes one block and member, and passes the fine vector through scratch memory.
#include "coarse/site_vectors.hpp"
#include "dense/tile.hpp"
#include "field/checks.hpp"

namespace trefoil::detail {
namespace {

template <class Real, class Fine>
struct TransferArrays {
  static constexpr int capacity = 1536;  // entries of the fine vector in scratch memory
  Blocks blocks;
  MatrixArray v, coarse;
  Fine fine;
  Parity parity;
  Divisor batch, rows;
  Array<Real, 2> factor;

  [[nodiscard]] TREFOIL_INLINE int chunk() const { return capacity / (2 * v.rows); }
  [[nodiscard]] TREFOIL_INLINE Real factor_of(int column) const { return column < v.columns ? factor[0] : factor[1]; }
};

/// A thread sums four coarse entries over a slice of the fine ones.
template <class Stored, class Fine, class Real = Computed<Stored>>
struct Restrict : TransferArrays<Real, Fine> {
  static constexpr LaunchShape shape = shapes::teams;
  static constexpr int scratch_entries = TransferArrays<Real, Fine>::capacity + 4 * 128;

  TREFOIL_INLINE void operator()(Team& team) const {
    const MatrixArray& basis = this->v;
    auto* staged = team.take<Complex<Real>>(this->capacity);
    auto* sums = team.take<Array<Complex<Real>, 4>>(128);
    int block = team.index();
    const int member = this->batch.split(block);
    const BlockSites sites = this->blocks.sites(block, this->parity);
    const int groups = basis.columns / 2;
    const int slices = groups < team_size ? team_size / groups : 1;
    team.for_threads(slices * groups, [&](int thread) { sums[thread] = {}; });
    for (int first = 0; first < sites.count; first += this->chunk()) {
      const int count = at_most(this->chunk(), sites.count - first);
      team.for_threads(count, [&](int s) {
        this->fine.read(sites[first + s], member, [&](int chirality, int row, const Complex<Real>& z) {
          staged[(chirality * count + s) * basis.rows + row] = z;
        });
      });
      team.barrier();
      team.for_threads(slices * groups, [&](int thread) {
        const int chirality = thread % groups * 4 / basis.columns;
        const int column = thread % groups * 4 % basis.columns;
        Array<Complex<Real>, 4> sum = sums[thread];
        TREFOIL_UNROLL_BY(4)
        for (int k = thread / groups; k < count * basis.rows; k += slices) {
          int s = k;
          const int row = this->rows.split(s);
          const auto entries = Rows<Stored>(basis, sites[first + s], chirality).four(row, column);
          const Complex<Real> z = staged[chirality * count * basis.rows + k];
          TREFOIL_UNROLL
          for (int l = 0; l < 4; ++l) add_product(sum[l], conj(entries[l]), z);
        }
        sums[thread] = sum;
      });
      team.barrier();
    }
    team.barrier();
    team.for_threads(2 * basis.columns, [&](int column) {
      Complex<Real> sum{};
      for (int slice = 0; slice < slices; ++slice) sum = sum + sums[slice * groups + column / 4][column % 4];
      Rows<Real>(this->coarse, block, member).store(0, column, this->factor_of(column) * sum);
    });
  }
};

/// A thread makes one fine entry.
template <class Stored, class Fine, class Real = Computed<Stored>>
struct Prolong : TransferArrays<Real, Fine> {
  static constexpr LaunchShape shape = shapes::teams;
  static constexpr int scratch_entries = TransferArrays<Real, Fine>::capacity + 2 * max_colours;

  TREFOIL_INLINE void operator()(Team& team) const {
    const MatrixArray& basis = this->v;
    auto* staged = team.take<Complex<Real>>(this->capacity);
    auto* weights = team.take<std::byte>(2 * max_colours * sizeof(Complex<Real>));
    const Rows<Real> weight({nullptr, 0, 0, 2, basis.columns}, weights);
    int block = team.index();
    const int member = this->batch.split(block);
    const BlockSites sites = this->blocks.sites(block, this->parity);
    team.for_threads(2 * basis.columns, [&](int column) {
      weight.store(0, column, this->factor_of(column) * Rows<Real>(this->coarse, block, member)(0, column));
    });
    for (int first = 0; first < sites.count; first += this->chunk()) {
      const int count = at_most(this->chunk(), sites.count - first);
      team.barrier();
      team.for_threads(count * 2 * basis.rows, [&](int k) {
        int half = k;
        const int row = this->rows.split(half);
        const Rows<Stored> matrix(basis, sites[first + half / 2], half % 2);
        Complex<Real> sum{};
        TREFOIL_UNROLL_BY(6)
        for (int column = 0; column < basis.columns; column += 4) {
          const auto left = matrix.four(row, column);
          const auto right = weight.four(half % 2, column);
          TREFOIL_UNROLL
          for (int l = 0; l < 4; ++l) add_product(sum, left[l], right[l]);
        }
        staged[k] = sum;
      });
      team.barrier();
      team.for_threads(count, [&](int s) { this->fine.write(sites[first + s], member, staged + 2 * basis.rows * s); });
    }
  }
};

template <template <class, class, class> class Kernel>
void transfer(const char* label, const Basis& p, const Field& coarse, const Field& fine, const Location& location,
              const Chiral& factor) {
  with_storage(p.v, [&]<class Stored>(Stored) {
    using Real = Computed<Stored>;
    with_site_vectors<Real>(fine, location, [&]<class Fine>(const Fine& vectors) {
      const Kernel<Stored, Fine, Real> kernel{{p.blocks,
                                               matrices(p.v),
                                               matrices<Real>(coarse),
                                               vectors,
                                               fine.parity(),
                                               Divisor(batch_of(coarse)),
                                               Divisor(p.v.data().matrix.rows),
                                               {static_cast<Real>(factor[0]), static_cast<Real>(factor[1])}}};
      for_teams(label, device_of(coarse), std::int64_t{p.blocks.coarse.volume} * batch_of(coarse),
                kernel.scratch_entries * sizeof(Complex<Real>), kernel);
    });
  });
}

}  // namespace

void restrict_field(Field& coarse, const Basis& p, const Field& fine, const Chiral& factor) {
  transfer<Restrict>("trefoil::coarse::restrict", p, coarse, fine, reading(fine), factor);
}

void prolong_field(Field& fine, const Basis& p, const Field& coarse, const Chiral& factor) {
  transfer<Prolong>("trefoil::coarse::prolong", p, coarse, fine, writing(fine), factor);
}

}  // namespace trefoil::detail
