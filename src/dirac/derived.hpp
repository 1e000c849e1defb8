#pragma once

#include "field/storage.hpp"
#include "gauge/clover.hpp"

namespace trefoil::detail {

/// The `T(links, more...)` that has this format and these parameters. It is made unless someone holds one.
template <class T, class... More>
std::shared_ptr<T> shared_by_users(const Field& links, Format format, std::vector<double> parameters,
                                   const More&... more) {
  auto& all = links.data().half[0]->derived;
  const std::tuple key{format.item, format.precision, std::move(parameters)};
  std::erase_if(all, [](const auto& entry) { return entry.second.expired(); });
  if (const auto known = all.find(key); known != all.end()) return std::static_pointer_cast<T>(known->second.lock());
  auto made = std::make_shared<T>(links, more...);
  all[key] = made;
  return made;
}

/// A field made from links: a copy in another format, or K = sum gamma_mu gamma_nu F_mu,nu. There is one of each
/// format for a gauge field, shared by all who hold it.
class Derived {
 public:
  static std::shared_ptr<Derived> of(const Field& links, Format format, const PlaneWeights& planes = {});
  Derived(const Field& links, Format format, const PlaneWeights& planes);

  /// Made anew if the links have changed.
  const Field& field();

 private:
  Field links_;
  Field field_;
  PlaneWeights planes_;
  std::shared_ptr<Derived> precise_;  // the clover field that this one is rounded from, if any
  std::uint64_t version_ = 0;
};

}  // namespace trefoil::detail
