#include "analysis/objects/stack_frame.h"

#include <algorithm>

#include "hotspot/objects/java_text.h"

namespace heapreel::analysis {
namespace {

// The most that the recorder writes, and the VM's own limit.
constexpr size_t kMaxFrames = 16'384;
constexpr size_t kMaxNameSize = 65'535;

}  // namespace

StackFrame StackFrame::of(const format::Frame& record) {
  for (const format::Bytes name : {record.class_name, record.method, record.signature, record.source_file}) {
    if (name.size() > kMaxNameSize) throw DamageError("a frame has a name of more than 65,535 bytes");
  }
  return {.class_name = hotspot::class_display_name(record.class_name),
          .method = hotspot::utf8_from_modified_utf8(record.method),
          .signature = std::string(record.signature),
          .file = hotspot::utf8_from_modified_utf8(record.source_file),
          .line = record.line,
          .bci = record.bci,
          .opcode = record.opcode,
          .tier = record.tier,
          .field_holder = record.field_holder,
          .field_offset = record.field_offset,
          .calls_intrinsic = record.calls_intrinsic};
}

bool StackFrame::is_in_jdk() const {
  constexpr std::array<std::string_view, 5> kPackages = {"java.", "javax.", "jdk.", "sun.", "com.sun."};
  return std::any_of(kPackages.begin(), kPackages.end(), [&](auto prefix) { return class_name.starts_with(prefix); });
}

size_t program_frame_of(const std::vector<StackFrame>& frames) {
  auto frame = std::find_if(frames.begin(), frames.end(), [](auto& each) { return each.is_java && !each.is_in_jdk(); });
  if (frame == frames.end())
    frame = std::find_if(frames.begin(), frames.end(), [](auto& each) { return each.is_java; });
  return frame - frames.begin();
}

FrameTable::FrameTable(format::Bytes records) {
  format::for_each<format::Frame>(records,
                                  [&](const format::Frame& record) { frames_[record.key] = StackFrame::of(record); });
}

std::vector<StackFrame> FrameTable::resolve(format::Bytes keys) const {
  if (keys.size() / sizeof(uint64_t) > kMaxFrames) throw DamageError("a stack has more than 16,384 frames");
  std::vector<StackFrame> stack;
  for (size_t index = 0; index < keys.size() / sizeof(uint64_t); ++index) {
    const auto known = frames_.find(format::item_at<uint64_t>(keys, index));
    if (known == frames_.end()) throw DamageError("a stack names a frame that its epoch does not define");
    stack.push_back(known->second);
  }
  return stack;
}

}  // namespace heapreel::analysis
