#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "binding.hpp"

namespace trefoil::python {

/// Lives for as long as a call that may take long. The library's `progress` functions tell it of each step, at which it
/// looks for Ctrl-C and draws a progress bar.
class LongCall {
 public:
  LongCall(const Communicator& comm, const char* name);
  LongCall(const Field& field, const char* name) : LongCall(field.lattice().communicator(), name) {}
  LongCall(const LongCall&) = delete;
  LongCall& operator=(const LongCall&) = delete;
  ~LongCall();

  /// The call is one solve, whose bar fills as its residual falls.
  void fill_up_to(double tolerance) { tolerance_ = tolerance; }

  /// Runs the user's `progress`, if there is one. It raises on all ranks or on none. `done` goes from 0 to 1.
  void step(const std::string& status, std::optional<double> done = {}, const std::function<void()>& progress = {});

  /// Steps of the innermost call of this thread, if there is one. Only some ranks may have a `progress`.
  static void solver_step(const SolverReport& report, const std::function<void(const SolverReport&)>& progress);
  static void link_update();
  /// Runs Python code from within the library. What it raises on any rank of that call is raised on all.
  static void call_python(const std::function<void()>& work);

 private:
  using Clock = std::chrono::steady_clock;

  Communicator comm_;
  const char* name_;
  LongCall* outer_;
  std::optional<double> tolerance_;
  std::int64_t solver_steps_ = 0;
  bool any_rank_has_progress_ = false;  ///< for the solve that is running
  Clock::time_point next_drawing_ = Clock::now() + std::chrono::seconds(1);
  nb::object bar_;
};

/// Makes a `progress` function of the library's options a step of the call, as well as the user's own function.
/// `describe` takes the same arguments, and gives the status and the share that is done.
template <class... Argument, class Describe>
void watch(std::function<void(Argument...)>& progress, LongCall& call, Describe describe) {
  progress = [&call, describe, own = progress](Argument... arguments) {
    const auto [status, done] = describe(arguments...);
    call.step(status, done, [&] {
      if (own) own(arguments...);
    });
  };
}

}  // namespace trefoil::python
