// Kernels that move matrices without multiplying them.
#include "multigrid/dense.hpp"
#include "multigrid/stencil.hpp"
#include "multigrid/teams.hpp"

namespace trefoil::detail {
namespace {

struct PackMatrices {
  static constexpr LaunchShape shape = shapes::streaming;
  using Chunk = ChunkOf<std::uint32_t, 16>;
  MatrixArray from;
  Box box;
  Chunk* to;
  int chunks;  // of a site
  int way;

  TREFOIL_INLINE void operator()(std::int64_t thread) const {
    const int mu = direction_of(way);
    const int site =
        box.in_slice(mu, is_forward(way) ? 0 : pick(box.extent, mu) - 1, static_cast<int>(thread / chunks));
    to[thread] = reinterpret_cast<const Chunk*>(from.at(site, 0))[thread % chunks];
  }
};

/// A warp takes a matrix, whose entries it sees as one row.
struct RoundMatrices {
  static constexpr LaunchShape shape = shapes::teams;
  MatrixArray to, from;
  int parts;
  std::int64_t matrices;

  TREFOIL_INLINE void operator()(Team& team) const {
    auto* largest = team.take<std::uint32_t>(team_size);
    const std::int64_t job = std::int64_t{team.index()} * team_warps + team.warp();
    if (job >= matrices) return;
    const Rows<float> wide(from, static_cast<int>(job / parts), static_cast<int>(job % parts));
    const Rows<Fixed16> narrow(to, static_cast<int>(job / parts), static_cast<int>(job % parts));
    const int entries = from.rows * from.columns;
    float most = 0;
    for (int k = team.lane(); k < entries; k += warp_size) {
      most = largest_magnitude(Array<float, 3>{most, wide(0, k).re, wide(0, k).im});
    }
    largest[team.rank()] = same_bits<std::uint32_t>(most);
    warp_barrier();
    for (int lane = 0; lane < warp_size; ++lane) {
      most = largest_magnitude(Array<float, 2>{most, same_bits<float>(largest[team.warp() * warp_size + lane])});
    }
    if (team.lane() == 0) narrow.stored_scale() = most;
    const float to_unit = most > 1e-37F ? 1 / most : 0;
    for (int k = team.lane(); k < entries; k += warp_size) {
      const Complex<float> z = to_unit * wide(0, k);
      narrow.store(0, k, to_fixed_point(z.re) | to_fixed_point(z.im) << 16);
    }
  }
};

struct WidenMatrices {
  static constexpr LaunchShape shape = shapes::teams;
  MatrixArray to, from;
  int parts;

  TREFOIL_INLINE void operator()(Team& team) const {
    const Rows<float> wide(to, team.index() / parts, team.index() % parts);
    const Rows<Fixed16> narrow(from, team.index() / parts, team.index() % parts);
    team.for_threads(from.rows * from.columns, [&](int k) { wide.store(0, k, narrow(0, k)); });
  }
};

/// Sets the matrix of each site to the adjoint of the one a step along `way`, with or without gamma_5 on both sides.
template <class Real>
struct TakeAdjoint {
  static constexpr LaunchShape shape = shapes::teams;
  MatrixArray to;
  MatrixHalo from;
  int way;
  Real off_diagonal_sign;

  TREFOIL_INLINE void operator()(Team& team) const {
    const int site = team.index();
    const Panels<Real> out(to, site, 0);
    const Panels<Real> in(from.own, way == site_way ? from.own.at(site, 0) : from.at(site, way, 0));
    const int n = to.rows;
    team.for_threads(n * n, [&](int k) {
      const int i = k / 4 % n;
      const int j = k / 4 / n * 4 + k % 4;
      out.store(i, j, ((2 * i < n) == (2 * j < n) ? 1 : off_diagonal_sign) * conj(in(j, i)));
    });
  }
};

void take_adjoint(const Matrices& to, const Matrices& from, int way, double off_diagonal_sign) {
  const MatrixHalo halo = with_halo(from, way, way == site_way ? 0 : 1);
  with_real(to.precision, [&]<class Real>(Real) {
    for_teams("trefoil::multigrid::adjoint", to.grid->device(), to.grid->box.volume, 0,
              TakeAdjoint<Real>{to.array(), halo, way, static_cast<Real>(off_diagonal_sign)});
  });
}

template <class Real>
struct ShiftDiagonal {
  static constexpr LaunchShape shape = shapes::streaming;
  MatrixArray x;
  int colours;
  Complex<Real> shift;

