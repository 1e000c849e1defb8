#include "options.hpp"
#include "runtime.hpp"

namespace trefoil::python {
namespace {

void bind_lattice_options(nb::module_& module) {
  nb::enum_<Parity>(module, "Parity", "A set of sites. A site is even if the sum of its coordinates is.")
      .value("even", Parity::even)
      .value("odd", Parity::odd)
      .value("both", Parity::both);
  nb::enum_<Transport>(module, "Transport", "How halos reach MPI.")
      .value("automatic", Transport::automatic, "Direct if MPI says that it takes device memory.")
      .value("staged", Transport::staged, "Through the host.")
      .value("direct", Transport::direct, "From device memory.");
  nb::enum_<Placement>(module, "Placement", "Which block a rank gets.")
      .value("x_fastest", Placement::x_fastest, "Rank numbers run fastest along x.")
      .value("by_node", Placement::by_node, "The blocks of a node adjoin.");
  nb::enum_<BoundaryKind> kinds(module, "BoundaryKind", "How a lattice ends in time; sf is Schroedinger functional.");
  for (const BoundaryKind kind : boundary_kinds) kinds.value(boundary_name(kind), kind);
  bind_options<TimeBoundary>(module, "The boundary of a lattice in time.");
  bind_options<LatticeOptions>(module, "How ranks share a lattice, and how it ends in time.");
  module.attr("antiperiodic") = nb::tuple(nb::cast(antiperiodic));
  module.attr("periodic") = nb::tuple(nb::cast(periodic));
}

std::tuple<nb::slice, nb::slice, nb::slice, nb::slice> block_slices(const Lattice& lattice) {
  const auto along = [&](int mu) {
    return nb::slice(lattice.origin()[mu], lattice.origin()[mu] + lattice.local_extents()[mu]);
  };
  return {along(3), along(2), along(1), along(0)};
}

}  // namespace

void bind_lattice(nb::module_& module) {
  bind_lattice_options(module);
  bind_record<MemoryUse>(module, "MemoryUse", "The device memory of one lattice on this rank.",
                         Member{"bytes", &MemoryUse::bytes, "Held now, with the idle scratch."},
                         Member{"peak_bytes", &MemoryUse::peak_bytes, "The most that was held."},
                         Member{"allocations", &MemoryUse::allocations, "How many have been made."});

  nb::class_<Lattice> type(module, "Lattice", "A four-dimensional lattice, cut into equal blocks, one for each rank.");
  def_with_options(
      type, "__init__",
      +[](LatticeOptions options, Lattice* self, const Coordinates& extents, nb::handle comm) {
        options.extents = extents;
        new (self) Lattice(communicator_of(comm), options);
      },
      "The extents are even, in the order x, y, z, t. `comm` may be a communicator of mpi4py; by default, all ranks.",
      "extents"_a, "comm"_a = nb::none());
  type.def_prop_ro("communicator", &Lattice::communicator, "Its ranks.")
      .def_prop_ro("extents", &Lattice::extents, "Of the whole lattice, along x, y, z and t.")
      .def_prop_ro("ranks", &Lattice::ranks, "Along each direction.")
      .def_prop_ro("local_extents", &Lattice::local_extents, "Of a block.")
      .def_prop_ro("origin", &Lattice::origin, "The coordinates of this rank's first site.")
      .def_prop_ro("block", block_slices, "`array[lattice.block]` is this rank's part of an array [t, z, y, x, ...].")
      .def_prop_ro("boundary", &Lattice::boundary, "In time.")
      .def_prop_ro("transport", &Lattice::transport, "The one in use.")
      .def_prop_ro("volume", &Lattice::volume, "The sites of the whole lattice.")
      .def_prop_ro("local_volume", &Lattice::local_volume, "The sites of a block.")
      .def("fence", &Lattice::fence, "Waits for the kernels that are under way.")
      .def("memory_use", &Lattice::memory_use, "On this rank.")
      .def("release_scratch", &Lattice::release_scratch, "Frees the pool of temporaries.")
      .def(
          "__eq__",
          [](const Lattice& lattice, nb::handle other) {
            return nb::isinstance<Lattice>(other) && lattice == nb::cast<Lattice>(other);
          },
          "other"_a.none(), "Whether their fields mix. Two that were made separately are not the same.");
  type.attr("__hash__") = nb::none();
}

}  // namespace trefoil::python
