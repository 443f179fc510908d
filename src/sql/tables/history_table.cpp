// history(path): the entries of `heapreel history`.

#include <deque>

#include "analysis/history/history.h"
#include "analysis/history/instance_steps.h"
#include "analysis/history/path_steps.h"
#include "sql/tables/java_cells.h"
#include "sql/tables/writer_cells.h"

namespace heapreel::sql {
namespace {

using analysis::HistoryEntry;

class HistoryRows final : public Rows {
 public:
  HistoryRows(Heap& heap, const std::string& path) : heap_(heap), subject_(find_history_subject(heap.anchor(), path)) {
    if (subject_.field) {
      steps_ = std::make_unique<analysis::InstanceSteps>(heap.anchor(), *subject_.field);
    } else {
      steps_ = std::make_unique<analysis::PathSteps>(heap.anchor(), subject_.path);
    }
  }

  bool next() override {
    if (!changes_.empty()) changes_.pop_front();
    while (changes_.empty()) {
      if (is_in_log_) {
        if (const HistoryEntry* store = steps_->next_store()) return take(*store);
        is_in_log_ = false;
        steps_->visit_state_changes([&](const HistoryEntry& entry) { changes_.push_back(entry); });
      } else if (!advance()) {
        return false;
      }
    }
    return take(changes_.front());
  }

  uint64_t epoch() const override { return entry_->epoch; }

  Cell cell(size_t column) override {
    constexpr std::array kEvents = {"first-seen", "changed", "gone"};
    const HistoryEntry& entry = *entry_;
    switch (column) {
      case kTime:
        return seconds_cell(entry.time_ns);
      case kEvent:
        return std::string(kEvents.at(static_cast<size_t>(entry.event)));
      case kOwner:
        return address_or_null(entry.owner);
      case kField:
        return text_or_null(entry.field);
      case kValue:
        return entry.event == HistoryEntry::Event::kGone ? Cell() : cell_of(heap_, entry.value);
      case kOldValue:
        return entry.old_value ? cell_of(heap_, *entry.old_value) : Cell();
      case kTruncated:
        return flag_cell(entry.value.truncated && entry.value.kind == analysis::ValueView::Kind::kString);
      case kCertainty:
        return std::string(name_of(entry.attribution.certainty));
      default:
        return entry.attribution.writer ? writer_cell(*entry.attribution.writer, column - kWriter) : Cell();
    }
  }

 private:
  enum ColumnNumber : size_t { kTime, kEvent, kOwner, kField, kValue, kOldValue, kTruncated, kCertainty, kWriter };

  bool take(const HistoryEntry& entry) {
    entry_ = &entry;
    return true;
  }

  bool advance() {
    is_in_log_ = steps_->advance();
    if (!is_in_log_ && entry_ == nullptr && !subject_.field)
      evaluate(heap_.anchor(), subject_.path.path);  // Its error.
    if (!is_in_log_) return false;
    const format::IndexEntry& entry = heap_.anchor().timeline()->recording().entry(steps_->epoch());
    if (!steps_->unwatched().empty() || entry.has(format::IndexEntry::kAfterGap))
      heap_.warn("the history of " + subject_.text + " has gaps, which 'heapreel history' lists");
    return true;
  }

  Heap& heap_;
  analysis::HistorySubject subject_;
  std::unique_ptr<analysis::HistorySteps> steps_;
  bool is_in_log_ = false;
  std::deque<HistoryEntry> changes_;  // What only the epoch's states show, from the current row on.
  const HistoryEntry* entry_ = nullptr;
};

class HistoryTable final : public Table {
 public:
  explicit HistoryTable(Heap& heap)
      : Table(heap, {.name = "history",
                     .columns = with_writer_columns({{"time_s"},
                                                     {"event"},
                                                     {"owner", true},
                                                     {"field"},
                                                     {"value"},
                                                     {"old_value"},
                                                     {"truncated"},
                                                     {"certainty"}}),
                     .span = Span::kWholeRecording,
                     .rows = 1e8,
                     .argument = Column{"path"}}) {}

  std::unique_ptr<Rows> rows(const Request& request) override {
    heap().require_recording("history");
    const auto* path = std::get_if<std::string>(&request.argument);
    return std::make_unique<HistoryRows>(heap(), path != nullptr ? *path : to_string(address_in(request.argument)));
  }
};

}  // namespace

std::unique_ptr<Table> history_table(Heap& heap) {
  return std::make_unique<HistoryTable>(heap);
}

}  // namespace heapreel::sql
