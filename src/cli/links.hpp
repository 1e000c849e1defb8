// The links that a command works on.
#pragma once

#include "arguments.hpp"
#include "trefoil/ensemble/chain.hpp"
#include "trefoil/gauge/smeared_links.hpp"

namespace trefoil::cli {

/// What links are read for, which decides what is done about ones that are not in SU(3).
enum class LinkUse {
  describe,  ///< they stay as they are stored, with a warning
  copy,      ///< likewise, but what is no gauge field is refused
  compute,   ///< also, a folded boundary sign is moved out of the links and into theta
};

struct LoadedGauge {
  GaugeField<double> u;
  GaugeFileReport file{};
  Theta theta{};  ///< gives quarks on `u` the boundary that the arguments ask for
};

/// The gauge file that the arguments name, or the built-in field.
LoadedGauge load_gauge(const Communicator& comm, const Arguments& arguments, LinkUse use);

struct LoadedOperator {
  StoutSmearing stout;
  SmearedLinks links;
  CloverDirac<double> m;  ///< on the smeared links
};

/// The operator that the arguments ask for, on those links.
LoadedOperator load_operator(const Communicator& comm, const Arguments& arguments);

/// The ranks, the transport, the warnings and the reading of a start file. It refers to both arguments.
ChainOptions chain_options(const Communicator& comm, const Arguments& arguments);

}  // namespace trefoil::cli
