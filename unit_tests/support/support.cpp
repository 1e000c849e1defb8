#include "support/support.hpp"

#include <unistd.h>

#include <algorithm>

#include "lattice/state.hpp"

namespace trefoil::test {
namespace {

using detail::coordinates_of;
using detail::site_number;

/// Calls `visit(local position, global position)` for each of the values on this rank.
template <class Visit>
void for_local_values(const Lattice& lattice, std::size_t per_site, const Visit& visit) {
  for (std::int64_t n = 0; n < lattice.local_volume(); ++n) {
    Coordinates x = coordinates_of(n, lattice.local_extents());
    for (int mu = 0; mu < 4; ++mu) x[mu] += lattice.origin()[mu];
    const std::int64_t global = site_number(x, lattice.extents());
    for (std::size_t k = 0; k < per_site; ++k) visit(n * per_site + k, global * per_site + k);
  }
}

}  // namespace

Lattice make_lattice(const Coordinates& extents, const TimeBoundary& boundary) {
  const bool direct = std::getenv("TREFOIL_TEST_GPU_AWARE_MPI") != nullptr;
  Lattice lattice(world(), {.extents = extents,
                            .ranks = grid(),
                            .transport = direct ? Transport::direct : Transport::staged,
                            .boundary = boundary});
  lattice.state().device.enable_poison();
  // The schedule of a large block on a GPU, which has the most steps. The property tests take the others too.
  lattice.state().overlaps_faces = true;
  lattice.state().large_hop = 0;
  return lattice;
}

Lattice small_lattice(const TimeBoundary& boundary) {
  Coordinates extents{2, 4, 2, 4};
  for (int mu = 0; mu < 4; ++mu) extents[mu] = grid()[mu] > 1 ? 2 * grid()[mu] : extents[mu];
  return make_lattice(extents, boundary);
}

Coordinates sufficient(const Lattice& lattice, Coordinates radius, int depth) {
  for (int mu = 0; mu < 4; ++mu) {
    radius[mu] = std::clamp(radius[mu], grid()[mu] > 1 ? depth : 0, lattice.local_extents()[mu]);
  }
  return radius;
}

void scatter(Field& field, const Global& values) {
  const Lattice& lattice = field.lattice();
  Global local(values.size() / lattice.communicator().size());
  for_local_values(lattice, values.size() / lattice.volume(),
                   [&](auto here, auto there) { local[here] = values[there]; });
  field.upload(local);
}

Global gather(const Field& field) {
  const Lattice& lattice = field.lattice();
  const Global local = field.download();
  Global values(local.size() * lattice.communicator().size());
  for_local_values(lattice, values.size() / lattice.volume(),
                   [&](auto here, auto there) { values[there] = local[here]; });
  MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(2 * values.size()), MPI_DOUBLE, MPI_SUM,
                lattice.communicator().handle());
  return values;
}

Global noise(int stream, std::size_t count) {
  std::uint64_t counter = static_cast<std::uint64_t>(stream) << 32;
  const auto next = [&] {
    std::uint64_t z = ++counter * 0x9E3779B97F4A7C15;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
    return static_cast<double>((z ^ (z >> 31)) >> 11) * 0x1p-52 - 1;
  };
  Global values(count);
  for (auto& z : values) z = {next(), next()};
  return values;
}

Global noise_matrices(int stream, std::size_t count, double width) {
  Global values = noise(stream, 9 * count);
  for (std::int64_t i = 0; i < static_cast<std::int64_t>(count); ++i) {
    set_matrix(values, i, project_su3(detail::identity<double, 3>() + width * matrix_at(values, i)));
  }
  return values;
}

Matrix3 matrix_at(const Global& values, std::int64_t item) {
  Matrix3 m{};
  for (int k = 0; k < 9; ++k) m[k] = {values[9 * item + k].real(), values[9 * item + k].imag()};
  return m;
}

