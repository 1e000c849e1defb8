// The formats of openQCD and DDalphaAMG, which share their header.
#pragma once

#include <functional>

#include "interop/host_array.hpp"
#include "io/layout.hpp"

namespace trefoil::detail {

/// openQCD's layout and then DDalphaAMG's, or none if the file is neither.
std::vector<Layout> parse_openqcd(InputFile& file);

/// Turns the time slices of a block between the order of Field::upload and openQCD's, which has 8 links at each odd
/// site. Some of those start in the slice before, or in the block below. Members are collective, and take t = 0, 1 and
/// so on in turn.
class OpenQcdSlices {
 public:
  using Sink = std::function<void(int t, std::span<const std::complex<double>>)>;

  explicit OpenQcdSlices(const Field& links);

  /// Hands on each slice once it is complete.
  void read(int t, const HostValues& stored, const Sink& sink);
  void write(int t, HostValues& stored);

 private:
  template <class Move>
  void for_stored_links(int t, const Move& move);
  void pass_faces(int t, int by);
  void pass(HostValues& values, int mu, int by) const;

  const Field& links_;
  HostValues current_, previous_, last_;
};

}  // namespace trefoil::detail
