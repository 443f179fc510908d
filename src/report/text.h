#pragma once

#include <string>
#include <vector>

#include "analysis/objects/stack_frame.h"
#include "analysis/state/progress.h"

namespace heapreel::report {

enum class Style { kText, kJson };

// For any text from a recording: escapes control characters, direction overrides and broken UTF-8, so that it cannot
// drive a terminal or forge a line.
std::string printable(std::string_view text);

// As in "12.3 MiB".
std::string byte_size(uint64_t bytes);
// As in a Java stack trace. Printable.
std::string describe(const analysis::StackFrame& frame);
// The same, followed by the first few of its candidates.
std::string describe_in_line(const analysis::StackFrame& frame);
// The first `limit` frames, one an indented line.
void print_stack(const std::vector<analysis::StackFrame>& frames, size_t limit);

// Columns as wide as their contents. Cells must be printable.
class Table {
 public:
  // A heading that starts with '>' makes its column align to the right.
  explicit Table(std::vector<std::string> headings);
  void add(std::vector<std::string> cells) { rows_.push_back(std::move(cells)); }
  void print() const;

 private:
  std::vector<bool> right_aligned_;
  std::vector<std::vector<std::string>> rows_;
};

// Draws on stderr if that is a terminal, once a step has taken a moment. The last copy to go erases the line.
analysis::Progress terminal_progress();

}  // namespace heapreel::report
