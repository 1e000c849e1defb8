#include "cli/links.hpp"

#include "cli/report.hpp"
#include "field/link_survey.hpp"
#include "gauge/folded_boundary.hpp"
#include "io/input_file.hpp"
#include "trefoil/field/random.hpp"
#include "trefoil/gauge/update.hpp"

namespace trefoil::cli {
namespace {

using namespace detail;

/// With the signs gone, the links can be projected, evolved and kept in 16 bits like any others.
void move_signs_into_theta(LoadedGauge& gauge, const std::string& path) {
  const Theta asked = gauge.theta;
  const Theta folded = remove_boundary_signs(gauge.u);
  bool undone = false;
  for (int mu = 0; mu < 4; ++mu) {
    if (folded[mu] == 0) continue;
    if (leaves_boundary_to_links(asked, mu)) {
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
  const LinkSurvey off = survey(u);
  if (off.unitarity > far_from_su3) {
    return fmt::format("links are off unitarity by up to {:.2g}. {}", off.unitarity, likely_nature(u));
  }
  if (off.unitarity > rounding) {
    return fmt::format("links are off unitarity by up to {:.2g}; --project moves them onto SU(3)", off.unitarity);
  }
  if (off.determinant() <= rounding) return "";
  const std::string fact = fmt::format("determinants are off 1 by up to {:.2g}", off.determinant());
  if (off.determinant() <= far_from_su3) return fact + "; --project moves the links onto SU(3)";
  if (use == LinkUse::compute) return "";  // theta has taken their phases as the boundary
  const bool phases = std::any_of(off.along.begin(), off.along.end(), [](const auto& d) { return d.show_phase(); });
  return fact + (phases ? ". The links probably carry a boundary phase, which --theta 0,0,0,0 takes as the boundary"
                        : ". The links carry a boundary sign, which --remove-signs undoes");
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
  }
  const Lattice lattice(comm, {.extents = extents, .ranks = arguments.ranks, .transport = arguments.transport});
  LoadedGauge gauge{.u = GaugeField<double>(lattice), .theta = arguments.dirac.theta};
  if (path.empty()) {
    draw_links(gauge.u, {.width = 0.43});
    return gauge;
  }

  gauge.file = read_gauge(gauge.u, path, options);
  if (gauge.file.checksum == Checksum::wrong) {
    warn(comm, path + ": the links do not match the file's checksum or plaquette");
  }
  if (use != LinkUse::describe) {
    naming(path, [&] { require_gauge_field(gauge.u, use == LinkUse::compute ? gauge.theta : periodic); });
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

CloverDirac<double> load_operator(const Communicator& comm, const Arguments& arguments) {
  const LoadedGauge gauge = load_gauge(comm, arguments, LinkUse::compute);
  DiracParameters quarks = arguments.dirac;
  quarks.theta = gauge.theta;
  return {gauge.u, quarks};
}

}  // namespace trefoil::cli
