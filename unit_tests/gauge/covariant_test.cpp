#include "support/support.hpp"

namespace trefoil::test {
namespace {

template <class Stored, class Link>
void expect_reference_shifts(const Lattice& lattice, const GaugeOptions& options, double tolerance) {
  const auto u = noise_links<Link>(lattice, options);
  const auto psi = noise_spinor<Stored>(lattice);
  SpinorField<Stored> whole(lattice);
  SpinorField<Stored> by_parts(lattice);
  for (int mu = 0; mu < 4; ++mu) {
    for (const Shift shift : {Shift::forward, Shift::backward}) {
      covariant_shift(whole, u, psi, mu, shift);
      expect_reference(
          std::string("covariant_shift/") + "xyzt"[mu] + (shift == Shift::forward ? "/forward" : "/backward"), whole,
          tolerance);
      auto even = by_parts.part(Parity::even);
      auto odd = by_parts.part(Parity::odd);
      covariant_shift(even, u, psi.part(Parity::odd), mu, shift);
      covariant_shift(odd, u, psi.part(Parity::even), mu, shift);
      EXPECT_TRUE(by_parts.download() == whole.download());
    }
  }
}

TEST(CovariantShift, MatchesTheReferenceInEveryStorage) {
  const Lattice lattice = make_lattice();
  const Coordinates forced = sufficient(lattice, {1, 2, 0, 1});
  expect_reference_shifts<double, double>(lattice, {}, 1e-11);
  expect_reference_shifts<double, double>(lattice, {LinkFormat::reals12, forced}, 1e-11);
  expect_reference_shifts<double, double>(lattice, {LinkFormat::reals8}, 1e-11);
  expect_reference_shifts<float, float>(lattice, {LinkFormat::reals8, forced}, 1e-6);
  expect_reference_shifts<float, double>(lattice, {}, 1e-6);
  expect_reference_shifts<double, Fixed16>(lattice, {LinkFormat::reals18, forced}, 2e-4);
  expect_reference_shifts<Fixed16, Fixed16>(lattice, {LinkFormat::reals12, forced}, 2e-4);
  expect_reference_shifts<Fixed16, Fixed16>(lattice, {LinkFormat::reals8}, 2e-4);
  expect_reference_shifts<Fixed16, float>(lattice, {LinkFormat::reals12}, 2e-4);
}

TEST(CovariantShift, MakesTheDerivativeAndTheLaplacianOnBatches) {
  const Lattice lattice = small_lattice();
  const auto u = noise_links(lattice);
  const Theta& theta = twisted_quarks.theta;
  SpinorField<double> psi(lattice, {.batch = 3});
  draw_gaussian(psi, 1);
  auto sum = psi;
  auto forward = psi;
  auto backward = psi;
  auto result = psi;
  set_zero(sum);
  for (int mu = 0; mu < 4; ++mu) {
    for (int i = 0; i < 3; ++i) {
      auto member = forward.member(i);
      covariant_shift(member, u, psi.member(i), mu, Shift::forward, theta);
    }
    covariant_shift(result, u, forward, mu, Shift::backward, theta);
    EXPECT_LT(distance(result, psi), 1e-15);
    covariant_shift(backward, u, psi, mu, Shift::backward, theta);
    for (const auto* term : {&forward, &backward}) axpby(sum, 1, *term, 1);
    axpby(sum, -2, psi, 1);
    covariant_derivative(result, u, psi, mu, theta);
    axpby(forward, -0.5, backward, 0.5);
    axpby(result, -1, forward, 1);
    EXPECT_LT(norm2(result), 1e-30 * norm2(psi));
    if (mu < 2) continue;
    laplacian(result, u, psi, mu == 2 ? Directions::spatial : Directions::all, theta);
    EXPECT_LT(distance(result, sum), 1e-15);
  }
  expect_error("direction 4", [&] { covariant_derivative(result, u, psi, 4); });
  expect_error("shares storage", [&] { laplacian(psi, u, psi, Directions::all); });
  expect_error("batches differ", [&] { covariant_derivative(result, u, noise_spinor(lattice), 0); });
}

TEST(GaussianSmearing, DampsAPlaneWaveByItsEigenvalue) {
  const Lattice lattice = make_lattice();
  const Theta theta{0.3, 0, 0.5, 1};
  const std::array momentum{0.3 * M_PI / 4, 2 * M_PI / 6, 2.5 * M_PI / 8, 0.7};
  Global wave(12 * lattice.volume());
  for (std::size_t k = 0; k < wave.size(); ++k) {
    double phase = 0;
    for (std::size_t mu = 0, n = k / 12; mu < 4; n /= lattice.extents()[mu++]) {
      phase += momentum[mu] * static_cast<double>(n % lattice.extents()[mu]);
    }
    wave[k] = std::polar(1.0, phase);
  }
  SpinorField<double> psi(lattice);
  scatter(psi, wave);
  const GaugeField<Fixed16> unit(lattice, {LinkFormat::reals8});
  gaussian_smear(psi, unit, {.width = 2, .steps = 7, .theta = theta});
  double eigenvalue = 0;
  for (int mu = 0; mu < 3; ++mu) eigenvalue += 2 * std::cos(momentum[mu]) - 2;
  for (auto& z : wave) z *= std::pow(1 + eigenvalue / 7, 7);
  EXPECT_LT(distance(gather(psi), wave), 1e-14);
  expect_error("needs at least 6 steps", [&] { gaussian_smear(psi, unit, {.width = 2, .steps = 5}); });
}

}  // namespace
}  // namespace trefoil::test
