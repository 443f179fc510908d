#include "analysis/history/watch_advice.h"

#include <fmt/format.h>

#include "analysis/graph/static_paths.h"
#include "analysis/objects/names.h"

namespace heapreel::analysis {
namespace {

// A search may read all of the heap, and an answer should not wait long for its advice.
constexpr uint64_t kMaxSearchedBytes = 256 << 20;
constexpr int kMaxSearches = 2;

std::string step_to(const hotspot::Object& owner, const hotspot::Slot& slot) {
  return (slot.field != nullptr ? "." : "") + slot_name(owner, slot);
}

bool can_be_watched(const std::string& path) {
  try {
    protocol::WatchPath::parse(path);
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

std::string WatchAdvice::path_for(uint64_t key) {
  const std::string path = any_path_for(key);
  return !path.empty() && can_be_watched(path) ? path : "";
}

std::string WatchAdvice::any_path_for(uint64_t key) {
  const Path& path = subject_.path;
  const Sighting& now = tracker_.now;
  if (subject_.elements > 1) {
    const auto first = static_cast<uint64_t>(path.steps.back().index.number);
    return fmt::format("{}[{}..{}]", path.before(path.steps.size() - 1), first, first + subject_.elements - 1);
  }
  if (!path.address && !now.slots.are_fields()) {
    // An array's length changes only with the array.
    return now.destination && !now.destination->links.empty() ? now.destination->links.back().text : path.text;
  }
  const auto& owner = now.slots.owner();
  const auto slot = now.slots.slot(key);
  if (!owner || !slot) return "";
  if (!path.address) return path.text + step_to(*owner, *slot);
  if (!can_be_watched(value_path_) && searches_ < kMaxSearches) search(*owner, *slot);
  if (!now.slots.are_fields()) return value_path_;
  return owner_path_.empty() ? "" : owner_path_ + step_to(*owner, *slot);
}

void WatchAdvice::search(const hotspot::Object& owner, const hotspot::Slot& slot) {
  const State& state = *tracker_.now.state;
  ++searches_;
  if (state.used_bytes() > kMaxSearchedBytes) return;
  hotspot::AddressBitmap wanted(state.heap_layout());
  wanted.insert(owner.address);
  const StaticPaths paths(state, wanted);
  paths.for_each([&](const StaticPaths::Found& found) { value_path_ = paths.path(found, slot); });
  // In a map's node, the path ends in a key instead.
  const std::string step = step_to(owner, slot);
  owner_path_ = value_path_.ends_with(step) ? value_path_.substr(0, value_path_.size() - step.size()) : "";
}

}  // namespace heapreel::analysis
