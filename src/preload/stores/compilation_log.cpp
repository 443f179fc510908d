#include "preload/stores/compilation_log.h"

#include "format/compilation_records.h"

namespace heapreel::preload {

std::optional<uint32_t> CompilationLog::survey(const hotspot::Blob& blob, uint32_t id) {
  if (used_ >= kSurveyBytes) return std::nullopt;
  for (Bench& bench : benches_.as<Bench>()) {
    const std::atomic_ref is_taken(bench.is_taken);
    if (is_taken.exchange(true)) continue;

    format::BufferSink records(bench.records);
    const bool is_whole = surveyor_.describe(blob, bench.workspace, records);
    const format::Compilation compilation{id, records.bytes()};
    const size_t size = is_whole ? format::encode(compilation, nullptr) : 0;
    const size_t room = (size / sizeof(Survey) + 2) * sizeof(Survey);
    const size_t offset = used_.fetch_add(room);
    const bool fits = offset + room <= kSurveyBytes;
    if (fits) {
      Survey* const kept = &surveys_.as<Survey>()[offset / sizeof(Survey)];
      *kept = {.size = static_cast<uint32_t>(size)};
      if (is_whole) format::encode(compilation, reinterpret_cast<char*>(kept + 1));
    }
    is_taken = false;
    return fits ? std::optional<uint32_t>(offset) : std::nullopt;
  }
  return std::nullopt;
}

void CompilationLog::note_store_from(const hotspot::Blob& blob) {
  const uint32_t id = vm_.code.compile_id(blob);
  if (id == 0) return;
  const std::atomic_ref slot(slots_.as<uint64_t>()[id % kSlots]);
  uint64_t entry = slot;
  if (entry >> 32 != id) {
    const std::optional<uint32_t> offset = survey(blob, id);
    if (!offset) return;
    slot = entry = uint64_t{id} << 32 | *offset;
  }

  Survey* const kept = &surveys_.as<Survey>()[static_cast<uint32_t>(entry) / sizeof(Survey)];
  const std::atomic_ref logged_in(kept->logged_in);
  if (kept->size == 0 || logged_in == epoch_) return;
  char* const room = log_.reserve(kept->size);
  if (room == nullptr) return;
  std::memcpy(room, kept + 1, kept->size);
  logged_in = epoch_;
}

void CompilationLog::begin_epoch() {
  ++epoch_;
  // Most of what has piled up is code that the VM has since thrown away.
  if (used_ < kSurveyBytes * 3 / 4) return;
  slots_.release_from(0);
  surveys_.release_from(0);
  used_ = 0;
}

}  // namespace heapreel::preload
