// The outer solver hides a wrong cycle, which only costs it iterations. So these tests give a cycle a diagonal D, on
// which its results are known.
#include "multigrid/cycle.hpp"

#include "multigrid/stencil.hpp"
#include "multigrid/support.hpp"

namespace trefoil::test {
namespace {

using namespace detail;

class Cycle : public testing::Test {
 protected:
  static constexpr int colours = 10;
  static constexpr int size = 2 * colours;
  CoarseLattice lattice = coarse_lattice({1, 1, 2, 1});
  Matrices b = vectors(), x = vectors();
  Matrices matrix{b.grid, operator_shape(colours, 1, Precision::f64), "B", Lifetime::own};
  Global diagonal;  ///< of B = 1 - D
  int products = 0;

  void SetUp() override { draw_vectors(b, 1); }

  [[nodiscard]] Matrices vectors() const {
    return {lattice.blocking().coarse, vector_shape(colours, 2, Precision::f64), "vectors", Lifetime::own};
  }

  /// B has this many eigenvalues, on an arc. The coarse correction is a multiple of its source.
  Stage<Matrices> stage(int eigenvalues, int smoothing_steps) {
    diagonal.clear();
    for (int i = 0; i < size; ++i) diagonal.push_back(std::polar(0.8, 6.0 * (i % eigenvalues) / eigenvalues));
    Global values(local_sites(lattice) * size * size);
    for (std::size_t row = 0; row < values.size() / size; ++row) values[row * size + row % size] = diagonal[row % size];
    upload(matrix, values);
    const auto hop = [this](Matrices& out, const Matrices& in, double factor, const Matrices* addend) {
      ++products;
      apply_stencil(out, in, {&matrix, nullptr, factor, addend}, TileProduct::portable);
    };
    const auto times = [](double factor) {
      return [factor](Matrices& out, const Matrices& in) { add_up(out, {&in}, {factor}); };
    };
    products = 0;
    return {Parity::both, smoothing_steps, hop, times(1), times(1), times(0.3)};
  }

  [[nodiscard]] Global d_times(const Matrices& v) const {
    Global values = download(v);
    for (std::size_t k = 0; k < values.size(); ++k) values[k] *= 1.0 - diagonal[k % size];
    return values;
  }
  [[nodiscard]] double residual() const { return spread_distance(d_times(x), download(b)); }
};

TEST_F(Cycle, IsExactWithAStepForEachEigenvalue) {
  Matrices image = vectors();
  stage(4, 4).cycle(x, b);
  EXPECT_LT(residual(), 1e-12);
  stage(4, 4).cycle(x, b, &image);
  EXPECT_LT(residual(), 1e-12);
}

TEST_F(Cycle, GivesItsImageOrOneMoreStepForTheSameProducts) {
  Matrices image = vectors();
  stage(size, 3).cycle(x, b, &image);
  EXPECT_EQ(products, 4);
  EXPECT_GT(residual(), 0.01);
  const Global product = d_times(x);
  EXPECT_LT(spread_distance(download(image), product), 1e-13);

  Global expected = download(x);
  const Global source = download(b);
  for (std::size_t k = 0; k < expected.size(); ++k) expected[k] += source[k] - product[k];
  stage(size, 3).cycle(x, b);
  EXPECT_EQ(products, 4);
  EXPECT_LT(spread_distance(download(x), expected), 1e-13);
}

TEST_F(Cycle, RepeatsUnderGcrUntilTheTolerance) {
  stage(size, 2).solve_by_cycles(x, b, 0.1);
  const int coarsely = products;
  EXPECT_LT(residual(), 0.1);
  stage(size, 2).solve_by_cycles(x, b, 0.02);
  EXPECT_LT(residual(), 0.02);
  EXPECT_GT(products, coarsely);
}

TEST_F(Cycle, GmresIsExactOnEightEigenvalues) {
  stage(8, 0).solve_directly(x, b, 1e-6);
  EXPECT_EQ(products, 8);
  EXPECT_LT(residual(), 1e-10);
}

TEST_F(Cycle, GmresKeepsItsSolutionOverRestarts) {
  stage(size, 0).solve_directly(x, b, 1e-4);
  EXPECT_GT(products, 16);
  EXPECT_LT(residual(), 1e-4);
}

TEST_F(Cycle, RelaxationLeavesNothingOfEightEigenvalues) {
  add_up(x, {&b}, {1});
  stage(8, 0).relax(x, 1);
  add_up(x, {&x, &b}, {1, 1});
  EXPECT_LT(spread_distance(download(x), download(b)), 1e-10);
}

}  // namespace
}  // namespace trefoil::test
