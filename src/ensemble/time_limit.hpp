#pragma once

#include <algorithm>
#include <utility>

namespace trefoil::detail {

/// Decides when a run must stop. It is asked between any two pieces of work, and so learns how long they take.
class TimeLimit {
 public:
  TimeLimit(double seconds, double now) : end_(now + seconds - std::min(seconds / 20, 60.0)), asked_(now) {}

  /// Once it has said yes, it always does.
  bool is_up(double now) {
    longest_ = std::max(longest_, now - std::exchange(asked_, now));
    return was_up_ = now + 1.5 * longest_ > end_;
  }
  [[nodiscard]] bool was_up() const { return was_up_; }

 private:
  double end_;  // leaves time for the report, and for the job to end
  double asked_;
  double longest_ = 0;
  bool was_up_ = false;
};

}  // namespace trefoil::detail
