#include "preload/pages/complain.h"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>

#include "base/descriptor.h"
#include "format/files.h"

namespace heapreel::preload {
namespace {

std::atomic<const char*> trouble_file = nullptr;

// Text that is cut off where it would no longer fit, and has no control characters.
class Line {
 public:
  void add(std::initializer_list<std::string_view> parts) {
    for (const std::string_view part : parts) {
      for (const char character : part.substr(0, text_.size() - 1 - size_)) {
        text_[size_++] = static_cast<unsigned char>(character) < ' ' ? '?' : character;
      }
    }
  }

  std::string_view text() const { return {text_.data(), size_}; }

  std::string_view with_newline() {
    text_[size_] = '\n';
    return {text_.data(), size_ + 1};
  }

 private:
  std::array<char, 1024> text_;
  size_t size_ = 0;
};

void report_trouble(Trouble trouble, std::string_view cause) {
  const char* const path = trouble_file.exchange(nullptr);
  if (path == nullptr) return;
  const Descriptor file(open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  const auto code = static_cast<char>(trouble);
  if (file && format::write_fully(file.get(), {&code, 1})) format::write_fully(file.get(), cause);
}

void speak(std::string_view consequence, std::initializer_list<std::string_view> cause, Trouble trouble) {
  Line line;
  line.add({"heapreel: ", consequence});
  const size_t start = line.text().size();
  line.add(cause);
  report_trouble(trouble, {line.text().data() + start, line.text().size() - start});
  if (trouble != Trouble::kOther) line.add({"; ", advice_for(trouble)});
  format::write_fully(STDERR_FILENO, line.with_newline());
}

}  // namespace

void complain(std::initializer_list<std::string_view> parts, Trouble trouble) {
  speak("", parts, trouble);
}

void complain_of_not_recording(const std::exception& error) {
  constexpr std::string_view kConsequence = "not recording: ";
  if (const auto* const known = dynamic_cast<const TroubleError*>(&error)) {
    return speak(kConsequence, {known->cause()}, known->trouble());
  }
  speak(kConsequence, {error.what()}, Trouble::kOther);
}

void use_trouble_file() {
  trouble_file = getenv(kTroubleFileVariable);
}

}  // namespace heapreel::preload
