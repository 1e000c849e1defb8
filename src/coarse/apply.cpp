// The coarse operator on a few vectors, which is bound by reading the matrices, and on many, which is a matrix product.
#include "coarse/member_group.hpp"
#include "coarse/stencil.hpp"
#include "dense/row_products.hpp"
#include "dense/tile.hpp"
#include "field/checks.hpp"

namespace trefoil::detail {
namespace {

template <class Real>
struct StencilArrays {
  MatrixArray out, addend, site_term, links;
  MatrixHalo in;
  SiteList sites;
  int batch;
  Real factor;
  Reach reach = Reach::all;

  /// Null for a step that is not taken.
  [[nodiscard]] TREFOIL_INLINE std::byte* neighbour(int site, int way, int member) const {
    return links.begin != nullptr ? in.at(site, way, member, reach) : nullptr;
  }
  TREFOIL_INLINE void store(int site, int member, int row, const Complex<Real>& sum) const {
    const Complex<Real> start = addend.begin != nullptr ? Rows<Real>(addend, site, member)(0, row) : Complex<Real>{};
    Rows<Real>(out, site, member).store(0, row, start + factor * sum);
  }
};

/// On a GPU, a team takes 16 rows of a site, and a thread one row of one link, and an eighth of that row of X. On a CPU
/// they take all rows, and so read each link from its start to its end. They serve up to `width` members.
/// Unless it `heeds_reach`, it takes all steps.
template <class Stored, int width, bool heeds_reach, class Real = Computed<Stored>>
struct ApplyToVectors {
  static constexpr LaunchShape shape = width == 1 ? shapes::coarse_rows<Stored> : shapes::teams;
  static constexpr int most_own_rows = on_gpu ? 1 : 2 * max_colours;
  using Sums = FourSums<Stored>;
  StencilArrays<Real> s;
  Divisor member_groups, row_groups;

  static TREFOIL_INLINE int rows_of_team(int columns) { return on_gpu ? 16 : columns; }

  static void launch(Device& device, const StencilArrays<Real>& s) {
    const int rows = rows_of_team(s.out.columns);
    const int down = s.out.columns / rows;
    const int across = (s.batch + width - 1) / width;
    for_teams("trefoil::coarse::apply", device, std::int64_t{s.sites.count} * down * across,
              width * rows * ways * sizeof(Complex<Real>), ApplyToVectors{s, Divisor(across), Divisor(down)});
  }

  TREFOIL_FLAT void operator()(Team& team) const {
    const int n = s.out.columns;
    const int rows = rows_of_team(n);
    const int own_rows = on_gpu ? 1 : rows;
    auto* sums = team.take<Complex<Real>>(width * rows * ways);
    int job = team.index();
    const MemberGroup<width> members(member_groups.split(job), s.batch);
    const int first_row = row_groups.split(job) * rows;
    const int site = s.sites[job];
    team.for_threads(rows / own_rows * ways, [&](int thread) {
      const int row = first_row + thread * own_rows % rows;
      const int way = thread * own_rows / rows;
      Array<Array<Sums, most_own_rows>, width> own;
      members.each([&](int k, int) {
        for (int r = 0; r < own_rows; ++r) own[k][r] = {};
      });
      const auto add = [&](const auto& m, std::byte* vectors, int j) {
        const Rows<Real> x(s.in.own, vectors);  // the members of a site follow each other, like rows
        members.each([&](int k, int member) {
          for (int r = 0; r < own_rows; ++r) own[k][r].add(m, row + r, x, member, j);
        });
      };
      if (heeds_reach ? s.neighbour(site, way, 0) != nullptr : s.links.begin != nullptr) {
        const Panels<Stored> y(s.links, site, way);
        std::byte* x = s.in.at(site, way, 0);
        for (int j = 0; j < n; j += 16) {
          TREFOIL_UNROLL_ON_GPU
          for (int k = 0; k < 16; k += 4) add(y, x, j + k);
        }
      }
      for (int j = 4 * way; j < n && s.site_term.begin != nullptr; j += 4 * ways) {
        add(Panels<Real>(s.site_term, site, 0), s.in.own.at(site, 0), j);
      }
      members.each([&](int k, int) {
        for (int r = 0; r < own_rows; ++r) sums[k * rows * ways + thread * own_rows + r] = own[k][r].total();
      });
    });
    team.barrier();
    team.for_threads(members.count * rows, [&](int thread) {
      const int k = width == 1 ? 0 : thread / rows;
      const int row = thread - k * rows;
      Complex<Real> sum{};
      for (int way = 0; way < ways; ++way) sum = sum + sums[(k * ways + way) * rows + row];
      s.store(site, members.first + k, first_row + row, sum);
    });
  }
};

/// A team takes a tile of rows and `width` members of a site. Its warps share out the ways.
template <class Stored, TileProduct product, int width, bool rough = false, class Real = Computed<Stored>>
struct ApplyToBatch {
  static constexpr LaunchShape shape = rough ? shapes::rough_tiles : shapes::wide_tiles<Real>;
  static constexpr int stride = tile_size + 1;
  StencilArrays<Real> s;
  Divisor member_tiles, row_tiles;

