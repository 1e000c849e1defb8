#include "algebra/eight_reals.hpp"
#include "algebra/elimination.hpp"
#include "support/support.hpp"

namespace trefoil::test {
namespace {

using namespace detail;

ChiralMatrix<double> noise_block(int stream) {
  const Global z = noise(stream, 36);
  return tabulate<double, 6, 6>([&](int i, int j) {
    return Complex<double>{z[6 * i + j].real(), z[6 * i + j].imag()};
  });
}

double inversion_error(const ChiralMatrix<double>& a, const ChiralMatrix<double>& inverse) {
  return std::sqrt(norm2(a * inverse - identity<double, 6>()));
}

TEST(Elimination, FastAndPivotingRoutinesAgreeNearTheIdentity) {
  for (int stream = 0; stream < 50; ++stream) {
    const auto a = identity<double, 6>() + 0.1 * noise_block(stream);
    Inverse<double> fast{a};
    EXPECT_TRUE(try_invert(fast.matrix, [&](const auto& pivot) { fast.determinant2 *= norm2(pivot); }));
    EXPECT_LT(inversion_error(a, fast.matrix), 1e-14);
    EXPECT_NEAR(fast.determinant2 / invert_with_pivoting(a).determinant2, 1, 1e-14);
    const auto b = reshape<2, 3>(rows<1>(noise_block(stream + 100), 0));
    const auto c = reshape<2, 3>(rows<1>(noise_block(stream + 100), 1));
    Array<HalfSpinor<double>, 2> x{b, c};
    EXPECT_TRUE(try_solve(a, x));
    EXPECT_LT(std::sqrt(norm2(multiply(a, x[0]) - b)), 1e-14);
    EXPECT_LT(std::sqrt(norm2(multiply(a, x[1]) - c)), 1e-14);
  }
}

TEST(Elimination, TheHermitianRoutineSolvesPositiveBlocksAndDeclinesOthers) {
  for (int stream = 0; stream < 50; ++stream) {
    auto a = 0.1 * identity<double, 6>() + noise_block(stream) * dagger(noise_block(stream));
    const auto b = reshape<2, 3>(rows<1>(noise_block(stream + 100), 0));
    auto x = b;
    EXPECT_TRUE(try_solve_positive(a, x));
    EXPECT_LT(std::sqrt(norm2(multiply(a, x) - b)), 1e-13);
    a(stream % 6, stream % 6).re *= -1;
    EXPECT_FALSE(try_solve_positive(a, x));
  }
}

TEST(Elimination, AZeroDiagonalIsDeclinedAndThenPivoted) {
  auto a = noise_block(7) + dagger(noise_block(7));
  for (int k = 0; k < 6; ++k) a(k, k) = {};
  Inverse<double> fast{a};
  Array<HalfSpinor<double>, 1> h{};
  EXPECT_FALSE(try_invert(fast.matrix, [](const auto&) {}));
  EXPECT_FALSE(try_solve(a, h));
  EXPECT_LT(inversion_error(a, invert_with_pivoting(a).matrix), 1e-13);
}

TEST(Elimination, DependentRowsAreSingular) {
  auto a = noise_block(8);
  for (int j = 0; j < 6; ++j) a(4, j) = 0.3 * a(1, j) - 1.7 * a(2, j);
  EXPECT_EQ(invert_with_pivoting(a).determinant2, 0);
}

TEST(EightReals, HaveNoSingularPoint) {
  std::vector<Matrix3> links;
  links.reserve(296);
  const Global rough = noise_matrices(4, 200, 10);
  for (int k = 0; k < 200; ++k) links.push_back(matrix_at(rough, k));
  const std::array<Complex<double>, 4> units{{{1, 0}, {-1, 0}, {0, 1}, {0, -1}}};
  for (int k = 0; k < 96; ++k) {  // every permutation matrix, with phases
    Matrix<double, 2, 3> top{};
    top(0, k % 3) = units[k / 6 % 4];
    top(1, (k + 1 + k / 3 % 2) % 3) = units[k / 24];
    links.push_back(stack(top, third_row(top)));
  }
  for (const Matrix3& u : links) {
    Array<double, 8> reals = to_eight_reals(u);
    EXPECT_LT(norm2(from_eight_reals(reals) - u), 1e-29);
    for (double& r : reals.values) {
      EXPECT_LE(std::abs(r), 1);
      r += 1e-5;
    }
    EXPECT_LT(std::sqrt(norm2(from_eight_reals(reals) - u)), 2e-4);
  }
}

TEST(Exponential, IsExactOnDiagonalGenerators) {
  for (const double angle : {0.0, 1e-10, -0.4, 3.0}) {  // two equal eigenvalues, and both signs of the determinant
    const Matrix3 u = exponential({{0, 0, 0, 0, 0, 0, angle, angle, -2 * angle}});
    EXPECT_NEAR(u(0, 0).re, std::cos(angle), 5e-15);
    EXPECT_NEAR(u(2, 2).im, std::sin(-2 * angle), 5e-15);
  }
}

TEST(Exponential, IsUnitaryAtZeroAndAtEqualEigenvaluesForBothSignsOfTheDeterminant) {
  const Matrix3 g = matrix_at(noise_matrices(6, 1, 10), 0);
  const AntiHermitian<double> degenerate{{0, 0, 0, 0, 0, 0, 1, 1, -2}};
  for (const auto& x : {degenerate, su3_part(g * to_matrix(degenerate) * dagger(g)), su3_part(g)}) {
    for (const double norm : {0.0, 1e-10, 1e-7, 1e-3, 0.5, 1.0, 3.0}) {
      for (const double sign : {1, -1}) {
        const Matrix3 u = exponential(sign * norm / std::sqrt(norm2(to_matrix(x))) * x);
        EXPECT_LT(distance_from_su3(u)[0], 1e-14) << sign * norm;
      }
    }
  }
}

TEST(Exponential, StaysInTheGroupAndComposes) {
  for (const double norm : {1e-10, 1e-3, 0.99, 3.0}) {
    auto x = su3_part(matrix_at(noise(5, 9), 0));
    x = norm / std::sqrt(norm2(to_matrix(x))) * x;
    const Matrix3 u = exponential(x);
    EXPECT_LT(distance_from_su3(u)[0], 1e-14);
    EXPECT_LT(distance_from_su3(u)[1], 1e-14);
    EXPECT_LT(std::sqrt(norm2(exponential(0.3 * x) * exponential(0.7 * x) - u)), 1e-14);
  }
}

}  // namespace
}  // namespace trefoil::test
