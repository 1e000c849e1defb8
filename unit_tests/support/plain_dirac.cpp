#include "support/plain_dirac.hpp"

#include "lattice/rank_grid.hpp"

namespace trefoil::test {
namespace {

constexpr std::array<std::array<int, 2>, 6> planes{{{0, 1}, {0, 2}, {0, 3}, {1, 2}, {1, 3}, {2, 3}}};

Matrix3 leaves(const Lattice& lattice, const Global& u, std::int64_t site, int mu, int nu) {
  const std::array<std::array<int, 2>, 4> loop{{{mu, 1}, {nu, 1}, {mu, -1}, {nu, -1}}};
  Matrix3 q{};
  for (int first = 0; first < 4; ++first) {
    Matrix3 leaf = detail::identity<double, 3>();
    for (int k = 0; k < 4; ++k) {
      const auto [direction, by] = loop[(first + k) % 4];
      const std::int64_t next = neighbour(lattice, site, direction, by);
      leaf = leaf * (by > 0 ? matrix_at(u, 4 * site + direction) : dagger(matrix_at(u, 4 * next + direction)));
      site = next;
    }
    q = q + leaf;
  }
  return q;
}

}  // namespace

Global plain_field_strength(const Lattice& lattice, const Global& u) {
  Global f(54 * lattice.volume());
  for (std::int64_t item = 0; item < 6 * lattice.volume(); ++item) {
    const Matrix3 q = leaves(lattice, u, item / 6, planes[item % 6][0], planes[item % 6][1]);
    set_matrix(f, item, 0.125 * (q - dagger(q)));
  }
  return f;
}

Global plain_clover_term(const Global& f, double coefficient) {
  Global a(f.size() / 54 * 72);
  for (int k = 0; k < 72; ++k) {
    const int row = k / 6;
    const int column = k % 6 + row / 6 * 6;
    for (std::size_t site = 0; row == column && site < f.size() / 54; ++site) a[72 * site + k] = 1;
    for (int plane = 0; plane < 6; ++plane) {
      const auto weight = coefficient * gamma_product(planes[plane][0], planes[plane][1], row / 3, column / 3);
      for (std::size_t site = 0; site < f.size() / 54; ++site) {
        a[72 * site + k] -= weight * f[9 * (6 * site + plane) + 3 * (row % 3) + column % 3];
      }
    }
  }
  return a;
}

std::array<std::complex<double>, 12> PlainDirac::shifted(const Global& psi, std::int64_t site, int mu, int by) const {
  const std::int64_t next = neighbour(lattice_, site, mu, by);
  const int x = detail::coordinates_of(site, lattice_.extents())[mu] + by;
  const std::complex<double> phase =
      x < 0 || x == lattice_.extents()[mu] ? std::polar(1.0, by * M_PI * quarks_.theta[mu]) : 1;
  std::array<std::complex<double>, 12> out{};
  for (int a = 0; a < 3; ++a) {
    for (int b = 0; b < 3; ++b) {
      const auto link =
          phase * (by > 0 ? u_[36 * site + 9 * mu + 3 * a + b] : std::conj(u_[36 * next + 9 * mu + 3 * b + a]));
      for (int spin = 0; spin < 4; ++spin) out[3 * spin + a] += link * psi[12 * next + 3 * spin + b];
    }
  }
  return out;
}

Global PlainDirac::operator()(const Global& psi, Adjoint adjoint) const {
  const double sign = adjoint == Adjoint::yes ? -1 : 1;
  const std::complex<double> twist(0, 2 * sign * quarks_.kappa * quarks_.mu);
  Global out(psi.size());
  for (std::size_t k = 0; k < psi.size(); ++k) {
    out[k] = (k % 12 < 6 ? twist : -twist) * psi[k];
    for (std::size_t j = 0; j < 6; ++j) out[k] += a_[6 * k + j] * psi[k / 6 * 6 + j];
  }
  for (int mu = 0; mu < 4; ++mu) {
    for (const int by : {1, -1}) {
      std::array<std::complex<double>, 16> spin{};  // 1 -+ gamma_mu; gamma_t swaps the upper and the lower spins
      for (int s = 0; s < 16; ++s) {
        spin[s] = (s / 4 == s % 4 ? 1.0 : 0.0) - sign * by * gamma_product(mu, 3, s / 4, (s + 2) % 4);
      }
      for (std::int64_t site = 0; site < lattice_.volume(); ++site) {
        const auto moved = shifted(psi, site, mu, by);
        for (int k = 0; k < 48; ++k) {
          out[12 * site + k / 12 * 3 + k % 3] -= quarks_.kappa * spin[k / 3] * moved[k % 12];
        }
      }
    }
  }
  return out;
}

}  // namespace trefoil::test
