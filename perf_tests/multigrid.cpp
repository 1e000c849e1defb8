// Multigrid's kernels, with 24 vectors on blocks of 4^4 and then 2^4, and the solver with its own choices.
#include "coarse/coarse_dirac.hpp"
#include "coarse/coarsen.hpp"
#include "harness.hpp"

namespace trefoil::perf {
namespace {

constexpr int colours = 24;
constexpr double size = 2 * colours;  // of a coarse matrix
constexpr double matrix_product_flops = 8 * size * size * size;
constexpr double cell = 256;  // fine sites to a coarse one

template <class Stored>
constexpr double matrix_bytes = bytes_of<Stored>(8 * colours * colours);
constexpr double vector_bytes = bytes_of<float>(24 * colours);

CoarseLattice first_level(const Row& row) { return {row.lattice(), {4, 4, 4, 4}}; }

CloverDirac<float> single_operator(const Row& row) { return {row.links<float>(LinkFormat::reals12), row.quarks()}; }

template <class Stored>
CoarseOperator<Stored> coarse_operator(const Row& row) {
  const Transfer<Stored> p(first_level(row), row.spinor<float>(Parity::both, 1, colours));
  CoarseOperator<Stored> coarse(first_level(row), colours);
  coarsen(coarse, single_operator(row), p);
  return coarse;
}

CoarseField<float> coarse_vectors(const Row& row, int batch) {
  CoarseField<float> x(first_level(row), {colours, batch});
  draw_gaussian(x, 1);
  return x;
}

void block_orthonormalise(const Row& row) {
  const auto vectors = row.spinor<float>(Parity::both, 1, colours);
  detail::Basis p(first_level(row).blocking(), 0, colours, detail::Precision::f32);
  row.measure({8 * 12 * colours * colours, 2 * vector_bytes},
              [&] { detail::orthonormalise(p, vectors, TileProduct::automatic); });
}

void coarsen_fine(const Row& row, bool preconditioned) {
  const auto m = single_operator(row);
  const Transfer p(first_level(row), row.spinor<float>(Parity::both, 1, colours));
  CoarseOperator<float> coarse(first_level(row), colours);
  row.measure({(preconditioned ? 8 : 4.5) * 8 * 6 * size * size, vector_bytes + bytes_of<float>(48 + 54)},
              [&] { coarsen(coarse, m, p, {preconditioned}); });
}

void coarsen_coarse(const Row& row, bool preconditioned) {
  const auto m = coarse_operator<float>(row);
  Coordinates block = first_level(row).local_extents();
  for (int& extent : block) extent = 2 - extent % 2;
  const CoarseLattice second(first_level(row), block);
  const Transfer p(second, coarse_vectors(row, colours));
  CoarseOperator<float> coarse(second, colours);
  const double matrices = preconditioned ? 8 : 5;
  row.measure({matrices * matrix_product_flops / cell, (matrices + 0.5) * matrix_bytes<float> / cell},
              [&] { coarsen(coarse, m, p, {preconditioned}); });
}

void coarse_inverse(const Row& row) {
  const auto m = coarse_operator<float>(row);
  auto to = detail::Stencil::on(first_level(row).blocking().coarse, colours, detail::Precision::f32);
  row.measure({9 * matrix_product_flops / cell, 18 * matrix_bytes<float> / cell},
              [&] { detail::precondition(to, m.state().m, TileProduct::automatic); });
}

template <class Stored>
void coarse_apply(const Row& row, int batch) {
  const auto m = coarse_operator<Stored>(row);
  const auto in = coarse_vectors(row, batch);
  auto out = in;
  const double bytes = 8 * matrix_bytes<Stored> + matrix_bytes<float> + 2 * batch * bytes_of<float>(4 * colours);
  row.measure({9 * 8 * size * size * batch / cell, bytes / cell}, [&] { m.apply(out, in); });
}

/// A step of molecular dynamics that is too short to matter, so that all that derives from the links is made anew.
template <class Work>
void with_moved_links(const Row& row, const Work& work) {
  auto u = row.links<double>(LinkFormat::reals12);
  const MomentumField<double> still(row.lattice());
  Multigrid multigrid(CloverDirac(u, row.quarks(EvenOdd::symmetric)));
  row.measure({}, [&] {
    update_links(u, 1.0, still);
    work(multigrid);
  });
}

void setup(const Row& row) {
  const auto m = row.symmetric_form();
  row.measure({}, [&] { Multigrid{m}; });
}

void solve(const Row& row) {
  const auto m = row.symmetric_form();
  Multigrid multigrid(m);
  const auto b = row.spinor<double>(Parity::both, 1);
  auto x = b;
  row.measure_solver({}, Per::call, [&] { return solve_dirac(x, m, b, {.multigrid = &multigrid}).iterations; });
}

}  // namespace

void add_multigrid_rows(const AddRow& add) {
  add("block_orthonormalise", block_orthonormalise);
  add("coarsen/fine", [](const Row& row) { coarsen_fine(row, false); });
  add("coarsen/fine/preconditioned", [](const Row& row) { coarsen_fine(row, true); });
  add("coarsen/coarse", [](const Row& row) { coarsen_coarse(row, false); });
  add("coarsen/coarse/preconditioned", [](const Row& row) { coarsen_coarse(row, true); });
  add("coarse_inverse", coarse_inverse);
  add("coarse_apply/single", [](const Row& row) { coarse_apply<float>(row, 1); });
  add("coarse_apply/16bit", [](const Row& row) { coarse_apply<Fixed16>(row, 1); });
  add("coarse_apply/single/16", [](const Row& row) { coarse_apply<float>(row, 16); });
  add("multigrid/setup", setup);
  add("multigrid/rebuild", [](const Row& row) { with_moved_links(row, [](Multigrid& mg) { mg.rebuild(); }); });
  add("multigrid/refresh", [](const Row& row) { with_moved_links(row, [](Multigrid& mg) { mg.refresh(); }); });
  add("multigrid/solve", solve);
}

}  // namespace trefoil::perf
