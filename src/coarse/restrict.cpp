// Restriction and prolongation. A team takes one block and member, and passes the fine vector through scratch memory.
#include "coarse/site_vectors.hpp"
#include "dense/row_products.hpp"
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

/// A thread sums groups of four coarse entries over a slice of the fine ones: one group on a GPU, and those of a whole
/// chirality on a CPU.
template <class Stored, class Fine, class Real = Computed<Stored>>
struct Restrict : TransferArrays<Real, Fine> {
  static constexpr LaunchShape shape = shapes::teams;
  static constexpr int scratch_entries = TransferArrays<Real, Fine>::capacity + 4 * 128;

  TREFOIL_FLAT void operator()(Team& team) const {
    const MatrixArray& basis = this->v;
    auto* staged = team.take<Complex<Real>>(this->capacity);
    auto* sums = team.take<FourSums<Stored>>(128);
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
      const int own = on_gpu ? 1 : groups / 2;
      team.for_threads(slices * groups / own, [&](int thread) {
        const int chirality = thread * own % groups * 4 / basis.columns;
        const int column = thread * own % groups * 4 % basis.columns;
        Array<FourSums<Stored>, on_gpu ? 1 : max_colours / 4> sum;
        for (int g = 0; g < own; ++g) sum[g] = sums[thread * own + g];
        TREFOIL_UNROLL_BY(4)
        for (int k = thread / groups; k < count * basis.rows; k += slices) {
          int s = k;
          const int row = this->rows.split(s);
          if (!on_gpu && s + 2 < count) Rows<Stored>(basis, sites[first + s + 2], chirality).expect_row(row);
          const Rows<Stored> matrix(basis, sites[first + s], chirality);
          const Complex<Real> z = staged[chirality * count * basis.rows + k];
          for (int g = 0; g < own; ++g) sum[g].add_conjugate(matrix, row, column + 4 * g, z);
        }
        for (int g = 0; g < own; ++g) sums[thread * own + g] = sum[g];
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

  TREFOIL_FLAT void operator()(Team& team) const {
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
        if (!on_gpu && half / 2 + 1 < count) Rows<Stored>(basis, sites[first + half / 2 + 1], half % 2).expect_row(row);
        FourSums<Stored> sum{};
        TREFOIL_UNROLL_BY(6)
        for (int column = 0; column < basis.columns; column += 4) sum.add(matrix, row, weight, half % 2, column);
        staged[k] = sum.total();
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
