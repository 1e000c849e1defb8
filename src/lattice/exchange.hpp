#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "exec/device.hpp"
#include "lattice/rank_grid.hpp"

namespace trefoil::detail {

/// The sides of a block beyond which a stencil reads. Side 0 is the lower one, and side 1 the upper.
enum class Sides { both, lower, upper };

/// Where the messages of one exchange lie in a buffer. Each holds what lies beyond one side of the block in one
/// direction, as a face for each slot. What the slots mean is up to the stencil.
struct Messages {
  std::byte* buffer;
  int directions;  ///< a bit for each that has messages
  int first_side;
  int slots;
  Array<std::int64_t, 4> offset;
  Array<std::int64_t, 4> face_bytes;

  [[nodiscard]] TREFOIL_INLINE std::byte* begin(int mu, int side, int slot) const {
    return buffer + pick(offset, mu) + ((side - first_side) * slots + slot) * pick(face_bytes, mu);
  }
  [[nodiscard]] Messages from_slot(int slot) const {
    Messages rest = *this;
    for (int mu = 0; mu < 4; ++mu) rest.offset[mu] += slot * face_bytes[mu];
    return rest;
  }
};

/// Starts work that needs the halos or faces in x, and none of the others. Those are whole rows of sites, which can be
/// done apart at no cost, whereas a site on a face in x is alone in its cache line.
using Meanwhile = std::function<void()>;

/// Staged or direct, given what MPI says of the memory that fields are in, if anything.
Transport choose_transport(Transport asked, std::optional<bool> mpi_takes_it);

/// The one way in which halos and faces travel. One exchange is under way at a time:
/// `begin`, pack on the side queue, start any work on the main queue, `finish`, read on either queue.
class Exchange {
 public:
  Exchange(const RankGrid& grid, Device& device, Transport transport)
      : grid_(grid), device_(device), staged_(transport == Transport::staged) {}

  [[nodiscard]] bool is_staged() const { return staged_; }

  /// Makes room, and has the side queue wait for the main one, which may still write the data or read the last
  /// messages. Returns the place of the outgoing ones. Directions without bytes have none.
  Messages begin(Sides sides, int slots, const Array<std::int64_t, 4>& face_bytes);
  /// Sends what was packed for the directions whose bits are set, and returns when it has arrived on the device.
  void finish(int directions = 15);

  /// They have the same places here as the outgoing ones in their buffer.
  [[nodiscard]] std::byte* incoming() const { return on_device_.incoming.get(); }

 private:
  struct Message {
    int mu;
    int side;
    std::size_t offset;
    std::size_t bytes;
  };

  struct Buffers {
    void reserve(Device& device, std::size_t size, Memory memory);

    Buffer<std::byte> outgoing;
    Buffer<std::byte> incoming;
    std::size_t bytes = 0;
  };

  /// On the device, the messages to this rank itself; to or from the host, the others. Neighbours go in one piece.
  void copy(const Buffer<std::byte>& to, const Buffer<std::byte>& from, Route route) const;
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
