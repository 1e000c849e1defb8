#pragma once

#include <any>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "exec/any_view.hpp"
#include "trefoil/core/communicator.hpp"
#include "trefoil/exec/memory.hpp"

namespace trefoil::detail {

enum class Route { on_device, to_device, to_host };

/// An execution-space instance. The main queue is the caller's, and the others are forked from it and joined to it
/// within each call. Halo traffic overlaps other work on the side queue, which has priority. A kernel on the second
/// queue fills the GPU as one on the main queue drains.
enum class Queue { main, side, second };

/// The memory and the queues of one lattice on one rank.
class Device {
 public:
  struct Instances;

  /// `instance` is that of `LatticeOptions::execution_space`.
  Device(Communicator comm, const std::any& instance);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  /// Uninitialised memory. Collective: a failure on one rank throws on all.
  ViewPtr allocate(const std::string& label, const ViewShape& shape);
  /// Like `allocate`, but a View that is dropped is kept for the next request of that shape.
  ViewPtr borrow(const std::string& label, const ViewShape& shape);
  void release_scratch() { scratch_.clear(); }

  template <class T>
  Buffer<T> allocate(const std::string& label, std::size_t count, Memory memory = Memory::device) {
    return buffer<T>(allocate(label, {Word::byte, {1, 1, 1, 1, count * sizeof(T)}, memory}));
  }
  template <class T>
  Buffer<T> borrow(const std::string& label, std::size_t count, Memory memory = Memory::device) {
    return buffer<T>(borrow(label, {Word::byte, {1, 1, 1, 1, count * sizeof(T)}, memory}));
  }
  /// Pinned memory, through which a kernel hands small results to the host. It is valid until the next call.
  template <class T>
  T* mailbox(std::size_t count) {
    return reinterpret_cast<T*>(mailbox(count * sizeof(T)));
  }
  /// In bytes.
  struct Capacity {
    std::size_t available = 0;  ///< what the GPU has free, or all the memory of the host
    std::size_t total = 0;
  };
  [[nodiscard]] Capacity capacity() const;

  /// Asynchronous, in the order of the queue.
  void copy(void* to, const void* from, std::size_t bytes, Route route, Queue queue = Queue::main) const;
  void zero(void* to, std::size_t bytes) const;
  void fence(Queue queue = Queue::main) const;
  /// Waits until a kernel on the main queue has `written` to pinned memory, but not for the kernels behind it.
  void wait_for(const std::function<bool()>& written) const;
  /// What is put on the queue from now on waits for all that the main queue has been given so far.
  void fork(Queue queue = Queue::side) const;
  /// The same the other way round.
  void join(Queue queue = Queue::side) const;

  /// Whether a launch should run from its last thread to its first. Launches take turns, so that each begins with
  /// what the one before has left in the L2 cache of a GPU.
  bool turn_back() { return turn(!is_host() && !backwards_); }
  /// For a launch whose rounding depends on its direction, which therefore must not follow from earlier launches.
  bool turn(bool backwards) { return backwards_ = backwards; }

  /// A lasting device copy of a table of site indices.
  std::shared_ptr<const int> keep(const std::string& label, const std::vector<int>& table);

  /// For tests: from now on `poison` fills memory with NaN. It is called on all that must not be read unwritten.
  void enable_poison() { poisoning_ = true; }
  void poison(void* to, std::size_t bytes) const;

  ///@{
  /// `!on_gpu` and `tile_sites` of backend.hpp.
  static bool is_host();
  static int tile_sites(int real_bytes);
  ///@}
  /// The UUIDs of the GPUs that this rank sees, as words, with that of Kokkos first. Only CUDA gives any.
  static std::string gpu_names();
  /// The main queue, as `LatticeOptions::execution_space` takes it.
  [[nodiscard]] std::any execution_space() const;

  [[nodiscard]] const Instances& instances() const { return *instances_; }
  [[nodiscard]] const Communicator& communicator() const { return comm_; }
  MemoryUse& memory_use() { return use_; }

 private:
  template <class T>
  static Buffer<T> buffer(const ViewPtr& view) {
    return {view, reinterpret_cast<T*>(view->data)};
  }
  std::byte* mailbox(std::size_t bytes);

  std::shared_ptr<void> runtime_;  // the communicator may be older than it
  Communicator comm_;
  MemoryUse use_;
  std::unique_ptr<Instances> instances_;
  std::vector<ViewPtr> scratch_;
  ViewPtr mailbox_;
  bool poisoning_ = false;
  bool backwards_ = false;
};

}  // namespace trefoil::detail
