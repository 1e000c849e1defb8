#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/pretended_network.hpp"
#include "trefoil/core/communicator.hpp"

namespace trefoil::detail {

/// What a Runtime has started. Communicators and lattices hold on to it, and so does every field.
std::weak_ptr<void>& running_runtime();

Traffic& traffic_of(const Communicator& comm);
PretendedNetwork& pretended_network(const Communicator& comm);
/// Comes with each sum, maximum or gathering over the ranks.
void count_reduction(const Communicator& comm);
/// The ranks that share this one's memory.
Communicator node_of(const Communicator& comm);

/// Runs `work`, which must not communicate. If it throws on any rank, all throw the first such rank's message.
void agree(const Communicator& comm, const std::function<void()>& work);

/// The same, for work that the first rank alone does.
inline void on_first_rank(const Communicator& comm, const std::function<void()>& work) {
  agree(comm, [&] {
    if (comm.rank() == 0) work();
  });
}

/// The text that rank `root` gives, on all.
std::string from_rank(const Communicator& comm, int root, std::string text);
/// It takes a message from each in turn, so it is for the ranks of a node.
std::vector<std::string> from_each_rank(const Communicator& comm, const std::string& text);
std::uint64_t from_first_rank(const Communicator& comm, std::uint64_t value);

/// Whether the condition holds on at least one rank.
bool any_rank(const Communicator& comm, bool condition);

/// Throws on all ranks if `value` is a NaN or infinite on any.
void require_finite(const Communicator& comm, std::string_view name, double value);

/// Replaces each value by its sum over the ranks. The bits do not depend on the order in which MPI adds, which changes
/// with the placement of the ranks on nodes.
void sum_over_ranks(const Communicator& comm, std::span<double> values);
/// Replaces each value by the largest that any rank has.
void max_over_ranks(const Communicator& comm, std::span<double> values);

}  // namespace trefoil::detail
