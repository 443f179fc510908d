#include "analysis/stack_frame.h"

#include "hotspot/objects/java_text.h"

namespace heapreel::analysis {

FrameTable::FrameTable(format::Bytes records) {
  format::for_each<format::Frame>(records, [&](const format::Frame& record) {
    StackFrame frame{.class_name = hotspot::class_display_name(record.class_name),
                     .method = std::string(record.method),
                     .signature = std::string(record.signature),
                     .file = std::string(record.source_file),
                     .line = record.line,
                     .bci = record.bci,
                     .opcode = record.opcode,
                     .tier = record.tier,
                     .field_holder = record.field_holder,
                     .field_offset = record.field_offset,
                     .calls_intrinsic = record.calls_intrinsic};
    frames_[record.key] = std::move(frame);
  });
}

std::vector<StackFrame> FrameTable::resolve(format::Bytes keys) const {
  std::vector<StackFrame> stack;
  for (size_t index = 0; index < keys.size() / sizeof(uint64_t); ++index) {
    const auto known = frames_.find(format::item_at<uint64_t>(keys, index));
    if (known == frames_.end()) throw DamageError("a stack names a frame that its epoch does not define");
    stack.push_back(known->second);
  }
  return stack;
}

}  // namespace heapreel::analysis
