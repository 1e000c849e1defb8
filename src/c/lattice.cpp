// The runtime, messages, lattices and layouts.
#include <algorithm>
#include <array>
#include <cstdio>

#include "handles.hpp"

using namespace trefoil;
using namespace trefoil::c;

namespace {

thread_local std::array<char, 2048> message{};  // so that keeping one cannot fail

}  // namespace

trefoil_status c::failure(const char* text, trefoil_status status) noexcept {
  std::snprintf(message.data(), message.size(), "%s", text);
  return status;
}

const char* trefoil_message() { return message.data(); }

trefoil_status trefoil_runtime_create(trefoil_runtime** runtime) {
  return create(runtime, [] { return Runtime(); });
}
void trefoil_runtime_destroy(trefoil_runtime* runtime) { delete runtime; }

trefoil_lattice_options trefoil_default_lattice_options() { return {}; }
trefoil_status trefoil_lattice_create(trefoil_lattice** lattice, MPI_Comm comm,
                                      const trefoil_lattice_options* options) {
  return create(lattice, [&] {
    LatticeOptions translated{four(given(options)->extents)};
    if (options->ranks != nullptr) translated.ranks = four(options->ranks);
    if (options->position != nullptr) translated.position = four(options->position);
    if (options->stage_halos != 0 && options->gpu_aware_mpi != 0) throw Error("stage_halos excludes gpu_aware_mpi");
    if (options->stage_halos != 0) translated.transport = Transport::staged;
    if (options->gpu_aware_mpi != 0) translated.transport = Transport::direct;
    using enum BoundaryKind;
    translated.boundary = {chosen("the boundary", options->boundary, {periodic, open, sf, open_sf}),
                           std::to_array(options->sf_angles)};
    return Lattice(Communicator(comm), translated);
  });
}
trefoil_status trefoil_lattice_create_fortran(trefoil_lattice** lattice, MPI_Fint comm,
                                              const trefoil_lattice_options* options) {
  return trefoil_lattice_create(lattice, MPI_Comm_f2c(comm), options);
}
trefoil_status trefoil_lattice_block(int* origin, int* local_extents, const trefoil_lattice* lattice) {
  return guarded([&] {
    given(local_extents);
    std::copy_n(of(lattice).origin().begin(), 4, given(origin));
    std::copy_n(of(lattice).local_extents().begin(), 4, local_extents);
  });
}
void trefoil_lattice_destroy(trefoil_lattice* lattice) { delete lattice; }

trefoil_status trefoil_layout_qdp(trefoil_layout** layout, const trefoil_lattice* lattice) {
  return create(layout, [&] { return qdp_layout(of(lattice)); });
}
trefoil_status trefoil_layout_milc(trefoil_layout** layout, const trefoil_lattice* lattice) {
  return create(layout, [&] { return milc_layout(of(lattice)); });
}
trefoil_status trefoil_layout_tmlqcd(trefoil_layout** layout, const trefoil_lattice* lattice, const double* theta) {
  return create(layout, [&] { return tmlqcd_layout(of(lattice), {*given(theta), theta[1], theta[2], theta[3]}); });
}
trefoil_status trefoil_layout_openqcd(trefoil_layout** layout, const trefoil_lattice* lattice, const int* ipt) {
  return create(layout, [&] { return openqcd_layout(of(lattice), {given(ipt), ipt + of(lattice).local_volume()}); });
}
void trefoil_layout_destroy(trefoil_layout* layout) { delete layout; }