void set_matrix(Global& values, std::int64_t item, const Matrix3& m) {
  for (int k = 0; k < 9; ++k) values[9 * item + k] = {m[k].re, m[k].im};
}

std::int64_t neighbour(const Lattice& lattice, std::int64_t site, int mu, int by) {
  Coordinates x = coordinates_of(site, lattice.extents());
  x[mu] = (x[mu] + by + 2 * lattice.extents()[mu]) % lattice.extents()[mu];
  return site_number(x, lattice.extents());
}

std::complex<double> gamma_product(int mu, int nu, int row, int column) {
  constexpr std::complex<double> i(0, 1);
  static const std::array<std::array<std::complex<double>, 16>, 4> gamma{{
      {0, 0, 0, i, 0, 0, i, 0, 0, -i, 0, 0, -i, 0, 0, 0},
      {0, 0, 0, -1, 0, 0, 1, 0, 0, 1, 0, 0, -1, 0, 0, 0},
      {0, 0, i, 0, 0, 0, 0, -i, -i, 0, 0, 0, 0, i, 0, 0},
      {0, 0, 1, 0, 0, 0, 0, 1, 1, 0, 0, 0, 0, 1, 0, 0},
  }};
  std::complex<double> sum = 0;
  for (int k = 0; k < 4; ++k) sum += gamma[mu][4 * row + k] * gamma[nu][4 * k + column];
  return sum;
}

double distance(const Global& a, const Global& b) {
  double gap = 0;
  double size = 0;
  for (std::size_t k = 0; k < b.size(); ++k) {
    gap += std::norm(a.at(k) - b[k]);
    size += std::norm(b[k]);
  }
  return gap == 0 ? 0 : std::sqrt(gap / size);
}

TemporaryFile::TemporaryFile() {
  static int count = 0;
  int process = getpid();
  MPI_Bcast(&process, 1, MPI_INT, 0, world().handle());
  path = testing::TempDir() + "trefoil 12:00 " + std::to_string(process) + "-" + std::to_string(++count) + ".npy";
}

TemporaryFile::~TemporaryFile() {
  MPI_Barrier(world().handle());
  std::error_code ignored;
  if (world().rank() == 0) std::filesystem::remove(path, ignored);
  MPI_Barrier(world().handle());
}

void expect_error(const std::string& text, const std::function<void()>& work) {
  try {
    work();
    ADD_FAILURE() << "no error; expected one with \"" << text << '"';
  } catch (const Error& error) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, text, error.what());
  }
}

std::vector<Variant> reference_quarks() {
  return {{"clover", {.kappa = 0.125, .csw = 1.3}},
          {"twisted", {.kappa = 0.125, .csw = 1.3, .mu = 0.07}},
          {"twisted+theta", twisted_quarks}};
}

std::vector<Variant> in_all_schemes(const DiracParameters& quarks) {
  return {{"none", with_scheme(quarks, EvenOdd::none)},
          {"asymmetric/even", with_scheme(quarks, EvenOdd::asymmetric, Parity::even)},
          {"asymmetric/odd", with_scheme(quarks, EvenOdd::asymmetric, Parity::odd)},
          {"symmetric/even", with_scheme(quarks, EvenOdd::symmetric, Parity::even)},
          {"symmetric/odd", with_scheme(quarks, EvenOdd::symmetric, Parity::odd)}};
}

std::vector<Variant> all_operators() {
  std::vector<Variant> all;
  for (const auto& [kind, quarks] : std::vector<Variant>{{"wilson", {.kappa = 0.12}},
                                                         {"twisted wilson", {0.12, 0, 0.07, twisted_quarks.theta}},
                                                         {"clover", {0.125, 1.3}},
                                                         {"twisted clover", twisted_quarks}}) {
    for (const auto& [scheme, parameters] : in_all_schemes(quarks)) {
      all.push_back({(kind + ' ').append(scheme), parameters});
    }
  }
  return all;
}

}  // namespace trefoil::test
