#pragma once

#include <gtest/gtest.h>

#include <complex>
#include <functional>
#include <string>
#include <vector>

#include "algebra/su3.hpp"
#include "trefoil/trefoil.hpp"

namespace trefoil::test {

const Communicator& world();
const Coordinates& grid();

// Lattices on the grid of this run. All memory that must not be read before it is written holds NaN.
// Halos are staged, as on a GPU, unless TREFOIL_TEST_GPU_AWARE_MPI is set in the environment.

inline constexpr Coordinates reference_extents{4, 6, 8, 12};
Lattice make_lattice(const Coordinates& extents = reference_extents, const TimeBoundary& boundary = {});
/// 2,4,2,4 on one rank. Split directions have the local extent 2.
Lattice small_lattice(const TimeBoundary& boundary = {});
/// `radius`, but at least `depth` where the lattice is split and at most the local extent.
Coordinates sufficient(const Lattice& lattice, Coordinates radius, int depth = 1);

/// An array over the whole lattice, [t][z][y][x][...], which every rank holds.
using Global = std::vector<std::complex<double>>;
void scatter(Field& field, const Global& values);
Global gather(const Field& field);

/// Closed-form numbers with both parts in [-1, 1): SplitMix64 of (stream << 32) + position + 1.
Global noise(int stream, std::size_t count);
/// 1 + width noise, projected onto SU(3).
Global noise_matrices(int stream, std::size_t count, double width);

template <class Real = double>
GaugeField<Real> noise_links(const Lattice& lattice, const GaugeOptions& options = {}) {
  GaugeField<Real> u(lattice, options);
  scatter(u, noise_matrices(1, 4 * lattice.volume(), 0.3));
  if constexpr (FieldReal<Real>) impose_boundary(u);
  return u;
}

template <class Real = double>
SpinorField<Real> noise_spinor(const Lattice& lattice, Parity parity = Parity::both, int stream = 2) {
  SpinorField<Real> psi(lattice, {parity});
  scatter(psi, noise(stream, 12 * lattice.volume()));
  return psi;
}

/// One that `m` acts on. It does not vanish on slices without quarks.
template <class Real>
SpinorField<Real> noise_spinor(const CloverDirac<Real>& m) {
  SpinorField<Real> psi(m.links().lattice(), m.spinors());
  scatter(psi, noise(2, psi.lattice().volume() * 12 * psi.flavours()));
  return psi;
}

template <class Real>
SpinorField<Real> applied(const CloverDirac<Real>& m, const SpinorField<Real>& in, Adjoint adjoint = Adjoint::no) {
  SpinorField<Real> out(in.lattice(), {.parity = in.parity(), .flavours = in.flavours()});
  m.apply(out, in, adjoint);
  return out;
}

using Matrix3 = detail::ColourMatrix<double>;
Matrix3 matrix_at(const Global& values, std::int64_t item);
void set_matrix(Global& values, std::int64_t item, const Matrix3& m);
/// The number of the site at x + by mu.
std::int64_t neighbour(const Lattice& lattice, std::int64_t site, int mu, int by);
/// gamma_mu gamma_nu, from the DeGrand-Rossi matrices written out.
std::complex<double> gamma_product(int mu, int nu, int row, int column);

/// |a - b| / |b|; 0 if both are zero.
double distance(const Global& a, const Global& b);
inline double distance(const Field& a, const Field& b) { return distance(gather(a), gather(b)); }

/// A name that all ranks share. The file is removed at the end.
struct TemporaryFile {
  TemporaryFile();
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile();

  std::filesystem::path path;
};

/// Expects an Error whose message holds `text`.
void expect_error(const std::string& text, const std::function<void()>& work);

// reference_values.json holds the results of an independent NumPy program on the noise fields, on 4,6,8,12.

/// Compares a field's squared norm, and its overlap with noise stream 99, with an entry.
void expect_reference(const std::string& name, const Field& field, double tolerance = 1e-11);
void expect_reference(const std::string& name, double action, const Field& force, double tolerance = 1e-11);
double reference_number(const std::string& name);
std::vector<double> reference_list(const std::string& name);

struct Variant {
  std::string name;
  DiracParameters parameters;
};
/// "clover", "twisted" and "twisted+theta", as in the reference values.
std::vector<Variant> reference_quarks();
/// The given quarks in each of the five even-odd variants, named as "none" or "symmetric/odd".
std::vector<Variant> in_all_schemes(const DiracParameters& quarks);
/// Wilson, twisted, clover and twisted-clover quarks in each variant, the twisted ones with boundary phases.
std::vector<Variant> all_operators();

inline constexpr DiracParameters twisted_quarks{.kappa = 0.125, .csw = 1.3, .mu = 0.07, .theta = {0.3, -0.5, 0, 1}};
inline const SolverOptions precise{.tolerance = 1e-13};

inline DiracParameters with_scheme(DiracParameters quarks, EvenOdd even_odd, Parity parity = Parity::even) {
  quarks.even_odd = even_odd;
  quarks.parity = parity;
  return quarks;
}

}  // namespace trefoil::test
