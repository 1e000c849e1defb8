#include "ensemble/start.hpp"

#include "core/collective.hpp"
#include "core/fail.hpp"
#include "io/input_file.hpp"
#include "lattice/boundary.hpp"
#include "trefoil/field/random.hpp"
#include "trefoil/gauge/diagnosis.hpp"
#include "trefoil/gauge/update.hpp"
#include "trefoil/io/gauge_file.hpp"

namespace trefoil::detail {
namespace {

Lattice lattice_for(const Communicator& comm, const Coordinates& extents, const RunSettings& run,
                    const ChainOptions& options) {
  return {comm,
          {.extents = extents,
           .ranks = options.ranks,
           .transport = options.transport,
           .boundary = run.boundary,
           .placement = Placement::by_node}};
}

GaugeField<double> read_start_file(const Communicator& comm, const RunSettings& run, const ChainOptions& options) {
  const GaugeReadOptions stated{.extents = run.extents, .boundary = run.boundary};
  if (options.read_start) {
    GaugeField<double> u = options.read_start(run.start, stated);
    if (u.lattice().boundary() != run.boundary)
      fail("{}: read_start gave a lattice with another boundary", run.start.string());
    if (const Coordinates& found = u.lattice().extents(); run.extents.value_or(found) != found) {
      fail("{}: read_start gave the extents {}, not {}", run.start.string(), to_text(found), to_text(*run.extents));
    }
    return u;
  }
  const Coordinates extents = inspect_gauge_file(comm, run.start, stated).extents;
  GaugeField<double> u = read_gauge<double>(lattice_for(comm, extents, run, options), run.start);
  naming(run.start, [&] { check_links(u); });
  if (remove_boundary_signs(u) != periodic && options.note) {
    const char* text = ": removed the boundary sign that is folded into its links";
    on_first_rank(comm, [&] { options.note(run.start.string() + text); });
  }
  return u;
}

}  // namespace

Coordinates extents_of_checkpoint(const RunSettings& run, const GaugeFileHeader& header) {
  if (header.boundary.value_or(run.boundary) != run.boundary) {
    fail("{}: its chain has the boundary {}, not {}", run.output.string(), to_text(*header.boundary),
         to_text(run.boundary));
  }
  const Coordinates& extents = header.extents;
  if (run.extents.value_or(extents) == extents) return extents;
  fail("{}: its chain has the extents {}, not {}", run.output.string(), to_text(extents), to_text(*run.extents));
}

Lattice lattice_of_checkpoint(const Communicator& comm, const RunSettings& run, const ChainOptions& options,
                              const GaugeFileHeader& header) {
  return lattice_for(comm, extents_of_checkpoint(run, header), run, options);
}

GaugeField<double> start_links(const Communicator& comm, const RunSettings& run, const ChainOptions& options,
                               std::uint64_t seed) {
  if (!run.start.empty()) return read_start_file(comm, run, options);
  GaugeField<double> u(lattice_for(comm, *run.extents, run, options));
  if (run.hot) draw_links(u, {.width = 2, .seed = seed});
  return u;
}

}  // namespace trefoil::detail
