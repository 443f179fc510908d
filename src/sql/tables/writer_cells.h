#pragma once

#include "analysis/writes/logged_write.h"
#include "report/text.h"
#include "sql/tables/table.h"

namespace heapreel::sql {

// The columns that `stores` and `history` end with.
inline std::vector<Column> with_writer_columns(std::vector<Column> columns) {
  for (const char* name : {"thread", "thread_id", "method", "line", "site"}) columns.push_back({name});
  return columns;
}

// Counted from the first of those. Where the line is in doubt, only `site` has a value, and lists the candidates.
inline Cell writer_cell(const analysis::LoggedWrite& write, size_t column) {
  enum ColumnNumber : size_t { kThread, kThreadId, kMethod, kLine, kSite };
  if (column == kThread) return write.thread;
  if (column == kThreadId) return count_cell(write.thread_id);
  const analysis::StackFrame* frame = write.java_frame();
  if (frame == nullptr) return {};
  if (column == kSite) return report::describe_in_line(*frame);
  if (write.line != analysis::LineProof::kProved) return {};
  if (column == kMethod) return frame->class_name + "." + frame->method;
  return frame->line >= 0 ? count_cell(frame->line) : Cell();
}

}  // namespace heapreel::sql
