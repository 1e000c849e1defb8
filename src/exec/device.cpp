#include "exec/device.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>

#include "core/collective.hpp"
#include "exec/backend.hpp"
#include "trefoil/core/error.hpp"

namespace trefoil::detail {
namespace {

template <class T, class Space>
using Unmanaged = Kokkos::View<T*, Space, Kokkos::MemoryUnmanaged>;

template <class Space>
struct ByteView : AnyView {
  ByteView(const Kokkos::View<char*, Space>& given, const ViewShape& given_shape)
      : AnyView(given_shape, reinterpret_cast<std::byte*>(given.data())), view(given) {}
  Kokkos::View<char*, Space> view;
};

ViewPtr make_view(const std::string& label, const ViewShape& shape, const ExecutionSpace& instance) {
  const auto uninitialised = Kokkos::view_alloc(Kokkos::WithoutInitializing, "trefoil::" + label, instance);
  const auto bytes = [&]() -> ViewPtr {
    return std::make_shared<ByteView<MemorySpace>>(Kokkos::View<char*, MemorySpace>(uninitialised, shape.bytes()),
                                                   shape);
  };
  const auto typed = [&]<class T>(T) -> ViewPtr {
    const auto& n = shape.extents;
    if (!can_span<T>(shape)) return bytes();  // which serves the library, but cannot be handed out
    return std::make_shared<TypedView<T>>(View<T>(uninitialised, n[0], n[1], n[2], n[3], n[4]), shape);
  };
  if (shape.memory == Memory::pinned) {
    const auto pinned = Kokkos::view_alloc(Kokkos::WithoutInitializing, "trefoil::" + label);
    return std::make_shared<ByteView<PinnedSpace>>(Kokkos::View<char*, PinnedSpace>(pinned, shape.bytes()), shape);
  }
  switch (shape.word) {
    case Word::f64: return typed(double{});
    case Word::f32: return typed(float{});
    case Word::u32: return typed(std::uint32_t{});
    default: return bytes();
  }
}

/// A stencil on small pages misses in the processor's table of them. Many systems give large ones only when asked.
void ask_for_huge_pages([[maybe_unused]] std::byte* data, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t page = 2 << 20;
  const std::size_t before = -reinterpret_cast<std::uintptr_t>(data) % page;
  if (bytes >= before + page) madvise(data + before, (bytes - before) / page * page, MADV_HUGEPAGE);
#endif
}

template <class To, class From>
void copy_bytes(const ExecutionSpace& instance, void* to, const void* from, std::size_t bytes) {
  Kokkos::deep_copy(instance, Unmanaged<char, To>(static_cast<char*>(to), bytes),
                    Unmanaged<const char, From>(static_cast<const char*>(from), bytes));
}

void fill(const ExecutionSpace& instance, void* to, std::size_t bytes, int word) {
  Kokkos::deep_copy(instance, Unmanaged<int, MemorySpace>(static_cast<int*>(to), bytes / sizeof(int)), word);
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

Device::Device(Communicator comm, const std::any& instance)
    : runtime_(running_runtime().lock()), comm_(std::move(comm)) {
  agree(comm_, [&] {
    if (!Kokkos::is_initialized()) throw Error("Kokkos is not running: create a trefoil::Runtime first");
    instances_ = std::make_unique<Instances>();
    if (instance.has_value()) {
      const auto* given = std::any_cast<ExecutionSpace>(&instance);
      if (given == nullptr) {
        throw Error(std::string("the execution space is no instance of Kokkos::DefaultExecutionSpace, which is ") +
                    ExecutionSpace::name());
      }
      instances_->spaces.fill(*given);
    }
    open_queues(*instances_);
  });
}

Device::~Device() = default;

ViewPtr Device::allocate(const std::string& label, const ViewShape& shape) {
  const std::size_t bytes = shape.bytes();
  ViewPtr view;
  agree(comm_, [&] {
    try {
      view = make_view(label, shape, instances()[Queue::main]);
    } catch (const std::exception&) {
      throw Error("out of memory: rank " + std::to_string(comm_.rank()) + " cannot allocate " + std::to_string(bytes) +
                  " bytes for " + label + " beside the " + std::to_string(use_.bytes) + " that this lattice holds");
    }
  });
  ++use_.allocations;
  if (shape.memory == Memory::pinned) return view;

  if (!on_gpu) ask_for_huge_pages(view->data, bytes);
  use_.bytes += bytes;
  use_.peak_bytes = std::max(use_.peak_bytes, use_.bytes);
  poison(view->data, bytes);
  // Whatever holds a View holds its lattice too, so `this` outlives it.
  return {view.get(), [this, view, bytes](const AnyView*) {
            fence();
            use_.bytes -= bytes;
          }};
}

ViewPtr Device::borrow(const std::string& label, const ViewShape& shape) {
  for (const ViewPtr& kept : scratch_) {
    if (kept.use_count() > 1 || kept->shape != shape) continue;
    if (shape.memory == Memory::device) poison(kept->data, shape.bytes());
    return kept;
  }
  return scratch_.emplace_back(allocate("scratch " + label, shape));
}

std::byte* Device::mailbox(std::size_t bytes) {
  if (!mailbox_ || mailbox_->shape.bytes() < bytes) {
    const std::size_t room = std::bit_ceil(std::max<std::size_t>(bytes, 1 << 16));
    mailbox_ = allocate("results", {Word::byte, {1, 1, 1, 1, room}, Memory::pinned});
  }
  return mailbox_->data;
}

Device::Capacity Device::capacity() const {
  Capacity bytes;
#if defined(KOKKOS_ENABLE_CUDA)
  check_cuda(cudaSetDevice(instances()[Queue::main].cuda_device()));
  check_cuda(cudaMemGetInfo(&bytes.available, &bytes.total));
#elif defined(KOKKOS_ENABLE_HIP)
  if (hipMemGetInfo(&bytes.available, &bytes.total) != hipSuccess) return {};
#elif defined(KOKKOS_ENABLE_SYCL)
  bytes.total = instances()[Queue::main].sycl_queue().get_device().get_info<sycl::info::device::global_mem_size>();
  bytes.available = bytes.total - use_.bytes;
#else
  bytes.available = bytes.total = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
#endif
  return bytes;
}

void Device::copy(void* to, const void* from, std::size_t bytes, Route route, Queue queue) const {
  const ExecutionSpace& instance = instances()[queue];
  switch (route) {
    case Route::on_device: return copy_bytes<MemorySpace, MemorySpace>(instance, to, from, bytes);
    case Route::to_device: return copy_bytes<MemorySpace, Kokkos::HostSpace>(instance, to, from, bytes);
    case Route::to_host: return copy_bytes<Kokkos::HostSpace, MemorySpace>(instance, to, from, bytes);
  }
}

void Device::zero(void* to, std::size_t bytes) const { fill(instances()[Queue::main], to, bytes, 0); }

void Device::poison(void* to, std::size_t bytes) const {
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
  const Buffer<int> kept = allocate<int>(label, table.size());
  copy(kept.get(), table.data(), table.size() * sizeof(int), Route::to_device);
  fence();
  return {kept, kept.get()};
}

std::string Device::gpu_names() {
  std::string names;
#ifdef KOKKOS_ENABLE_CUDA
  int count = 0;
  check_cuda(cudaGetDeviceCount(&count));
  for (int k = 0; k < count; ++k) {
    cudaDeviceProp properties{};
    check_cuda(cudaGetDeviceProperties(&properties, (Kokkos::Cuda().cuda_device() + k) % count));
    for (const char byte : properties.uuid.bytes) names += std::to_string(byte) + '.';
    names += ' ';
  }
#endif
  return names;
}

bool Device::is_host() { return !on_gpu; }
int Device::tile_sites(int real_bytes) { return detail::tile_sites(real_bytes); }
std::any Device::execution_space() const { return instances()[Queue::main]; }

}  // namespace trefoil::detail
