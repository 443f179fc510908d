#pragma once

#include <histedit.h>

#include <memory>
#include <string>

namespace heapreel::sql {

// Reads lines from the terminal with libedit, and keeps a history of them from one session to the next.
class LineEditor {
 public:
  enum class Ending : uint8_t { kLine, kCancelled, kEndOfInput };
  struct Input {
    Ending ending{};
    std::string line;  // With its newline.
  };

  // Throws Error.
  LineEditor();
  LineEditor(const LineEditor&) = delete;

  Input read(const char* prompt);
  void remember(std::string text);

 private:
  std::string prompt_;
  std::string history_file_;  // Empty if there is no place for one.
  std::unique_ptr<History, void (*)(History*)> history_;
  std::unique_ptr<EditLine, void (*)(EditLine*)> editor_;
};

}  // namespace heapreel::sql
