// stores: what the trace, the watches and the first touches logged.

#include "sql/tables/java_cells.h"
#include "sql/tables/store_owners.h"
#include "sql/tables/writer_cells.h"

namespace heapreel::sql {
namespace {

class StoresTable final : public Table {
 public:
  explicit StoresTable(Heap& heap)
      : Table(heap, {.name = "stores",
                     .columns = with_writer_columns({{"time_s"},
                                                     {"source"},
                                                     {"owner", true},
                                                     {"class"},
                                                     {"field"},
                                                     {"value"},
                                                     {"old_value"},
                                                     {"truncated"}}),
                     .span = Span::kEachEpoch,
                     .rows = 1e7}) {}

  std::unique_ptr<Rows> rows(const Request& request) override;

  const StoreOwners& owners() {
    static const std::string kDoubt =
        "some owners were matched across a full collection by their contents, and may be look-alikes";
    const StoreOwners& found = owners_ ? *owners_ : owners_.emplace(heap());
    if (found.may_have_look_alikes()) heap().warn(kDoubt);
    return found;
  }

 private:
  std::optional<analysis::WriteTargets> targets_;
  std::optional<StoreOwners> owners_;
};

class StoreRows final : public Rows {
 public:
  StoreRows(StoresTable& table, analysis::WriteTargets& targets, uint64_t epoch)
      : table_(table), epoch_(epoch), stores_(table.heap(), targets, epoch) {}

  bool next() override { return stores_.next(); }

  Cell cell(size_t column) override {
    constexpr std::array kSources = {"trace", "watch", "first-touch"};
    switch (column) {
      case kTime:
        return seconds_cell(stores_.time_ns());
      case kSource:
        return std::string(kSources.at(static_cast<size_t>(stores_.source())));
      case kOwner:
        return table_.owners().name_of(epoch_, stores_.owner());
      case kClass: {
        const auto& target = stores_.target();
        return target ? Cell(target->class_name) : Cell();
      }
      case kField:
        return text_or_null(stores_.field());
      case kValue:
      case kOldValue: {
        const auto value = column == kValue ? stores_.value() : stores_.old_value();
        return value ? cell_of(table_.heap(), value->view()) : Cell();
      }
      case kTruncated:
        return flag_cell(stores_.value().value_or(analysis::ValueSummary()).cut);
      case kWriter:  // The thread's name needs no stack.
        return std::string(stores_.thread());
      default:
        return writer_cell(stores_.write(), column - kWriter);
    }
  }

 private:
  enum ColumnNumber : size_t { kTime, kSource, kOwner, kClass, kField, kValue, kOldValue, kTruncated, kWriter };

  StoresTable& table_;
  uint64_t epoch_;
  EpochStores stores_;
};

std::unique_ptr<Rows> StoresTable::rows(const Request& request) {
  heap().require_recording("stores");
  if (!targets_) targets_.emplace(heap().anchor().timeline());
  return std::make_unique<StoreRows>(*this, *targets_, request.epoch);
}

}  // namespace

std::unique_ptr<Table> stores_table(Heap& heap) {
  return std::make_unique<StoresTable>(heap);
}

}  // namespace heapreel::sql
