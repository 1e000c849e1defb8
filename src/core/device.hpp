#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "trefoil/core/communicator.hpp"
#include "trefoil/core/memory.hpp"

namespace trefoil::detail {

/// Shared ownership of a Kokkos View, for code that includes no Kokkos header.
using Buffer = std::shared_ptr<std::byte>;

enum class Memory { device, pinned };
enum class Route { on_device, to_device, to_host };

/// An execution-space instance. Halo traffic overlaps other work on the side queue, which has priority. A kernel on
/// the second queue fills the GPU as one on the main queue drains.
enum class Queue { main, side, second };

/// The memory and the queues of one lattice on one rank.
class Device {
 public:
  struct Instances;

  explicit Device(Communicator comm);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  /// Uninitialised memory. Collective: a failure on one rank throws on all.
  Buffer allocate(const std::string& label, std::size_t bytes, Memory memory = Memory::device);
  /// Like `allocate`, but the memory is kept for the next request of that size when the buffer is dropped.
  Buffer borrow(const std::string& label, std::size_t bytes, Memory memory = Memory::device);
  void release_scratch();
  /// Pinned memory, through which a kernel hands small results to the host. It is valid until the next call.
  std::byte* mailbox(std::size_t bytes);
  /// What the GPU has free, or all the memory of the host.
  static std::size_t available_bytes();

  /// Asynchronous, in the order of the queue.
  void copy(void* to, const void* from, std::size_t bytes, Route route, Queue queue = Queue::main) const;
  void zero(std::byte* to, std::size_t bytes) const;
  void fence(Queue queue = Queue::main) const;
  /// Waits until a kernel on the main queue has `written` to pinned memory, but not for the kernels behind it.
  void wait_for(const std::function<bool()>& written) const;
  /// What is put on the queue from now on waits for all that the main queue has been given so far.
  void fork(Queue queue = Queue::side) const;
  /// The same the other way round.
  void join(Queue queue = Queue::side) const;

  /// Whether a launch should run from its last thread to its first. Launches take turns, so that each begins with
  /// what the one before has left in the L2 cache. One that must run forwards, such as a sum, says so.
  bool turn_back(bool allowed = true) { return turn(allowed && !backwards_); }
  /// For a launch whose rounding depends on its direction, which therefore must not follow from earlier launches.
  bool turn(bool backwards) { return backwards_ = backwards; }

  /// A lasting device copy of a table of site indices.
  std::shared_ptr<const int> keep(const std::string& label, const std::vector<int>& table);

  /// For tests: from now on `poison` fills memory with NaN. It is called on all that must not be read unwritten.
  void enable_poison() { poisoning_ = true; }
  void poison(std::byte* to, std::size_t bytes) const;

  /// Whether the host, and so any MPI, can read device memory.
  static bool is_host();

  [[nodiscard]] const Instances& instances() const { return *instances_; }
  [[nodiscard]] const Communicator& communicator() const { return comm_; }
  MemoryUse& memory_use() { return use_; }

 private:
  struct Scratch {
    std::size_t bytes;
    Buffer buffer;
    Memory memory = Memory::pinned;
  };

  std::shared_ptr<void> runtime_;  // the communicator may be older than it
  Communicator comm_;
  MemoryUse use_;
  std::unique_ptr<Instances> instances_;
  std::vector<Scratch> scratch_;
  Scratch mailbox_{};
  bool poisoning_ = false;
  bool backwards_ = false;
};

}  // namespace trefoil::detail
