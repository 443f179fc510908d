// entries(address): what an array, a collection, a map or a ThreadLocal holds.

#include "analysis/objects/thread_locals.h"
#include "hotspot/objects/containers.h"
#include "sql/tables/java_cells.h"
#include "sql/tables/table.h"

namespace heapreel::sql {
namespace {

using hotspot::Container;

class EntryRows final : public Rows {
 public:
  EntryRows(Heap& heap, std::shared_ptr<OpenState> open, const hotspot::Object& object)
      : heap_(heap), open_(std::move(open)), reader_(open_->state().objects()) {
    if (const auto container = Container::of(reader_, object)) {
      list(*container);
    } else if (analysis::is_thread_local(reader_, object)) {
      keys_ = Keys::kThreads;
      for_each_thread_value(open_->state(), object,
                            [&](Address thread, hotspot::Value value, const hotspot::Object&, const hotspot::Slot&) {
                              entries_.emplace_back(hotspot::Value::of(thread), value);
                            });
    } else {
      heap.warn("entries() has no rows for a " + object.type->name + ", which is no container that heapreel knows");
    }
  }

  bool next() override { return passed_++ < (sequence_ ? sequence_->length : entries_.size()); }

  Cell cell(size_t column) override {
    const size_t position = passed_ - 1;
    const auto [key, value] = entry(position);
    if (column == kPosition || (column == kKey && keys_ == Keys::kPositions)) return count_cell(position);
    if (column == kKey && keys_ == Keys::kThreads) return analysis::thread_name(open_->state(), key.address());
    if (column == kKey) return cell_of(heap_, reader_, key);
    if (column == kValue) return cell_of(heap_, reader_, value);
    const hotspot::Value part = column == kKeyAddress ? key : value.value_or(hotspot::Value{});
    return part.is_reference() ? address_or_null(part.address()) : Cell();
  }

 private:
  enum ColumnNumber : size_t { kPosition, kKey, kValue, kKeyAddress };
  enum class Keys : uint8_t { kOwn, kPositions, kThreads };
  using Entry = std::pair<hotspot::Value, std::optional<hotspot::Value>>;

  void list(const Container& container) {
    if (container.kind() == Container::Kind::kSequence) keys_ = Keys::kPositions;
    if (container.innermost().type->is_array()) sequence_ = container.as_sequence();
    if (sequence_) return;
    const auto condition = container.for_each([&](const hotspot::Element& element) {
      entries_.emplace_back(element.key, element.is_missing ? std::nullopt : std::optional(element.value));
      return true;
    });
    if (condition == Container::Condition::kMidChange) {
      heap_.warn("the " + container.innermost().type->name + " at " + to_string(container.innermost().address) +
                 " is in the middle of a change, or damaged, so entries() may lack some");
    }
  }

  Entry entry(size_t position) const {
    if (!sequence_) return entries_[position];
    return {hotspot::Value{}, reader_.read(reader_.element(sequence_->array, position))};
  }

  Heap& heap_;
  std::shared_ptr<OpenState> open_;
  const hotspot::ObjectReader& reader_;
  Keys keys_ = Keys::kOwn;
  std::optional<hotspot::Sequence> sequence_;  // An array is read as its rows are, since it can be huge.
  std::vector<Entry> entries_;
  size_t passed_ = 0;
};

class EntriesTable final : public Table {
 public:
  explicit EntriesTable(Heap& heap)
      : Table(heap, {.name = "entries",
                     .columns = {{"position"}, {"key"}, {"value"}, {"key_address", true}, {"value_address", true}},
                     .rows = 20,
                     .argument = Column{"container", true}}) {}

  std::unique_ptr<Rows> rows(const Request& request) override {
    std::shared_ptr<OpenState> open = heap().open(request.epoch);
    const auto object = open->state().objects().object_at(address_in(request.argument));
    return object ? std::make_unique<EntryRows>(heap(), std::move(open), *object) : nullptr;
  }
};

}  // namespace

std::unique_ptr<Table> entries_table(Heap& heap) {
  return std::make_unique<EntriesTable>(heap);
}

}  // namespace heapreel::sql
