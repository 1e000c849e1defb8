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
  return {{"format", format_name(file.format)}, {"extents", file.extents},           {"precision", file.precision},
          {"plaquette", plaquette(gauge.u)},    {"link_trace", link_trace(gauge.u)}, {"checksum", checksum}};
}

Report run_convert(const Communicator& comm, const Arguments& arguments) {
  {
    const LoadedGauge gauge = load_gauge(comm, arguments, LinkUse::copy);
    write_gauge(replaceable(comm, arguments.out, arguments), gauge.u, arguments.write);
  }
  return run_info(comm, {.ranks = arguments.ranks,
                         .transport = arguments.transport,
                         .gauge = arguments.out,
                         .read = {.format = arguments.write.format}});
}

}  // namespace trefoil::cli
