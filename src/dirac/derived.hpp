#pragma once

#include "field/storage.hpp"

namespace trefoil::detail {

/// A field made from links: a copy in another format, or K = sum gamma_mu gamma_nu F_mu,nu. There is one of each
/// format for a gauge field, shared by all who hold it.
class Derived {
 public:
  static std::shared_ptr<Derived> of(const Field& links, Format format);
  Derived(const Field& links, Format format);

  /// Made anew if the links have changed.
  const Field& field();

 private:
  Field links_;
  Field field_;
  std::shared_ptr<Derived> precise_;  // the clover field that this one is rounded from, if any
  std::uint64_t version_ = 0;
};

}  // namespace trefoil::detail
