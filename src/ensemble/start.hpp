// The lattice and the first links of a run.
#pragma once

#include "ensemble/run_file.hpp"
#include "trefoil/ensemble/chain.hpp"

namespace trefoil::detail {

/// For the links of a checkpoint. It refuses extents that are not the run file's.
Coordinates extents_of_checkpoint(const RunSettings& run, const GaugeFileHeader& header);
Lattice lattice_of_checkpoint(const Communicator& comm, const RunSettings& run, const ChainOptions& options,
                              const GaugeFileHeader& header);

/// Those of a new chain. Only a hot start uses the seed.
GaugeField<double> start_links(const Communicator& comm, const RunSettings& run, const ChainOptions& options,
                               std::uint64_t seed);

}  // namespace trefoil::detail
