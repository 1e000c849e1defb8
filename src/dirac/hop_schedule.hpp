#pragma once

#include <functional>
#include <vector>

#include "field/storage.hpp"
#include "lattice/sweep.hpp"

namespace trefoil::detail {

/// What a step may meet: the boundary phase in t, the faces in x too, or any faces and phases. A branch keeps the loads
/// after it from starting early, so on a GPU only the last steps, in t, have one.
enum class Steps { plain, x_faces, any };
/// Which steps a launch takes.
enum class Share { all, but_x_faces, x_faces };

/// The launches of one hop onto one parity, and what each waits for.
///
/// While the faces travel, all is done that needs none of them. Sites on the faces in y, z and t are whole rows, and
/// wait. A site on a face in x is alone in its cache line, so it is always done with its row: on the first time slices
/// it gets its missing step later, and for the others its faces have arrived.
class HopSchedule {
 public:
  /// `directions` has a bit for each that has faces.
  HopSchedule(const Field& out, int directions);

  /// Once the faces have been sent: finishes their exchange, and calls `launch` whenever one can start.
  void run(const std::function<void(const Sites&, Steps, Share)>& launch) const;

  const FacePlan& faces;

 private:
  struct Launch {
    Sites sites;
    Steps steps;
    Share share;
    int awaited_faces;
    bool awaits_main_queue = false;
  };

  const Lattice& lattice_;
  std::vector<Launch> launches_;
  bool x_first_ = false;  ///< whether the faces in x travel ahead of the others
};

}  // namespace trefoil::detail
