#include "lattice/exchange.hpp"

#include <algorithm>

#include "core/region.hpp"

namespace trefoil::detail {

void Exchange::Buffers::reserve(Device& device, std::size_t size, Memory memory) {
  if (size <= bytes) return;
  *this = {};
  outgoing = device.allocate("outgoing halo", size, memory);
  incoming = device.allocate("incoming halo", size, memory);
  bytes = size;
}

void Exchange::begin(std::vector<Message> messages) {
  messages_ = std::move(messages);
  std::size_t bytes = 0;
  std::size_t remote_bytes = 0;
  for (const Message& m : messages_) {
    bytes = std::max(bytes, m.offset + m.bytes);
    if (grid_.is_split(m.mu)) remote_bytes = bytes;
  }
  on_device_.reserve(device_, bytes, Memory::device);
  if (staged_) staging_.reserve(device_, remote_bytes, Memory::pinned);
  device_.poison(outgoing(), bytes);
  device_.poison(incoming(), bytes);
  device_.fence();
}

void Exchange::finish() {
  const Region region("halo::exchange");
  const auto copy = [&](const Buffer& to, const Buffer& from, const Message& m, Route route) {
    device_.copy(to.get() + m.offset, from.get() + m.offset, m.bytes, route, Queue::halo);
  };
  for (const Message& m : messages_) {
    if (!grid_.is_split(m.mu)) {
      copy(on_device_.incoming, on_device_.outgoing, m, Route::on_device);
    } else if (staged_) {
      copy(staging_.outgoing, on_device_.outgoing, m, Route::to_host);
    }
  }
  device_.fence(Queue::halo);
  communicate(staged_ ? staging_ : on_device_);
  if (!staged_) return;
  for (const Message& m : messages_) {
    if (grid_.is_split(m.mu)) copy(on_device_.incoming, staging_.incoming, m, Route::to_device);
  }
  device_.fence(Queue::halo);
}

void Exchange::communicate(const Buffers& buffers) {
  constexpr std::size_t largest = std::size_t{1} << 30;  // MPI counts are ints; pieces of one tag arrive in order
  MPI_Comm comm = device_.communicator().handle();
  requests_.clear();
  for (const Message& m : messages_) {
    if (!grid_.is_split(m.mu)) continue;
    const int outward = 2 * m.side - 1;
    const int tag = 2 * m.mu + m.side;  // with two ranks in a direction, only the tag tells the sides apart
    for (std::size_t done = 0; done < m.bytes; done += largest) {
      const auto count = static_cast<int>(std::min(largest, m.bytes - done));
      MPI_Irecv(buffers.incoming.get() + m.offset + done, count, MPI_BYTE, grid_.neighbour(m.mu, outward), tag, comm,
                &requests_.emplace_back());
      MPI_Isend(buffers.outgoing.get() + m.offset + done, count, MPI_BYTE, grid_.neighbour(m.mu, -outward), tag, comm,
                &requests_.emplace_back());
    }
  }
  MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
}

}  // namespace trefoil::detail
