#pragma once

#include <atomic>

#include "base/mapping.h"
#include "hotspot/code/compilation_survey.h"
#include "hotspot/vm/vm.h"

namespace heapreel::preload {

// Puts a Compilation record in the log of each epoch that has a store from it. A compilation is surveyed only once,
// which takes up to a millisecond. After construction it is safe in the handler, on many threads at a time.
class CompilationLog {
 public:
  CompilationLog(const hotspot::Vm& vm, format::RecordSink& log) : vm_(vm), log_(log) {}

  // The calling thread must be running the compilation. If there is no room, its stores just get no line.
  void note_store_from(const hotspot::Blob& blob);

  // Nobody may be in note_store_from().
  void begin_epoch();

 private:
  // In `surveys_`, followed by the record.
  struct Survey {
    uint32_t logged_in;
    uint32_t size;  // 0 if the compilation cannot be described.
  };
  struct Bench {
    bool is_taken;
    hotspot::CompilationSurvey::Workspace workspace;
    std::array<char, 512 << 10> records;
  };

  static constexpr size_t kSurveyBytes = 16 << 20;
  static constexpr size_t kSlots = 1 << 16;
  static constexpr size_t kBenches = 8;
  static constexpr auto kUnshared = Mapping::Sharing::kBlankInChildren;

  // The survey's offset, or nothing if it must be tried again later.
  std::optional<uint32_t> survey(const hotspot::Blob& blob, uint32_t id);

  const hotspot::Vm& vm_;
  format::RecordSink& log_;
  const hotspot::CompilationSurvey surveyor_{vm_.structs, vm_.metadata, vm_.code};
  Mapping benches_{kBenches * sizeof(Bench), kUnshared};
  Mapping surveys_{kSurveyBytes, kUnshared};
  Mapping slots_{kSlots * sizeof(uint64_t), kUnshared};  // By id: the id, and below it the offset of its survey.
  std::atomic<size_t> used_ = 0;
  uint32_t epoch_ = 1;
};

}  // namespace heapreel::preload
