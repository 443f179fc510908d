#include "analysis/state/state.h"

namespace heapreel::analysis {
namespace {

std::shared_ptr<const hotspot::ClassTable> table_of(format::Bytes records) {
  auto table = std::make_shared<hotspot::ClassTable>();
  table->apply(records);
  return table;
}

}  // namespace

State::State(Parts parts, Progress progress)
    : memory_(std::move(parts.memory)),
      heap_layout_(std::move(parts.heap_layout)),
      classes_(table_of(parts.class_records)),
      objects_(*memory_, parts.object_layout, heap_layout_, *classes_),
      progress_(std::move(progress)),
      class_records_(std::move(parts.class_records)),
      root_records_(std::move(parts.root_records)) {}

State::State(std::shared_ptr<Timeline> timeline, uint64_t epoch, Progress progress)
    : timeline_(std::move(timeline)),
      epoch_(epoch),
      memory_(std::make_shared<memory::EpochMemory>(timeline_->pages(), epoch)),
      heap_layout_(static_cast<const memory::EpochMemory&>(*memory_).layout()),
      classes_(timeline_->classes(epoch)),
      objects_(*memory_, timeline_->recording().object_layout(), heap_layout_, *classes_),
      progress_(std::move(progress)) {}

uint64_t State::used_bytes() const {
  uint64_t bytes = 0;
  for (const format::Space& space : heap_layout_.spaces) bytes += space.range.size();
  return bytes;
}

format::Bytes State::root_records() const {
  if (!root_records_) root_records_ = timeline_->recording().stream(epoch_, format::Stream::kRoots);
  return *root_records_;
}

bool State::has_exact_roots() const {
  return timeline_ && timeline_->recording().entry(epoch_).has(format::IndexEntry::kExactRoots);
}

}  // namespace heapreel::analysis
