#include "options.hpp"
#include "runtime.hpp"

namespace trefoil::python {
namespace {

Links read_onto_new_lattice(GaugeReadOptions options, const Path& path, nb::handle comm) {
  const Communicator ranks = communicator_of(comm);
  const GaugeFileHeader header = inspect_gauge_file(ranks, path, options);
  const Lattice lattice(ranks, {.extents = header.extents, .boundary = header.boundary.value_or(options.boundary)});
  return read_gauge<double>(lattice, path, options);
}

}  // namespace

void bind_files(nb::module_& module) {
  using enum GaugeFormat;
  nb::enum_<GaugeFormat> formats(module, "GaugeFormat", "Of a gauge file.");
  for (const GaugeFormat format : {ildg, scidac, nersc, milc, openqcd, ddalphaamg, npy})
    formats.value(format_name(format), format);
  bind_options<GaugeReadOptions>(module, "For gauge files that are damaged or ambiguous.");
  bind_options<GaugeWriteOptions>(module, "How links are written.");
  using Header = GaugeFileHeader;
  bind_record<Header>(module, "GaugeFileHeader", "What a file says about its links.",
                      Member{"format", &Header::format, "As the content shows it."},
                      Member{"extents", &Header::extents, "Along x, y, z and t."},
                      Member{"precision", &Header::precision, "The bits of a stored real."},
                      Member{"note", &Header::note, "As it was given to `write_gauge`."},
                      Member{"boundary", &Header::boundary, "If the file states one."});

  def_with_options(
      module, "inspect_gauge_file",
      +[](GaugeReadOptions o, const Path& path, nb::handle comm) {
        return inspect_gauge_file(communicator_of(comm), path, o);
      },
      "Reads the header of a gauge file.", "path"_a, "comm"_a = nb::none());
  def_with_options(module, "read_gauge", read_onto_new_lattice,
                   "Reads and verifies a gauge file of any format, onto a new lattice of its extents.", "path"_a,
                   "comm"_a = nb::none());
  def_with_options(
      module, "read_gauge",
      +[](GaugeReadOptions o, const Lattice& lattice, const Path& path) {
        return read_gauge<double>(lattice, path, o);
      },
      "The same, onto a lattice that you have.", "lattice"_a, "path"_a);
  def_with_options(
      module, "read_gauge", +[](GaugeReadOptions o, Links& u, const Path& path) { read_gauge(u, path, o); },
      "The same, into links that you have. Their operators follow.", "u"_a, "path"_a);
  def_with_options(
      module, "write_gauge",
      +[](const GaugeWriteOptions& o, const Path& path, const Links& u) { write_gauge(path, u, o); },
      "Writes links. A file of that name is replaced, once the new one is whole and has been read back.", "path"_a,
      "u"_a);

  module.def("read_npy", read_npy, "field"_a, "path"_a, "Sets a field from a .npy file of the whole lattice.");
  module.def("write_npy", write_npy, "path"_a, "field"_a, "Writes the whole lattice as [t, z, y, x, ...].");
  module.def("read_vectors", read_vectors, "lattice"_a, "path"_a, "Reads vectors for a `Multigrid`.");
  module.def("write_vectors", write_vectors, "path"_a, "vectors"_a, "Writes those of `Multigrid.vectors`.");
}

}  // namespace trefoil::python
