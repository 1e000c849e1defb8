#include "core/device.hpp"

#include <unistd.h>

#include <algorithm>

#include "core/collective.hpp"
#include "core/kokkos.hpp"
#include "trefoil/core/error.hpp"

namespace trefoil::detail {
namespace {

template <class T, class Space>
using Unmanaged = Kokkos::View<T*, Space, Kokkos::MemoryUnmanaged>;

template <class Space>
Buffer make_view(const std::string& label, std::size_t bytes) {
  const auto view = std::make_shared<Kokkos::View<char*, Space>>(
      Kokkos::view_alloc(Kokkos::WithoutInitializing, "trefoil::" + label), bytes);
  return {view, reinterpret_cast<std::byte*>(view->data())};
}

template <class To, class From>
void copy_bytes(const ExecutionSpace& instance, void* to, const void* from, std::size_t bytes) {
  Kokkos::deep_copy(instance, Unmanaged<char, To>(static_cast<char*>(to), bytes),
                    Unmanaged<const char, From>(static_cast<const char*>(from), bytes));
}

void fill(const ExecutionSpace& instance, std::byte* to, std::size_t bytes, int word) {
  Kokkos::deep_copy(instance, Unmanaged<int, MemorySpace>(reinterpret_cast<int*>(to), bytes / sizeof(int)), word);
}

#ifdef KOKKOS_ENABLE_CUDA
/// Kokkos' own streams have one priority, so a small kernel would start only after a large one that came before it.
void open_queues(Device::Instances& queues) {
  int least = 0;
  int greatest = 0;
  cudaEvent_t event = nullptr;
  check_cuda(cudaSetDevice(queues[Queue::main].cuda_device()));
  check_cuda(cudaDeviceGetStreamPriorityRange(&least, &greatest));
  check_cuda(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  queues.event = {event, cudaEventDestroy};
  for (const Queue queue : {Queue::side, Queue::second}) {
    cudaStream_t stream = nullptr;
    check_cuda(cudaStreamCreateWithPriority(&stream, cudaStreamDefault, queue == Queue::side ? greatest : least));
    queues.streams.emplace_back(stream, cudaStreamDestroy);
    queues.spaces[static_cast<int>(queue)] = Kokkos::Cuda(stream);
  }
}

void order(const Device::Instances& queues, Queue first, Queue then) {
  auto* event = static_cast<cudaEvent_t>(queues.event.get());
  check_cuda(cudaEventRecord(event, queues[first].cuda_stream()));
  check_cuda(cudaStreamWaitEvent(queues[then].cuda_stream(), event));
}
#else
void open_queues(Device::Instances&) {}
void order(const Device::Instances&, Queue, Queue) {}
#endif

}  // namespace

Device::Device(Communicator comm) : runtime_(running_runtime().lock()), comm_(std::move(comm)) {
  agree(comm_, [&] {
    if (!Kokkos::is_initialized()) throw Error("Kokkos is not running: create a trefoil::Runtime first");
    instances_ = std::make_unique<Instances>();
    open_queues(*instances_);
  });
}

Device::~Device() = default;

Buffer Device::allocate(const std::string& label, std::size_t bytes, Memory memory) {
  Buffer view;
  agree(comm_, [&] {
    try {
      view = memory == Memory::device ? make_view<MemorySpace>(label, bytes) : make_view<PinnedSpace>(label, bytes);
    } catch (const std::exception&) {
      throw Error("out of memory: rank " + std::to_string(comm_.rank()) + " cannot allocate " + std::to_string(bytes) +
                  " bytes for " + label + " beside the " + std::to_string(use_.bytes) + " that this lattice holds");
    }
  });
  ++use_.allocations;
  if (memory == Memory::pinned) return view;
  use_.bytes += bytes;
  use_.peak_bytes = std::max(use_.peak_bytes, use_.bytes);
  poison(view.get(), bytes);
  // Whatever holds a buffer holds its lattice too, so `this` outlives it.
  return {view.get(), [this, view, bytes](std::byte*) {
            fence();
            use_.bytes -= bytes;
          }};
}

Buffer Device::borrow(const std::string& label, std::size_t bytes, Memory memory) {
  for (const Scratch& kept : scratch_) {
    if (kept.bytes != bytes || kept.memory != memory || kept.buffer.use_count() > 1) continue;
    if (memory == Memory::device) poison(kept.buffer.get(), bytes);
    return kept.buffer;
  }
  scratch_.push_back({bytes, allocate("scratch " + label, bytes, memory), memory});
  return scratch_.back().buffer;
}

void Device::release_scratch() { scratch_.clear(); }

std::byte* Device::mailbox(std::size_t bytes) {
  if (mailbox_.bytes < bytes) mailbox_ = {bytes, allocate("results", bytes, Memory::pinned)};
  return mailbox_.buffer.get();
}

std::size_t Device::available_bytes() {
#ifdef KOKKOS_ENABLE_CUDA
  std::size_t free = 0;
  std::size_t total = 0;
  cudaMemGetInfo(&free, &total);
  return free;
#else
  return static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
#endif
}

void Device::copy(void* to, const void* from, std::size_t bytes, Route route, Queue queue) const {
  const ExecutionSpace& instance = instances()[queue];
  switch (route) {
    case Route::on_device: return copy_bytes<MemorySpace, MemorySpace>(instance, to, from, bytes);
    case Route::to_device: return copy_bytes<MemorySpace, Kokkos::HostSpace>(instance, to, from, bytes);
    case Route::to_host: return copy_bytes<Kokkos::HostSpace, MemorySpace>(instance, to, from, bytes);
  }
}

void Device::zero(std::byte* to, std::size_t bytes) const { fill(instances()[Queue::main], to, bytes, 0); }

void Device::poison(std::byte* to, std::size_t bytes) const {
  if (poisoning_ && bytes > 0)
    fill(instances()[Queue::main], to, bytes, -1);  // all bits set: a NaN in either precision
}

void Device::fence(Queue queue) const { instances()[queue].fence(); }

void Device::wait_for(const std::function<bool()>& written) const {
#ifdef KOKKOS_ENABLE_CUDA
  while (!written() && cudaStreamQuery(instances()[Queue::main].cuda_stream()) == cudaErrorNotReady) {
  }
#endif
  if (!written()) fence();
}

void Device::fork(Queue queue) const { order(*instances_, Queue::main, queue); }

void Device::join(Queue queue) const { order(*instances_, queue, Queue::main); }

std::shared_ptr<const int> Device::keep(const std::string& label, const std::vector<int>& table) {
  const std::size_t bytes = table.size() * sizeof(int);
  const Buffer buffer = allocate(label, bytes);
  copy(buffer.get(), table.data(), bytes, Route::to_device);
  fence();
  return {buffer, reinterpret_cast<const int*>(buffer.get())};
}

bool Device::is_host() { return !on_gpu; }

}  // namespace trefoil::detail
