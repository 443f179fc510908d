#include "preload/pages/ending_file.h"

#include <fcntl.h>

namespace heapreel::preload {
namespace {

using Kind = format::Ending::Kind;

constexpr uint64_t kPatienceWithEndingNs = 5'000'000'000;

}  // namespace

void EndingFile::keep_in(const format::HeldDirectory& directory) {
  kind_ = Kind::kNeverStarted;
  failure_size_ = 0;
  writer_.emplace().start("heapreel-ending", directory.number(), [this, &directory] {
    write_file(directory);
    return SideThread::kUntilAsked;
  });
}

void EndingFile::let_go() {
  flush();
  writer_.reset();
}

void EndingFile::write_file(const format::HeldDirectory& directory) const {
  const Kind kind = kind_;
  const Descriptor file(
      openat(directory.open_again().get(), format::kEndingFile, O_WRONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW));
  if (file) format::write_fully(file.get(), format::encode_ending({kind, kind == Kind::kFailed ? failure() : ""}));
}

void EndingFile::write(Kind kind, std::string_view reason) {
  if (kind == Kind::kFailed) failure_size_ = reason.copy(failure_.data(), failure_.size());
  kind_ = kind;
  if (writer_) writer_->ask();
}

void EndingFile::flush() {
  if (writer_) writer_->await(kPatienceWithEndingNs);
}

}  // namespace heapreel::preload
