#include "sql/tables/heap.h"

#include <algorithm>
#include <utility>

namespace heapreel::sql {
namespace {

// An open state holds its page directory, a few bitmaps, and the indexes of a join.
size_t states_that_fit(const analysis::State& state) {
  constexpr uint64_t kBudget = 512 << 20;
  constexpr uint64_t kClassTableBytes = 2 << 20;
  return std::max<uint64_t>(kBudget / (state.used_bytes() / 4 + kClassTableBytes), 2);
}

}  // namespace

Heap::Heap(std::unique_ptr<analysis::State> anchor)
    : anchor_(std::make_shared<OpenState>(std::move(anchor))), most_open_(states_that_fit(anchor_->state())) {}

uint64_t Heap::first_epoch() const {
  return anchor().timeline() ? anchor().timeline()->first_epoch() : anchor().epoch();
}

uint64_t Heap::last_epoch() const {
  return anchor().timeline() ? anchor().timeline()->last_epoch() : anchor().epoch();
}

std::shared_ptr<OpenState> Heap::open(uint64_t epoch) {
  if (epoch == anchor().epoch()) return anchor_;
  const auto found = std::ranges::find(recent_, epoch, [](const auto& each) { return each->state().epoch(); });
  if (found != recent_.end()) {
    recent_.splice(recent_.begin(), recent_, found);
    return recent_.front();
  }
  recent_.push_front(
      std::make_shared<OpenState>(std::make_unique<analysis::State>(anchor().timeline(), epoch, anchor().progress())));
  most_open_ = std::min(most_open_, states_that_fit(recent_.front()->state()));
  recent_.resize(std::min(recent_.size(), most_open_));
  if (anchor().timeline()->recording().entry(epoch).has(format::IndexEntry::kOutsideSafepoint))
    warn("state " + std::to_string(epoch) + " was cut as the JVM died: objects may be half built or half moved");
  return recent_.front();
}

analysis::Timeline& Heap::require_recording(const std::string& what) const {
  if (!anchor().timeline()) throw Error("a core file has no " + what + ": give a recording");
  return *anchor().timeline();
}

void Heap::for_each_class_table(FunctionRef<bool(const hotspot::ClassTable&)> visit) const {
  if (!visit(anchor().classes()) || !anchor().timeline()) return;
  std::shared_ptr<const hotspot::ClassTable> previous;
  for (uint64_t end = last_epoch() + 1; end > first_epoch(); --end) {
    if (anchor().progress()) anchor().progress()("reading classes", last_epoch() + 1 - end, last_epoch() + 1);
    const auto table = anchor().timeline()->classes(end - 1);
    if (std::exchange(previous, table) != table && !visit(*table)) return;
  }
}

void Heap::warn(const std::string& warning) {
  constexpr size_t kMostWarnings = 10;
  if (remarks_.warnings.size() < kMostWarnings) remarks_.warnings.insert(warning);
}

}  // namespace heapreel::sql
