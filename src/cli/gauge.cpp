// `trefoil info` and `trefoil convert`.
#include "commands.hpp"
#include "links.hpp"
#include "outputs.hpp"
#include "trefoil/gauge/observables.hpp"

namespace trefoil::cli {

Report run_info(const Communicator& comm, const Arguments& arguments) {
  const LoadedGauge gauge = load_gauge(comm, arguments, LinkUse::describe);
  const GaugeFileReport& file = gauge.file;
  const char* checksum = file.checksum == Checksum::good ? "good" : file.checksum == Checksum::none ? "none" : "wrong";
  Report report{{"format", format_name(file.format)}, {"extents", file.extents},
                {"precision", file.precision},        {"plaquette", plaquette(gauge.u)},
                {"link_trace", link_trace(gauge.u)},  {"checksum", checksum}};
  if (const BoundaryKind kind = gauge.u.lattice().boundary().kind; kind != BoundaryKind::periodic)
    report.emplace_back("boundary", boundary_name(kind));
  return report;
}

Report run_convert(const Communicator& comm, const Arguments& arguments) {
  TimeBoundary boundary;
  {
    const LoadedGauge gauge = load_gauge(comm, arguments, LinkUse::copy);
    boundary = gauge.u.lattice().boundary();
    write_gauge(replaceable(comm, arguments.out, arguments), gauge.u, arguments.write);
  }
  return run_info(comm, {.ranks = arguments.ranks,
                         .transport = arguments.transport,
                         .gauge = arguments.out,
                         .read = {.format = arguments.write.format, .boundary = boundary}});
}

}  // namespace trefoil::cli
