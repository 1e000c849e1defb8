#pragma once

namespace trefoil::detail {

/// Keeps a flag, if it is given one, set for as long as it lives.
class RaisedFlag {
 public:
  explicit RaisedFlag(bool* flag) : flag_(flag) {
    if (flag_ != nullptr) *flag_ = true;
  }
  RaisedFlag(const RaisedFlag&) = delete;
  RaisedFlag& operator=(const RaisedFlag&) = delete;
  ~RaisedFlag() {
    if (flag_ != nullptr) *flag_ = false;
  }

 private:
  bool* flag_;
};

}  // namespace trefoil::detail
