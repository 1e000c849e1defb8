// Restriction and prolongation. A team takes one block and a group of members, and passes the fine vectors through
// scratch memory.
#include "coarse/member_group.hpp"
#include "coarse/site_vectors.hpp"
#include "dense/row_products.hpp"
#include "field/checks.hpp"

namespace trefoil::detail {
namespace {

template <class Real, class Fine, int width>
struct TransferArrays {
  static constexpr int capacity = width == 1 ? 1536 : 768;  // entries of each fine vector in scratch memory
  Blocks blocks;
  MatrixArray v, coarse;
  Fine fine;
  Parity parity;
  int batch;
  Divisor member_groups, rows;
  Array<Real, 2> factor;

  [[nodiscard]] TREFOIL_INLINE int chunk() const { return capacity / (2 * v.rows); }
  [[nodiscard]] TREFOIL_INLINE Real factor_of(int column) const { return column < v.columns ? factor[0] : factor[1]; }

  /// Shares out `body(k, i)` for each member k of the group and each i below `count`.
  template <class Body>
  static TREFOIL_INLINE void for_members(const Team& team, int members, int count, const Body& body) {
    team.for_threads(members * count, [&](int n) {
      const int k = width == 1 ? 0 : n / count;
      body(k, n - k * count);
    });
  }
};

/// A thread sums groups of four coarse entries over a slice of the fine sites: one group on a GPU, and those of a whole
/// chirality on a CPU.
template <class Stored, class Fine, int width, class Real = Computed<Stored>>
struct Restrict : TransferArrays<Real, Fine, width> {
  using Arrays = TransferArrays<Real, Fine, width>;
  static constexpr LaunchShape shape = shapes::teams;
  static constexpr int scratch_entries = width * (Arrays::capacity + 4 * 128);

  TREFOIL_FLAT void operator()(Team& team) const {
    const MatrixArray& basis = this->v;
    auto* staged = team.take<Complex<Real>>(width * Arrays::capacity);
    auto* sums = team.take<FourSums<Stored>>(width * 128);
    int block = team.index();
    const MemberGroup<width> members(this->member_groups.split(block), this->batch);
    const BlockSites sites = this->blocks.sites(block, this->parity);
    const int groups = basis.columns / 2;
    const int slices = groups < team_size ? team_size / groups : 1;
    team.for_threads(slices * groups,
                     [&](int thread) { members.each([&](int k, int) { sums[128 * k + thread] = {}; }); });
    for (int first = 0; first < sites.count; first += this->chunk()) {
      const int count = at_most(this->chunk(), sites.count - first);
      Arrays::for_members(team, members.count, count, [&](int k, int s) {
        this->fine.read(sites[first + s], members.first + k, [&](int chirality, int row, const Complex<Real>& z) {
          staged[k * Arrays::capacity + (chirality * count + s) * basis.rows + row] = z;
        });
      });
      team.barrier();
      const int own = on_gpu ? 1 : groups / 2;
      team.for_threads(slices * groups / own, [&](int thread) {
        const int chirality = thread * own % groups * 4 / basis.columns;
        const int column = thread * own % groups * 4 % basis.columns;
        Array<Array<FourSums<Stored>, on_gpu ? 1 : max_colours / 4>, width> sum;
        members.each([&](int k, int) {
          for (int g = 0; g < own; ++g) sum[k][g] = sums[128 * k + thread * own + g];
        });
        for (int s = thread / groups; s < count; s += slices) {
          const Rows<Stored> matrix(basis, sites[first + s], chirality);
          const Complex<Real>* entries = staged + (chirality * count + s) * basis.rows;
          for (int top = 0; top < basis.rows; top += Fine::rows_at_once) {
            TREFOIL_UNROLL_ON_GPU
            for (int r = 0; r < Fine::rows_at_once; ++r) {
              const int row = top + r;
              if (!on_gpu && s + 2 < count) Rows<Stored>(basis, sites[first + s + 2], chirality).expect_row(row);
              members.each([&](int k, int member) {
                const Complex<Real> z = entries[(member - members.first) * Arrays::capacity + row];
                for (int g = 0; g < own; ++g) sum[k][g].add_conjugate(matrix, row, column + 4 * g, z);
              });
            }
          }
        }
        members.each([&](int k, int) {
          for (int g = 0; g < own; ++g) sums[128 * k + thread * own + g] = sum[k][g];
        });
      });
      team.barrier();
    }
    team.barrier();
    Arrays::for_members(team, members.count, 2 * basis.columns, [&](int k, int column) {
      Complex<Real> sum{};
      for (int slice = 0; slice < slices; ++slice) sum = sum + sums[128 * k + slice * groups + column / 4][column % 4];
      Rows<Real>(this->coarse, block, members.first + k).store(0, column, this->factor_of(column) * sum);
    });
  }
};

/// A thread makes one fine entry of each member.
template <class Stored, class Fine, int width, class Real = Computed<Stored>>
struct Prolong : TransferArrays<Real, Fine, width> {
  using Arrays = TransferArrays<Real, Fine, width>;
  static constexpr LaunchShape shape = shapes::teams;
  static constexpr int scratch_entries = width * (Arrays::capacity + 2 * max_colours);

