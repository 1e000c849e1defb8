// Matrices between single precision and 16 bits. Each is scaled by its own largest entry, so that nothing can overflow.
#include "exec/teams.hpp"
#include "field/convert.hpp"
#include "field/matrices.hpp"

namespace trefoil::detail {
namespace {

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
    team.warp_barrier();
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

}  // namespace

void convert_matrices(Field& to, const Field& from) {
  const int parts = batch_of(to);
  const std::int64_t count = std::int64_t{grid_of(to).box.volume} * parts;
  if (stored_precision(to) == Precision::fixed16) {
    for_teams("trefoil::field::round_matrices", device_of(to), teams_for_warps(count), team_size * sizeof(float),
              RoundMatrices{matrices<Fixed16>(to), matrices<float>(from), parts, count});
  } else {
    for_teams("trefoil::field::widen_matrices", device_of(to), count, 0,
              WidenMatrices{matrices<float>(to), matrices<Fixed16>(from), parts});
  }
}

}  // namespace trefoil::detail
