// The outer solver hides a wrong cycle, which only costs it iterations. So these tests give a cycle a diagonal D, on
// which its results are known.
#include "multigrid/cycle.hpp"

#include "coarse/stencil.hpp"
#include "field/vectors.hpp"
#include "support/coarse.hpp"

namespace trefoil::test {
namespace {

using namespace detail;

class Cycle : public testing::Test, HoppingOperator {
 protected:
  static constexpr int colours = 10;
  static constexpr int size = 2 * colours;
  CoarseLattice lattice = coarse_lattice({1, 1, 2, 1});
  Field b = vectors(), x = vectors();
  Field matrix = make_matrices(b.data().grid, operator_shape(colours, 1, Precision::f64), Lifetime::own);
  Global diagonal;  ///< of B = 1 - D
  int products = 0;

  void SetUp() override { draw_vectors(b, 1); }

  [[nodiscard]] Field vectors() const {
    return make_matrices(lattice.blocking().coarse, vector_shape(colours, 2, Precision::f64), Lifetime::own);
  }

  /// B has this many eigenvalues, on an arc. The coarse correction is a multiple of its source.
  Stage stage(int eigenvalues, int smoothing_steps) {
    diagonal.clear();
    for (int i = 0; i < size; ++i) diagonal.push_back(std::polar(0.8, 6.0 * (i % eigenvalues) / eigenvalues));
    Global values(local_sites(lattice) * size * size);
    for (std::size_t row = 0; row < values.size() / size; ++row) values[row * size + row % size] = diagonal[row % size];
    matrix.upload(values);
    products = 0;
    return {{*this, EvenOdd::symmetric, Parity::both}, smoothing_steps, [](Field& out, const Field& in) {
              combine(out, {{0.3, in}});
            }};
  }

  void fine_cycle(int eigenvalues, Smoother& smoother) {
    const Stage fine = stage(eigenvalues, 0);
    fine.cycle(x, b, nullptr, smoother, fine.d);
  }

  // T is 1.
  void hop(Field& out, const Field& in, const HopStep& step) override {
    ++products;
    apply_stencil(out, in, {&matrix, nullptr, step.factor, step.addend}, TileProduct::portable);
  }
  void apply_site_term(Field& out, const Field& in, Adjoint) override { copy(out, in); }
  void apply_site_inverse(Field& out, const Field& in, Adjoint) override { copy(out, in); }
  void require_invertible(Parity) override {}

  [[nodiscard]] Global d_times(const Field& v) const {
    Global values = v.download();
    for (std::size_t k = 0; k < values.size(); ++k) values[k] *= 1.0 - diagonal[k % size];
    return values;
  }
  [[nodiscard]] double residual() const { return spread_distance(d_times(x), b.download()); }
};

TEST_F(Cycle, IsExactWithAStepForEachEigenvalue) {
  Field image = vectors();
  Smoother smoother(4);
  fine_cycle(4, smoother);
  EXPECT_LT(residual(), 1e-12);
  stage(4, 4).cycle(x, b, image);
  EXPECT_LT(residual(), 1e-12);
}

TEST_F(Cycle, GivesItsImageOrOneMoreStepForTheSameProducts) {
  Field image = vectors();
  stage(size, 3).cycle(x, b, image);
  EXPECT_EQ(products, 4);
  EXPECT_GT(residual(), 0.01);
  const Global product = d_times(x);
  EXPECT_LT(spread_distance(image.download(), product), 1e-13);

  // The step is a multiple of the residual, between 1 and 1.5.
  Global expected = x.download();
  const Global source = b.download();
  for (std::size_t k = 0; k < expected.size(); ++k) expected[k] += 1.25 * (source[k] - product[k]);
  const double left = residual() * std::sqrt(squared_norm(b) / squared_norm(x));
  Smoother smoother(3);
  fine_cycle(size, smoother);
  EXPECT_EQ(products, 4);
  EXPECT_LT(spread_distance(x.download(), expected), 0.26 * left);
}

TEST_F(Cycle, ReusesThePolynomialOfItsSmootherWithoutASum) {
  const Field first = members_of(b, 0);
  Field second = members_of(b, 1);
  copy(second, first);
  Smoother smoother(3);
  for (int cycle = 0; cycle < 2; ++cycle) fine_cycle(size, smoother);
  const Global by_gmres = x.download();
  const Stage fine = stage(size, 0);
  const auto sums = [&] { return b.lattice().communicator().traffic().reductions; };
  const auto before = sums();
  fine.cycle(x, b, nullptr, smoother, fine.d);
  EXPECT_EQ(sums(), before);
  EXPECT_EQ(products, 4);
  EXPECT_LT(spread_distance(x.download(), by_gmres), 0.05);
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
  copy(x, b);
  stage(8, 0).relax(x, 1);
  combine(x, {{1, x}, {1, b}});
  EXPECT_LT(spread_distance(x.download(), b.download()), 1e-10);
}

}  // namespace
}  // namespace trefoil::test
