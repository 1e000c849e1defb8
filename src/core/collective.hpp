#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "trefoil/core/communicator.hpp"

namespace trefoil::detail {

/// What a Runtime has started. Communicators and lattices hold on to it, and so does every field.
std::weak_ptr<void>& running_runtime();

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

/// Throws on all ranks if `value` is a NaN or infinite on any.
void require_finite(const Communicator& comm, std::string_view name, double value);

/// Replaces each value by its reduction over the ranks.
void all_reduce(const Communicator& comm, std::span<double> values, MPI_Op operation);

}  // namespace trefoil::detail