  TREFOIL_INLINE void operator()(std::int64_t thread) const {
    const auto n = static_cast<int>(thread % (2 * colours));
    const int i = padded_index(n, colours);
    const Panels<Real> matrix(x, static_cast<int>(thread / (2 * colours)), 0);
    matrix.store(i, i, matrix(i, i) + (n < colours ? shift : conj(shift)));
  }
};

}  // namespace

MatrixHalo with_halo(const Matrices& m, int first, int count) {
  const Lattice& lattice = m.grid->lattice;
  const Box& box = m.grid->box;
  MatrixHalo halo{m.array(), box, nullptr, static_cast<std::int64_t>(m.bytes(1)), 0, {}};
  std::vector<Message> messages;
  std::size_t end = 0;
  for (int way = first; way < first + count; ++way) {
    const int mu = direction_of(way);
    if (!lattice.state().grid.is_split(mu)) continue;
    halo.remote_ways |= 1 << way;
    halo.offset[way] = static_cast<std::int64_t>(end);
    messages.push_back({mu, is_forward(way) ? 1 : 0, end, m.bytes(box.volume / box.extent[mu])});
    end += messages.back().bytes;
  }
  if (messages.empty()) return halo;
  Exchange& exchange = lattice.state().exchange;
  exchange.begin(messages);
  for (const Message& message : messages) {
    auto* to = reinterpret_cast<PackMatrices::Chunk*>(exchange.outgoing() + message.offset);
    for_range("trefoil::multigrid::pack", lattice, Queue::side, static_cast<std::int64_t>(message.bytes / 16),
              PackMatrices{m.array(), box, to, static_cast<int>(m.bytes(1) / 16), message.mu + 4 * (1 - message.side)});
  }
  exchange.finish();
  halo.faces = exchange.incoming();
  return halo;
}

void convert(const Matrices& to, const Matrices& from) {
  const std::int64_t matrices = std::int64_t{to.grid->box.volume} * to.parts;
  if (to.precision == Precision::fixed16) {
    for_teams("trefoil::multigrid::round", to.grid->device(), teams_for_warps(matrices), team_size * sizeof(float),
              RoundMatrices{to.array(), from.array(), to.parts, matrices});
  } else {
    for_teams("trefoil::multigrid::widen", to.grid->device(), matrices, 0,
              WidenMatrices{to.array(), from.array(), to.parts});
  }
}

void set_adjoint(const Stencil& to, const Stencil& from) {
  take_adjoint(to.site, from.site, site_way, 1);
  const bool fixed = from.links.precision == Precision::fixed16;
  const Matrices links =
      fixed ? Matrices(from.links.grid, from.links.in(Precision::f32), "coarse links", Lifetime::scratch) : from.links;
  if (fixed) convert(links, from.links);
  fill_rounded(to.links, [&](const Matrices& wide) {
    for (int way = 0; way < ways; ++way) {
      take_adjoint(members_of(wide, way, 1), members_of(links, reverse_of(way), 1), way, 1);
    }
  });
}

void mirror_links(const Matrices& links) {
  for (int way = 4; way < ways; ++way) {
    take_adjoint(members_of(links, way, 1), members_of(links, reverse_of(way), 1), way, -1);
  }
}

void shift_site_term(const Matrices& to, const Matrices& from, std::complex<double> shift) {
  const Grid& grid = *to.grid;
  if (to.buffer != from.buffer) {
    grid.device().copy(to.buffer.get(), from.buffer.get(), to.bytes(grid.box.volume), Route::on_device);
  }
  if (shift == 0.0) return;
  with_real(to.precision, [&]<class Real>(Real) {
    const Complex<Real> z{static_cast<Real>(shift.real()), static_cast<Real>(shift.imag())};
    for_range("trefoil::multigrid::shift", grid.lattice, Queue::main, std::int64_t{grid.box.volume} * 2 * to.colours,
              ShiftDiagonal<Real>{to.array(), to.colours, z});
  });
}

}  // namespace trefoil::detail
