#include "field/host_copy.hpp"

#include "core/collective.hpp"

namespace trefoil::detail {

void get_bytes(std::span<std::byte> host, const Field& field, int parity) {
  device_of(field).copy(host.data(), reading(field).begin(parity, 0), host.size(), Route::to_host);
  device_of(field).fence();
}

void set_bytes(Field& field, std::span<const std::byte> host, int parity) {
  device_of(field).copy(writing(field).begin(parity, 0), host.data(), host.size(), Route::to_device);
  device_of(field).fence();
}

HostCopy::HostCopy(const Field& field) {
  agree(field.lattice().communicator(), [&] {
    for (std::vector<std::byte>& half : by_parity_) half.resize(parts_of(field) * field.data().part_bytes());
  });
  store(field);
}

void HostCopy::store(const Field& field) {
  for (int parity = 0; parity < 2; ++parity) get_bytes(by_parity_[parity], field, parity);
}

void HostCopy::restore(Field& field) const {
  for (int parity = 0; parity < 2; ++parity) set_bytes(field, by_parity_[parity], parity);
}

}  // namespace trefoil::detail
