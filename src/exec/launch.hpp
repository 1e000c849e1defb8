// Runs a kernel, which is a functor with a `shape`, in threads that do not work together.
//
// An order deals out places, such as sites, to threads. It has a type `Place`, `threads()`, and `visit(thread, body)`,
// which calls `body(place, part)` unless the thread is idle.
#pragma once

#include <cmath>
#include <vector>

#include "core/collective.hpp"
#include "exec/chained_launch.hpp"
#include "exec/launch_shapes.hpp"
#include "exec/portability.hpp"

namespace trefoil::detail {

/// Without this hint, a large functor goes through constant memory, which makes launches wait for each other.
template <class Policy>
auto lightweight(const Policy& policy) {
  return Kokkos::Experimental::require(policy, Kokkos::Experimental::WorkItemProperty::HintLightWeight);
}

template <class Kernel>
using Bounds = Kokkos::LaunchBounds<Kernel::shape.threads, Kernel::shape.blocks>;

template <class Kernel>
auto range_policy(const Device& device, Queue queue, std::int64_t threads) {
  using Policy = Kokkos::RangePolicy<ExecutionSpace, Kokkos::IndexType<std::int64_t>, Bounds<Kernel>>;
  return lightweight(Policy(device.instances()[queue], 0, threads));
}

/// Runs `kernel(i)` for each i below `threads`.
template <class Kernel>
void for_range(const char* label, const Device& device, Queue queue, std::int64_t threads, const Kernel& kernel) {
#ifdef TREFOIL_CHAINED_LAUNCH
  if constexpr (Kernel::shape.chained) {
    launch_chained<Kernel::shape.threads, Kernel::shape.blocks>(label, device.instances()[queue], threads, kernel);
  } else
#endif
    Kokkos::parallel_for(label, range_policy<Kernel>(device, queue, threads), kernel);
}

/// A NaN counts as infinite, so that it is not lost.
TREFOIL_INLINE double larger(double a, double b) {
  return std::isnan(b) ? HUGE_VAL : on_gpu ? fmax(a, b) : a > b ? a : b;  // a CPU would call a library for fmax
}

/// `max` is for values that are not negative.
enum class Reduction { sum, max };

/// The Array of doubles that a kernel returns.
template <class Order, class Kernel>
using ResultOf = std::invoke_result_t<Kernel, typename Order::Place, int>;

template <Reduction reduction, class Order, class Kernel>
struct Reduce {
  static constexpr int count = sizeof(ResultOf<Order, Kernel>) / sizeof(double);
  struct value_type {
    double values[count];
  };
  Order order;
  Kernel kernel;

  static TREFOIL_INLINE double combine(double a, double b) {
    return reduction == Reduction::sum ? a + b : larger(a, b);
  }
  TREFOIL_INLINE void init(value_type& total) const { total = {}; }
  TREFOIL_INLINE void join(Joined<value_type>& total, const Joined<value_type>& other) const {
    for (int k = 0; k < count; ++k) total.values[k] = combine(total.values[k], other.values[k]);
  }
  TREFOIL_INLINE void operator()(std::int64_t thread, value_type& total) const {
    order.visit(thread, [&](const typename Order::Place& x, int part) {
      const Array<double, count> term = kernel(x, part);
      for (int k = 0; k < count; ++k) total.values[k] = combine(total.values[k], term[k]);
    });
  }
};

/// Reduces what the kernel returns on this rank into device or pinned memory, without waiting.
template <Reduction reduction = Reduction::sum, class Order, class Kernel, class Result>
void begin_reduction(const char* label, Device& device, const Order& order, const Kernel& kernel, Result* result) {
  using Total = typename Reduce<reduction, Order, Kernel>::value_type;
  static_assert(sizeof(Result) == sizeof(Total));
  device.turn(false);  // or the rounding of a sum would depend on earlier launches
  Kokkos::parallel_reduce(label, range_policy<Kernel>(device, Queue::main, order.threads()),
                          Reduce<reduction, Order, Kernel>{order, kernel},
                          Kokkos::View<Total, MemorySpace, Kokkos::MemoryUnmanaged>(reinterpret_cast<Total*>(result)));
}

/// Reduces each of the kernels `kernel_for(i)`, for i below `count`, over all ranks. They share one wait and one
/// message.
template <Reduction reduction = Reduction::sum, class Order, class KernelFor>
auto reduce_each(const char* label, Device& device, const Order& order, int count, const KernelFor& kernel_for) {
  using Result = ResultOf<Order, std::invoke_result_t<KernelFor, int>>;
  auto* local = device.mailbox<Result>(count);
  for (int i = 0; i < count; ++i) begin_reduction<reduction>(label, device, order, kernel_for(i), local + i);
  device.fence();
  std::vector<Result> results(local, local + count);
  const std::span<double> values(reinterpret_cast<double*>(results.data()), count * (sizeof(Result) / sizeof(double)));
  (reduction == Reduction::sum ? sum_over_ranks : max_over_ranks)(device.communicator(), values);
  return results;
}

}  // namespace trefoil::detail
