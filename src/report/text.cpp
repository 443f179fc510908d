#include "report/text.h"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <memory>

namespace heapreel::report {
namespace {

struct Character {
  char32_t code = 0;
  size_t size = 0;  // 0 if the text does not start with valid UTF-8.
};

Character first_character(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text.front());
  if (lead < 0x80) return {lead, 1};
  const size_t size = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
  if (lead < 0xc2 || lead > 0xf4 || text.size() < size) return {};
  char32_t code = lead & (0x7fU >> size);
  for (const char next : text.substr(1, size - 1)) {
    if ((next & 0xc0) != 0x80) return {};
    code = code << 6 | (next & 0x3f);
  }
  const bool overlong = (size == 3 && code < 0x800) || (size == 4 && code < 0x10000);
  return overlong || code > 0x10ffff || (code >= 0xd800 && code < 0xe000) ? Character{} : Character{code, size};
}

bool steers_terminal(char32_t code) {
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

size_t width_of(const std::string& cell) {
  return std::count_if(cell.begin(), cell.end(), [](char byte) { return (byte & 0xc0) != 0x80; });
}

class ProgressLine {
 public:
  ~ProgressLine() {
    if (drawn_) std::fputs("\r\033[K", stderr);
  }

  void show(std::string_view step, uint64_t done, uint64_t total) {
    if (Clock::now() < next_) return;
    next_ = Clock::now() + std::chrono::milliseconds(100);
    drawn_ = true;
    // The cursor goes back to the start, so that results overwrite the line rather than follow it.
    fmt::print(stderr, "\r\033[K{} {}%\r", step, total == 0 ? 0 : std::min(done, total) * 100 / total);
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point next_ = Clock::now() + std::chrono::milliseconds(250);
  bool drawn_ = false;
};

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const Character character = first_character(text);
    if (character.size == 0) {
      shown += fmt::format("\\x{:02x}", static_cast<uint8_t>(text.front()));
    } else if (character.code == '\n' || character.code == '\t') {
      shown += character.code == '\n' ? "\\n" : "\\t";
    } else if (steers_terminal(character.code)) {
      shown += fmt::format("\\u{:04x}", static_cast<uint32_t>(character.code));
    } else {
      shown += text.substr(0, character.size);
    }
    text.remove_prefix(std::max<size_t>(character.size, 1));
  }
  return shown;
}

std::string byte_size(uint64_t bytes) {
  constexpr std::array kUnits = {"B", "KiB", "MiB", "GiB", "TiB"};
  auto amount = static_cast<double>(bytes);
  size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < kUnits.size(); ++unit) amount /= 1024;
  return fmt::format("{:.{}f} {}", amount, unit == 0 ? 0 : 1, kUnits[unit]);
}

std::string describe(const analysis::StackFrame& frame) {
  const std::string line = frame.line >= 0 ? fmt::format(":{}", frame.line) : "";
  if (!frame.is_java) {
    return printable(
        fmt::format("{} [{}]{}", frame.symbol, frame.library, frame.file.empty() ? "" : " " + frame.file + line));
  }
  const std::string place = frame.tier == format::Tier::kNative ? "Native Method"
                            : frame.file.empty()                ? "Unknown Source" + line
                                                                : frame.file + line;
  return printable(fmt::format("{}.{}({})", frame.class_name, frame.method, place));
}

std::string describe_in_line(const analysis::StackFrame& frame) {
  constexpr size_t kCandidatesShown = 3;
  const auto shown = std::span(frame.candidates).first(std::min(kCandidatesShown, frame.candidates.size()));
  std::string text = describe(frame);
  for (const analysis::StackFrame& candidate : shown) {
    text += &candidate == shown.data() ? ", perhaps " : " or ";
    text += candidate.is_in_method_of(frame) ? fmt::format("line {}", candidate.line) : describe(candidate);
  }
  if (shown.size() < frame.candidates.size())
    text += fmt::format(" or {} more", frame.candidates.size() - shown.size());
  return text;
}

void print_stack(const std::vector<analysis::StackFrame>& frames, size_t limit) {
  const size_t shown = std::min(limit, frames.size());
  for (size_t index = 0; index < shown; ++index) fmt::print("    at {}\n", describe_in_line(frames[index]));
  if (shown > 0 && shown < frames.size()) fmt::print("    ... {} more\n", frames.size() - shown);
}

Table::Table(std::vector<std::string> headings) {
  for (std::string& heading : headings) {
    right_aligned_.push_back(heading.starts_with('>'));
    if (right_aligned_.back()) heading.erase(0, 1);
  }
  rows_.push_back(std::move(headings));
}

void Table::print() const {
  std::vector<size_t> widths(right_aligned_.size());
  for (const auto& row : rows_) {
    for (size_t column = 0; column < row.size(); ++column) {
      widths.at(column) = std::max(widths.at(column), width_of(row[column]));
    }
  }
  for (const auto& row : rows_) {
    std::string line;
    for (size_t column = 0; column < row.size(); ++column) {
      const std::string padding(widths[column] - width_of(row[column]), ' ');
      line += (right_aligned_[column] ? padding + row[column] : row[column] + padding) + "  ";
    }
    fmt::print("{}\n", line.erase(line.find_last_not_of(' ') + 1));
  }
}

analysis::Progress terminal_progress() {
  const std::shared_ptr<ProgressLine> line = isatty(STDERR_FILENO) != 0 ? std::make_shared<ProgressLine>() : nullptr;
  return [line](std::string_view step, uint64_t done, uint64_t total) {
    if (line) line->show(step, done, total);
  };
}

}  // namespace heapreel::report
