// The small tables: states, classes, threads and frames.

#include <fmt/format.h>

#include "analysis/objects/threads.h"
#include "analysis/overview/epoch_list.h"
#include "sql/tables/table.h"

namespace heapreel::sql {
namespace {

class StatesTable final : public Table {
 public:
  explicit StatesTable(Heap& heap)
      : Table(heap, {.name = "states",
                     .columns = {{"time_s"}, {"cause"}, {"mark"}, {"used_bytes"}, {"collections"}, {"after_gap"}},
                     .span = Span::kEachEpoch,
                     .rows = 1}) {}

  std::unique_ptr<Rows> rows(const Request& request) override {
    ListedRows::List& list = lists_[request.epoch];
    if (list.empty()) list.push_back(row_of(request.epoch));
    return std::make_unique<ListedRows>(nullptr, list);
  }

 private:
  std::vector<Cell> row_of(uint64_t epoch) const {
    const analysis::State& anchor = heap().anchor();
    if (!anchor.timeline()) return {{}, std::string("core"), {}, count_cell(anchor.used_bytes()), {}, {}};
    const format::Recording& recording = anchor.timeline()->recording();
    const format::IndexEntry& entry = recording.entry(epoch);
    return {seconds_cell(entry.time_ns),
            std::string(name_of(entry.cause)),
            text_or_null(fmt::to_string(fmt::join(recording.marks(epoch), ", "))),
            count_cell(entry.used_bytes),
            count_cell(analysis::collections_in(recording, epoch)),
            flag_cell(entry.has(format::IndexEntry::kAfterGap))};
  }

  std::map<uint64_t, ListedRows::List> lists_;
};

// A table whose rows are listed once for each state.
class ListedTable final : public Table {
 public:
  using Lister = ListedRows::List (*)(OpenState&);

  ListedTable(Heap& heap, Shape shape, Lister lister) : Table(heap, std::move(shape)), lister_(lister) {}

  std::unique_ptr<Rows> rows(const Request& request) override {
    const std::shared_ptr<OpenState> open = heap().open(request.epoch);
    return std::make_unique<ListedRows>(open, open->memo<ListedRows::List>(this, "", [&] { return lister_(*open); }));
  }

 private:
  Lister lister_;
};

ListedRows::List list_classes(OpenState& open) {
  const analysis::State& state = open.state();
  ListedRows::List list;
  for (const auto* type : state.classes().all()) {
    const hotspot::ClassInfo& info = *type->info;
    const auto loader = state.objects().loader_of(type->mirror);
    list.push_back({address_or_null(type->mirror), info.name, info.super ? Cell(info.super->name) : Cell(),
                    loader ? Cell(loader->address) : Cell(), loader ? Cell(loader->type->name) : Cell()});
  }
  return list;
}

const std::vector<analysis::ThreadView>& threads_in(OpenState& open) {
  return open.memo<analysis::ThreadDump>(nullptr, "threads", [&] { return threads_of(open.state()); }).threads;
}

ListedRows::List list_threads(OpenState& open) {
  ListedRows::List list;
  for (const analysis::ThreadView& thread : threads_in(open)) {
    list.push_back({address_or_null(thread.object), thread.name,
                    thread.thread_id != 0 ? count_cell(thread.thread_id) : Cell(), flag_cell(thread.is_virtual),
                    flag_cell(thread.marked), text_or_null(thread.missing)});
  }
  return list;
}

ListedRows::List list_frames(OpenState& open) {
  ListedRows::List list;
  for (const analysis::ThreadView& thread : threads_in(open)) {
    int64_t depth = 0;
    for (const analysis::StackFrame& frame : thread.frames) {
      list.push_back({thread.name, address_or_null(thread.object), depth++, text_or_null(frame.class_name),
                      text_or_null(frame.is_java ? frame.method : frame.symbol), text_or_null(frame.file),
                      frame.line >= 0 ? count_cell(frame.line) : Cell()});
    }
  }
  return list;
}

}  // namespace

std::unique_ptr<Table> states_table(Heap& heap) {
  return std::make_unique<StatesTable>(heap);
}

std::unique_ptr<Table> classes_table(Heap& heap) {
  Table::Shape shape{.name = "classes",
                     .columns = {{"address", true}, {"name"}, {"super"}, {"loader", true}, {"loader_class"}},
                     .rows = 1e4};
  return std::make_unique<ListedTable>(heap, std::move(shape), &list_classes);
}

std::unique_ptr<Table> threads_table(Heap& heap) {
  Table::Shape shape{.name = "threads",
                     .columns = {{"address", true}, {"name"}, {"thread_id"}, {"is_virtual"}, {"marked"}, {"missing"}}};
  return std::make_unique<ListedTable>(heap, std::move(shape), &list_threads);
}

std::unique_ptr<Table> frames_table(Heap& heap) {
  Table::Shape shape{
      .name = "frames",
      .columns = {{"thread"}, {"thread_address", true}, {"depth"}, {"class"}, {"method"}, {"file"}, {"line"}},
      .rows = 1e3};
  return std::make_unique<ListedTable>(heap, std::move(shape), &list_frames);
}

}  // namespace heapreel::sql
