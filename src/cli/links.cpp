#include "links.hpp"

#include <fmt/core.h>

#include <string>

#include "report.hpp"
#include "trefoil/core/error.hpp"
#include "trefoil/field/random.hpp"
#include "trefoil/gauge/diagnosis.hpp"
#include "trefoil/gauge/observables.hpp"
#include "trefoil/gauge/update.hpp"

namespace trefoil::cli {
namespace {

/// With the signs gone, the links can be projected, evolved and kept in 16 bits like any others.
void move_signs_into_theta(LoadedGauge& gauge, const std::string& path) {
  const Theta asked = gauge.theta;
  const Theta folded = remove_boundary_signs(gauge.u);
  bool undone = false;
  for (int mu = 0; mu < 4; ++mu) {
    if (folded[mu] == 0) continue;
    if (asked[3] == 0 && asked[mu] == 0) {  // the links are to bring their own boundary
      gauge.theta[mu] = 1;
    } else {
      undone = true;
    }
  }
  if (undone)
    tell(gauge.u.lattice().communicator(), path + ": removed the boundary sign that is folded into its links");
}

/// What is odd about the links, or nothing.
std::string oddity(const GaugeField<double>& u, LinkUse use) {
  constexpr double rounding = 1e-4;  // sound 32-bit files are off by a few 1e-6
  const LinkDeviation off = link_deviation(u);
  const auto [defect, cause] = diagnose_links(u);
  if (defect == LinkDefect::not_unitary) {
    return fmt::format("links are off unitarity by up to {:.2g}. {}", off.unitarity, cause);
  }
  if (off.unitarity > rounding) {
    return fmt::format("links are off unitarity by up to {:.2g}; --project moves them onto SU(3)", off.unitarity);
  }
  if (off.determinant <= rounding) return "";
  const std::string fact = fmt::format("determinants are off 1 by up to {:.2g}", off.determinant);
  if (defect == LinkDefect::none) return fact + "; --project moves the links onto SU(3)";
  if (use == LinkUse::compute) return "";  // theta has taken their phases as the boundary
  if (defect == LinkDefect::boundary_sign)
    return fact + ". The links carry a boundary sign, which --remove-signs undoes";
  return fact + ". The links probably carry a boundary phase, which --theta 0,0,0,0 takes as the boundary";
}

}  // namespace

LoadedGauge load_gauge(const Communicator& comm, const Arguments& arguments, LinkUse use) {
  const std::string& path = arguments.gauge;
  GaugeReadOptions options = arguments.read;
  Coordinates extents = options.extents.value_or(Coordinates{8, 8, 8, 8});
  if (!path.empty()) {
    const GaugeFileHeader header = inspect_gauge_file(comm, path, options);
    extents = header.extents;
    options.format = header.format;
    if (use != LinkUse::compute && !arguments.boundary_is_given)
      options.boundary = header.boundary.value_or(options.boundary);
  }
  const Lattice lattice(comm, {.extents = extents,
                               .ranks = arguments.ranks,
                               .transport = arguments.transport,
                               .boundary = options.boundary,
                               .placement = Placement::by_node});
  LoadedGauge gauge{.u = GaugeField<double>(lattice), .theta = arguments.dirac.theta};
  if (path.empty()) {
    draw_links(gauge.u, {.width = 0.43});
    return gauge;
  }

  gauge.file = read_gauge(gauge.u, path, options);
  if (gauge.file.checksum == Checksum::wrong) {
    warn(comm, path + ": the links do not match the file's checksum or plaquette");
  }
  try {
    if (use != LinkUse::describe || arguments.boundary_is_given)
      check_links(gauge.u, use == LinkUse::compute ? gauge.theta : periodic);
  } catch (const Error& error) {
    throw Error(path + ": " + error.what());
  }
  if (arguments.remove_signs) {
    if (remove_boundary_signs(gauge.u) == periodic) warn(comm, path + ": the links carry no boundary sign");
  } else if (use == LinkUse::compute) {
    move_signs_into_theta(gauge, path);
  }
  if (arguments.project) project_su3(gauge.u);
  if (const std::string odd = oddity(gauge.u, use); !odd.empty()) warn(comm, path + ": " + odd);
  return gauge;
}

LoadedOperator load_operator(const Communicator& comm, const Arguments& arguments) {
  const LoadedGauge gauge = load_gauge(comm, arguments, LinkUse::compute);
  const SmearedLinks links(gauge.u, arguments.stout);
  DiracParameters quarks = arguments.dirac;
  quarks.theta = gauge.theta;
  return {arguments.stout, links, {links.smeared(), quarks}};
}

ChainOptions chain_options(const Communicator& comm, const Arguments& arguments) {
  const auto read_start = [&](const std::filesystem::path& file, const GaugeReadOptions& stated) {
    Arguments start = arguments;
    start.gauge = file;
    start.read.extents = stated.extents;
    start.read.boundary = stated.boundary;
    return load_gauge(comm, start, LinkUse::compute).u;
  };
  return {.ranks = arguments.ranks,
          .transport = arguments.transport,
          .note = [&](const std::string& text) { warn(comm, text); },
          .read_start = read_start};
}

}  // namespace trefoil::cli