  TREFOIL_FLAT void operator()(Team& team) const {
    const MatrixArray& basis = this->v;
    auto* staged = team.take<Complex<Real>>(width * Arrays::capacity);
    auto* weights = team.take<std::byte>(width * 2 * max_colours * sizeof(Complex<Real>));
    const Rows<Real> weight({nullptr, 0, 0, 2 * width, basis.columns}, weights);  // by member and chirality
    int block = team.index();
    const MemberGroup<width> members(this->member_groups.split(block), this->batch);
    const BlockSites sites = this->blocks.sites(block, this->parity);
    Arrays::for_members(team, members.count, 2 * basis.columns, [&](int k, int column) {
      const Rows<Real> x(this->coarse, block, members.first + k);
      weight.store(2 * k, column, this->factor_of(column) * x(0, column));
    });
    for (int first = 0; first < sites.count; first += this->chunk()) {
      const int count = at_most(this->chunk(), sites.count - first);
      team.barrier();
      team.for_threads(count * 2 * basis.rows, [&](int entry) {
        int half = entry;
        const int row = this->rows.split(half);
        const Rows<Stored> matrix(basis, sites[first + half / 2], half % 2);
        if (!on_gpu && half / 2 + 1 < count) Rows<Stored>(basis, sites[first + half / 2 + 1], half % 2).expect_row(row);
        Array<FourSums<Stored>, width> sum{};
        TREFOIL_UNROLL_BY(6)
        for (int column = 0; column < basis.columns; column += 4) {
          members.each([&](int k, int member) {
            sum[k].add(matrix, row, weight, 2 * (member - members.first) + half % 2, column);
          });
        }
        members.each([&](int k, int) { staged[k * Arrays::capacity + entry] = sum[k].total(); });
      });
      team.barrier();
      Arrays::for_members(team, members.count, count, [&](int k, int s) {
        this->fine.write(sites[first + s], members.first + k, staged + k * Arrays::capacity + 2 * basis.rows * s);
      });
    }
  }
};

template <template <class, class, int, class> class Kernel>
void transfer(const char* label, const Basis& p, const Field& coarse, const Field& fine, const Location& location,
              const Chiral& factor) {
  const int batch = batch_of(coarse);
  with_storage(p.v, [&]<class Stored>(Stored) {
    using Real = Computed<Stored>;
    with_site_vectors<Real>(fine, location, [&]<class Fine>(const Fine& vectors) {
      with_group_width<Real>(batch, [&]<int width>(Width<width>) {
        const int groups = (batch + width - 1) / width;
        const Kernel<Stored, Fine, width, Real> kernel{{p.blocks,
                                                        matrices(p.v),
                                                        matrices<Real>(coarse),
                                                        vectors,
                                                        fine.parity(),
                                                        batch,
                                                        Divisor(groups),
                                                        Divisor(p.v.data().matrix.rows),
                                                        {static_cast<Real>(factor[0]), static_cast<Real>(factor[1])}}};
        for_teams(label, device_of(coarse), std::int64_t{p.blocks.coarse.volume} * groups,
                  kernel.scratch_entries * sizeof(Complex<Real>), kernel);
      });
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
