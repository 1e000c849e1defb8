#include "field/host_copy.hpp"

#include "core/collective.hpp"

namespace trefoil::detail {

HostCopy::HostCopy(const Field& field) {
  const std::size_t half = parts_of(field) * field.data().part_bytes();
  agree(field.lattice().communicator(), [&] { bytes_.resize(2 * half); });
  const Location from = reading(field);
  for (int parity = 0; parity < 2; ++parity)
    device_of(field).copy(&bytes_[parity * half], from.begin(parity, 0), half, Route::to_host);
  device_of(field).fence();
}

void HostCopy::restore(Field& field) const {
  const std::size_t half = bytes_.size() / 2;
  const Location to = writing(field);
  for (int parity = 0; parity < 2; ++parity)
    device_of(field).copy(to.begin(parity, 0), &bytes_[parity * half], half, Route::to_device);
  device_of(field).fence();
}

}  // namespace trefoil::detail
