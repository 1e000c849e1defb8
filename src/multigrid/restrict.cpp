// Restriction and prolongation. A team takes one block and member, and passes the fine vector through scratch memory.
#include "multigrid/site_vectors.hpp"
#include "multigrid/tile.hpp"
#include "multigrid/vectors.hpp"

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
    const int slices = on_gpu ? team_size / groups : 1;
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
#ifdef __CUDA_ARCH__
#pragma unroll 4
#endif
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
#ifdef __CUDA_ARCH__
#pragma unroll 6
#endif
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

template <template <class, class, class> class Kernel, class Stored, class Fine>
void transfer(const char* label, const Basis& p, const Matrices& coarse, const Fine& fine, Parity parity,
              const Chiral& factor) {
  using Real = Computed<Stored>;
  const Kernel<Stored, Fine, Real> kernel{{p.blocks,
                                           p.v.array(),
                                           coarse.array(),
                                           fine,
                                           parity,
                                           Divisor(coarse.parts),
                                           Divisor(p.v.rows),
                                           {static_cast<Real>(factor[0]), static_cast<Real>(factor[1])}}};
  for_teams(label, p.fine->device(), std::int64_t{p.blocks.coarse.volume} * coarse.parts,
            kernel.scratch_entries * sizeof(Complex<Real>), kernel);
}

}  // namespace

template <class Vector>
void restrict_field(const Matrices& coarse, const Basis& p, const Vector& fine, const Chiral& factor) {
  with_stored(p.v.precision, [&]<class Stored>(Stored) {
    transfer<Restrict, Stored>("trefoil::multigrid::restrict", p, coarse, sites_reading<Computed<Stored>>(fine),
                               parity_of(fine), factor);
  });
}

template <class Vector>
void prolong_field(Vector& fine, const Basis& p, const Matrices& coarse, const Chiral& factor) {
  with_stored(p.v.precision, [&]<class Stored>(Stored) {
    transfer<Prolong, Stored>("trefoil::multigrid::prolong", p, coarse, sites_writing<Computed<Stored>>(fine),
                              parity_of(fine), factor);
  });
}

template void restrict_field(const Matrices&, const Basis&, const Field&, const Chiral&);
template void restrict_field(const Matrices&, const Basis&, const Matrices&, const Chiral&);
template void prolong_field(Field&, const Basis&, const Matrices&, const Chiral&);
template void prolong_field(Matrices&, const Basis&, const Matrices&, const Chiral&);

}  // namespace trefoil::detail
