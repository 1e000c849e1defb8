#include "io/slab_exchange.hpp"

#include <algorithm>
#include <numeric>

#include "core/collective.hpp"

namespace trefoil::detail {
namespace {

Communicator slab_of(const Communicator& comm, const Subarray& a) {
  MPI_Comm split = MPI_COMM_NULL;
  MPI_Comm_split(comm.handle(), a.start[2] + a.whole[2] * a.start[3], a.start[0] + a.whole[0] * a.start[1], &split);
  Communicator slab(split);
  MPI_Comm_free(&split);
  return slab;
}

std::vector<int> starts_of(const std::vector<int>& counts) {
  std::vector<int> starts(counts.size());
  std::exclusive_scan(counts.begin(), counts.end(), starts.begin(), 0);
  return starts;
}

}  // namespace

SlabExchange::SlabExchange(const Communicator& comm, const Subarray& array, int element_bytes)
    : array_(array),
      slab_(slab_of(comm, array)),
      rows_(array.part[1] * array.part[2]),
      row_bytes_(static_cast<std::size_t>(array.part[0]) * element_bytes),
      own_by_piece_(slab_.size()),
      piece_by_owner_(slab_.size()) {
  if (slab_.size() == 1) return;
  const int rank = slab_.rank();
  const std::int64_t first = std::int64_t{rank} * rows_;
  for (std::int64_t n = 0; n < std::int64_t{slab_.size()} * rows_; ++n)
    own_by_piece_[n / rows_] += owner(n) == rank ? 1 : 0;
  for (int k = 0; k < rows_; ++k) ++piece_by_owner_[owner(first + k)];
  std::vector<int> next = starts_of(piece_by_owner_);
  for (int k = 0; k < rows_; ++k) arrival_.push_back(next[owner(first + k)]++);
  agree(comm, [&] {
    by_owner_.resize(bytes());
    piece_.resize(bytes());
  });
}

int SlabExchange::owner(std::int64_t n) const {
  const int across = array_.whole[0] / array_.part[0];
  return static_cast<int>(n % across + across * (n / across % array_.whole[1] / array_.part[1]));
}

std::uint64_t SlabExchange::offset(int slice) const {
  const std::uint64_t plane = array_.start[2] + static_cast<std::uint64_t>(array_.whole[2]) * (array_.start[3] + slice);
  return plane * array_.whole[1] * (array_.whole[0] / array_.part[0]) * row_bytes_ + slab_.rank() * bytes();
}

void SlabExchange::trade(char* to, const std::vector<int>& received, const char* from,
                         const std::vector<int>& sent) const {
  MPI_Datatype row = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(static_cast<int>(row_bytes_), MPI_BYTE, &row);
  MPI_Type_commit(&row);
  MPI_Alltoallv(from, sent.data(), starts_of(sent).data(), row, to, received.data(), starts_of(received).data(), row,
                slab_.handle());
  MPI_Type_free(&row);
}

const char* SlabExchange::gather(const char* slice) {
  if (slab_.size() == 1) return slice;
  trade(by_owner_.data(), piece_by_owner_, slice, own_by_piece_);
  for (int k = 0; k < rows_; ++k)
    std::copy_n(&by_owner_[arrival_[k] * row_bytes_], row_bytes_, &piece_[k * row_bytes_]);
  return piece_.data();
}

const char* SlabExchange::scatter(char* piece) {
  if (slab_.size() == 1) return piece;
  for (int k = 0; k < rows_; ++k) std::copy_n(piece + k * row_bytes_, row_bytes_, &by_owner_[arrival_[k] * row_bytes_]);
  trade(piece, own_by_piece_, by_owner_.data(), piece_by_owner_);
  return piece;
}

}  // namespace trefoil::detail
