#include <fmt/core.h>

#include "cli/commands.hpp"
#include "trefoil/field/random.hpp"
#include "trefoil/gauge/observables.hpp"
#include "trefoil/gauge/update.hpp"

namespace trefoil::cli {

LoadedGauge load_gauge(const Communicator& comm, const Arguments& arguments) {
  const std::string& path = arguments.gauge;
  GaugeReadOptions options = arguments.read;
  Coordinates extents = options.extents.value_or(Coordinates{8, 8, 8, 8});
  if (!path.empty()) {
    const GaugeFileHeader header = inspect_gauge_file(comm, path, options);
    extents = header.extents;
    options.format = header.format;
  }
  LoadedGauge gauge{GaugeField<double>(Lattice(
                        comm, {.extents = extents, .ranks = arguments.ranks, .transport = arguments.transport})),
                    {}};
  if (path.empty()) {
    draw_links(gauge.u, {.width = 0.43});
    return gauge;
  }

  gauge.file = read_gauge(gauge.u, path, options);
  if (gauge.file.checksum == Checksum::wrong) {
    warn(comm, path + ": the links do not match the file's checksum or plaquette");
  }
  if (arguments.remove_signs && remove_boundary_signs(gauge.u) == periodic) {
    warn(comm, path + ": the links carry no boundary sign");
  }
  if (arguments.project) project_su3(gauge.u);
  constexpr double rounding = 1e-4;  // sound 32-bit files are off by a few 1e-6
  const LinkDeviation off = link_deviation(gauge.u);
  if (off.unitarity > rounding) {
    warn(comm, fmt::format("{}: links are off unitarity by up to {:.2g}; --project moves them onto SU(3)", path,
                           off.unitarity));
  } else if (off.determinant > rounding) {
    warn(comm, fmt::format("{}: determinants are off 1 by up to {:.2g}. If the links carry a boundary sign or phase, "
                           "--remove-signs or --theta 0,0,0,0 keeps it from being applied twice",
                           path, off.determinant));
  }
  return gauge;
}

Report run_info(const Communicator& comm, const Arguments& arguments) {
  const auto [u, file] = load_gauge(comm, arguments);
  const char* checksum = file.checksum == Checksum::good ? "good" : file.checksum == Checksum::none ? "none" : "wrong";
  return {{"format", format_name(file.format)}, {"extents", file.extents},     {"precision", file.precision},
          {"plaquette", plaquette(u)},          {"link_trace", link_trace(u)}, {"checksum", checksum}};
}

Report run_convert(const Communicator& comm, const Arguments& arguments) {
  write_gauge(arguments.out, load_gauge(comm, arguments).u, arguments.write);
  return run_info(comm, {.ranks = arguments.ranks,
                         .transport = arguments.transport,
                         .gauge = arguments.out,
                         .read = {.format = arguments.write.format}});
}

}  // namespace trefoil::cli
