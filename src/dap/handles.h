#pragma once

#include <fmt/format.h>

#include <deque>

#include "base/error.h"

namespace heapreel::dap {

// Numbers things for a client. No number is used twice, so one from an earlier stop cannot name something else.
template <class Item>
class Handles {
 public:
  explicit Handles(const char* what) : what_(what) {}

  uint64_t add(Item item) {
    items_.push_back(std::move(item));
    return first_ + items_.size() - 1;
  }

  // Throws Error.
  Item& at(uint64_t number) {
    if (number >= first_ && number - first_ < items_.size()) return items_[number - first_];
    throw Error(
        fmt::format("{} {} is {}", what_, number, number > 0 && number < first_ ? "from an earlier stop" : "unknown"));
  }

  void expire() {
    first_ += items_.size();
    items_.clear();
  }

 private:
  const char* what_;
  uint64_t first_ = 1;
  std::deque<Item> items_;  // A reference to one outlasts add().
};

}  // namespace heapreel::dap
