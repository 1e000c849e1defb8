#pragma once

#include <cstddef>
#include <vector>

#include "core/device.hpp"
#include "lattice/rank_grid.hpp"

namespace trefoil::detail {

/// What lies beyond one side of a neighbour's block. It has the same place in both buffers of the exchange.
struct Message {
  int mu;
  int side;
  std::size_t offset;
  std::size_t bytes;
};

/// The one way in which halos and faces travel. One exchange is under way at a time:
/// `begin`, pack on the side queue, start any work on the main queue, `finish`, read on either queue.
class Exchange {
 public:
  Exchange(const RankGrid& grid, Device& device, Transport transport)
      : grid_(grid),
        device_(device),
        staged_(transport == Transport::automatic ? !Device::is_host() : transport == Transport::staged) {}

  /// Makes room, and has the side queue wait for the main one, which may still write the data or read the last
  /// messages.
  void begin(std::vector<Message> messages);
  /// Sends what was packed for the directions whose bits are set, and returns when it has arrived on the device.
  void finish(int directions = 15);

  [[nodiscard]] std::byte* outgoing() const { return on_device_.outgoing.get(); }
  [[nodiscard]] std::byte* incoming() const { return on_device_.incoming.get(); }

 private:
  struct Buffers {
    void reserve(Device& device, std::size_t size, Memory memory);

    Buffer outgoing;
    Buffer incoming;
    std::size_t bytes = 0;
  };

  /// On the device, the messages to this rank itself; to or from the host, the others. Neighbours go in one piece.
  void copy(const Buffer& to, const Buffer& from, Route route) const;
  void communicate(const Buffers& buffers);

  const RankGrid& grid_;
  Device& device_;
  std::vector<Message> packed_;
  std::vector<Message> messages_;  // those of `finish`
  std::vector<MPI_Request> requests_;
  Buffers on_device_;
  Buffers staging_;
  bool staged_;
};

}  // namespace trefoil::detail
