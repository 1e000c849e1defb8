#include "lattice/exchange.hpp"

#include <algorithm>

#include "core/collective.hpp"
#include "core/fail.hpp"
#include "exec/region.hpp"

namespace trefoil::detail {

Transport choose_transport(Transport asked, std::optional<bool> mpi_takes_it) {
  if (asked == Transport::direct && !mpi_takes_it.value_or(true)) {
    fail(
        "halos cannot go directly, since this MPI says that it takes no GPU memory; switch its GPU support on, or "
        "leave "
        "the transport automatic");
  }
  if (asked != Transport::automatic) return asked;
  return mpi_takes_it.value_or(false) ? Transport::direct : Transport::staged;
}

void Exchange::Buffers::reserve(Device& device, std::size_t size, Memory memory) {
  if (size <= bytes) return;
  *this = {};
  outgoing = device.allocate<std::byte>("outgoing halo", size, memory);
  incoming = device.allocate<std::byte>("incoming halo", size, memory);
  if (memory == Memory::device) device.zero(outgoing.get(), size);  // the padding of messages travels too
  bytes = size;
}

Messages Exchange::begin(Sides sides, int slots, const Array<std::int64_t, 4>& face_bytes) {
  Messages outgoing{nullptr, 0, sides == Sides::upper ? 1 : 0, slots, {}, face_bytes};
  std::size_t bytes = 0;
  std::size_t remote_bytes = 0;
  packed_.clear();
  for (int mu = 0; mu < 4; ++mu) {
    if (face_bytes[mu] == 0) continue;
    outgoing.directions |= 1 << mu;
    outgoing.offset[mu] = static_cast<std::int64_t>(bytes);
    for (int side = outgoing.first_side; side < (sides == Sides::lower ? 1 : 2); ++side) {
      packed_.push_back({mu, side, bytes, static_cast<std::size_t>(slots * face_bytes[mu])});
      bytes += packed_.back().bytes;
    }
    if (grid_.is_split(mu)) remote_bytes = bytes;
  }
  on_device_.reserve(device_, bytes, Memory::device);
  if (staged_) staging_.reserve(device_, remote_bytes, Memory::pinned);
  outgoing.buffer = on_device_.outgoing.get();
  device_.poison(outgoing.buffer, bytes);
  device_.poison(incoming(), bytes);
  device_.fork();
  return outgoing;
}

void Exchange::finish(int directions) {
  const Region region("halo::exchange");
  messages_ = packed_;
  std::erase_if(messages_, [&](const Message& m) { return (directions >> m.mu & 1) == 0; });
  copy(on_device_.incoming, on_device_.outgoing, Route::on_device);
  if (staged_) copy(staging_.outgoing, on_device_.outgoing, Route::to_host);
  device_.fence(Queue::side);
  communicate(staged_ ? staging_ : on_device_);
  if (!staged_) return;
  copy(on_device_.incoming, staging_.incoming, Route::to_device);
  device_.fence(Queue::side);
}

void Exchange::copy(const Buffer<std::byte>& to, const Buffer<std::byte>& from, Route route) const {
  const auto takes = [&](const Message& m) { return grid_.is_split(m.mu) != (route == Route::on_device); };
  for (auto m = messages_.begin(); m != messages_.end();) {
    const std::size_t begin = m->offset;
    std::size_t end = begin;
    for (; m != messages_.end() && takes(*m) && m->offset == end; ++m) end += m->bytes;
    if (end > begin) device_.copy(to.get() + begin, from.get() + begin, end - begin, route, Queue::side);
    while (m != messages_.end() && !takes(*m)) ++m;
  }
}

void Exchange::communicate(const Buffers& buffers) {
  constexpr std::size_t largest = std::size_t{1} << 30;  // MPI counts are ints; pieces of one tag arrive in order
  MPI_Comm comm = device_.communicator().handle();
  Traffic& traffic = traffic_of(device_.communicator());
  requests_.clear();
  std::size_t sent = 0;
  for (const Message& m : messages_) {
    if (!grid_.has_neighbours(m.mu)) continue;
    sent += m.bytes;
    traffic.messages += static_cast<std::int64_t>((m.bytes + largest - 1) / largest);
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
  if (sent == 0) return;
  ++traffic.exchanges;
  traffic.bytes += static_cast<std::int64_t>(sent);
  pretended_network(device_.communicator()).exchange(sent);
  MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
}

}  // namespace trefoil::detail