  static void launch(Device& device, const StencilArrays<Real>& s) {
    const int across = (s.batch + width - 1) / width;
    const int down = tiles_in(s.out.columns);
    for_teams("trefoil::coarse::apply_to_batch", device, std::int64_t{s.sites.count} * across * down,
              team_warps * width * stride * sizeof(Complex<Real>), ApplyToBatch{s, Divisor(across), Divisor(down)});
  }

  TREFOIL_INLINE void operator()(Team& team) const {
    auto* sums = team.take<Complex<Real>>(team_warps * width * stride);
    int job = team.index();
    const int first_member = member_tiles.split(job) * width;
    const int first_row = row_tiles.split(job) * tile_size;
    const int site = s.sites[job];
    const int n = s.out.columns;
    const int members = at_most(s.batch - first_member, width);
    Tile<Real, product, width, rough> tile(team, n - first_row, width);
    const auto add = [&](const auto& m, std::byte* vectors, int first, int depth) {
      const Rows<Real> x(s.in.own, vectors);  // the members of a site follow each other, like rows
      tile.template add<6>(
          depth, [&](int i, int k) { return m(first_row + i, first + k); },
          [&](int k, int j) { return x(at_most(j, members - 1), first + k); });
    };
    for (int way = team.warp(); way < ways; way += team_warps) {
      if (std::byte* x = s.neighbour(site, way, first_member)) add(Panels<Stored>(s.links, site, way), x, 0, n);
    }
    if (s.site_term.begin != nullptr) {
      const int share = n / team_warps;
      add(Panels<Real>(s.site_term, site, 0), s.in.own.at(site, first_member), team.warp() * share, share);
    }
    tile.visit(team, [&](int i, int j, const Complex<Real>& z) { sums[(team.warp() * width + j) * stride + i] = z; });
    team.barrier();
    team.for_threads(members * tile_size, [&](int k) {
      const int i = k % tile_size;
      const int j = k / tile_size;
      if (first_row + i >= n) return;
      Complex<Real> sum{};
      for (int warp = 0; warp < team_warps; ++warp) sum = sum + sums[(warp * width + j) * stride + i];
      s.store(site, first_member + j, first_row + i, sum);
    });
  }
};

template <class Stored, class Real>
void launch(Device& device, const StencilArrays<Real>& s, TileProduct product, [[maybe_unused]] bool may_be_rough) {
  if constexpr (compiled_for_tensor_cores && std::is_same_v<Stored, Fixed16>) {
    if (may_be_rough && product != TileProduct::portable && s.batch > 1) {
      return s.batch <= 8 ? ApplyToBatch<Stored, TileProduct::tensor_cores, 8, true>::launch(device, s)
                          : ApplyToBatch<Stored, TileProduct::tensor_cores, 16, true>::launch(device, s);
    }
  }
  if (s.batch <= (on_gpu ? 8 : 4)) {
    return with_group_width<Real>(s.batch, [&]<int width>(Width<width>) {
      constexpr bool lacks_registers = on_gpu && width == 1 && std::is_same_v<Stored, Fixed16>;
      s.reach == Reach::all ? ApplyToVectors<Stored, width, !lacks_registers>::launch(device, s)
                            : ApplyToVectors<Stored, width, true>::launch(device, s);
    });
  }
  with_product(product,
               [&]<TileProduct chosen>(Product<chosen>) { ApplyToBatch<Stored, chosen, 16>::launch(device, s); });
}

/// Whether the steps within the block take longer than one more launch does, and so had best run beside the exchange.
bool overlaps(const Field& out, const Field& links) {
  const LatticeState& lattice = out.lattice().state();
  const auto bytes = static_cast<std::int64_t>(site_list(out).count * links.data().site_bytes());
  return lattice.overlaps_faces && bytes >= 8 * lattice.large_hop;
}

}  // namespace

void apply_stencil(Field& out, const Field& in, const StencilTerms& terms, TileProduct product) {
  const MatrixHalo halo = send_halo(in, 0, terms.links != nullptr ? ways : 0);
  with_storage(terms.links != nullptr ? *terms.links : out, [&]<class Stored>(Stored) {
    using Real = Computed<Stored>;
    const auto array = [](const Field* m) { return m != nullptr ? matrices<Real>(*m) : MatrixArray{}; };
    const MatrixArray links = terms.links != nullptr ? matrices(*terms.links) : MatrixArray{};
    StencilArrays<Real> s{array(&out), array(terms.addend), array(terms.site), links,
                          halo,        site_list(out),      batch_of(out),     static_cast<Real>(terms.factor)};
    if (halo.has_faces() && overlaps(out, *terms.links)) {
      s.reach = Reach::own_sites;
      launch<Stored>(device_of(out), s, product, terms.may_be_rough);
      s.reach = Reach::faces;
      s.addend = s.out;
      s.site_term = {};
    }
    if (halo.has_faces()) out.lattice().state().exchange.finish();
    launch<Stored>(device_of(out), s, product, terms.may_be_rough);
  });
}

}  // namespace trefoil::detail
