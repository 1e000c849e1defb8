#include "long_call.hpp"

#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "records.hpp"
#include "runtime.hpp"

namespace trefoil::python {
namespace {

thread_local LongCall* innermost = nullptr;

/// The `progress` of all solver options. Each copy of the options has one, so it can keep their multigrid alive.
struct SolverWatch {
  std::function<void(const SolverReport&)> progress;
  std::shared_ptr<Multigrid> multigrid;

  void operator()(const SolverReport& report) const { LongCall::solver_step(report, progress); }
};

}  // namespace

void make_safe(SolverOptions& options) {
  if (options.progress.target<SolverWatch>() != nullptr) return;
  SolverWatch watch{options.progress, options.multigrid ? std::make_shared<Multigrid>(*options.multigrid) : nullptr};
  options.multigrid = watch.multigrid.get();
  options.progress = std::move(watch);
}

LongCall::LongCall(const Communicator& comm, const char* name)
    : comm_(comm), name_(name), outer_(std::exchange(innermost, this)) {}

LongCall::~LongCall() {
  innermost = outer_;
  try {
    if (bar_) bar_.attr("close")();
  } catch (nb::python_error& error) {
    error.discard_as_unraisable(name_);
  }
}

void LongCall::step(const std::string& status, std::optional<double> done, const std::function<void()>& progress) {
  on_all_ranks(comm_, [&] {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    if (progress) progress();
    if (outer_ != nullptr || comm_.rank() != 0 || Clock::now() < next_drawing_) return;
    next_drawing_ = Clock::now() + std::chrono::milliseconds(100);
    if (!bar_) bar_ = nb::module_::import_("trefoil._progress").attr("Bar")(name_);
    bar_.attr("show")(status, done);
  });
}

void LongCall::solver_step(const SolverReport& report, const std::function<void(const SolverReport&)>& progress) {
  const auto own = [&] {
    if (progress) progress(report);
  };
  if (innermost == nullptr) return own();
  LongCall& call = *innermost;
  if (call.solver_steps_++ == 0 || report.iterations <= 1)
    call.any_rank_has_progress_ = sum_over_ranks(call.comm_, progress ? 1 : 0) > 0;
  // A step takes a sum over the ranks, which would slow an iteration down.
  constexpr int iterations_for_a_step = 8;
  if (!call.any_rank_has_progress_ && call.solver_steps_ % iterations_for_a_step != 0) return;
  std::optional<double> done;
  if (call.tolerance_) done = std::log(report.residual) / std::log(*call.tolerance_);
  call.step(fmt::format("iteration {}, residual {:.1e}", report.iterations, report.residual), done, own);
}

void LongCall::link_update() {
  if (innermost != nullptr) innermost->step("updating the links");
}

void LongCall::call_python(const std::function<void()>& work) {
  innermost != nullptr ? on_all_ranks(innermost->comm_, work) : work();
}

}  // namespace trefoil::python
