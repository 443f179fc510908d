#include "classfile/class_editor.h"

#include "classfile/patched_copy.h"

namespace heapreel::classfile {

void ClassEditor::replace(const Member& method, const Code& code, const CodeLayout& layout, FrameGrowth growth) {
  WrittenCode written = write(method, code, layout, growth);
  if (written.refusal.empty()) {
    new_code_.emplace_back(method.code, std::move(written.body));
    constants_in_use_ = constants_.count();
  } else {
    constants_.shrink_to(constants_in_use_);
    omit(method, std::string("with probes it would ").append(written.refusal));
  }
}

WrittenCode ClassEditor::write(const Member& method, const Code& code, const CodeLayout& layout,
                               FrameGrowth growth) const {
  // HotSpot's HugeMethodLimit.
  constexpr uint32_t kLargestCompiledMethod = 8000;
  if (constants_.count() > kMaxU2) return {.refusal = "take its class past the limit of 65535 constants"};
  const bool was_compilable = code.bytecodes.size() <= kLargestCompiledMethod && method.name != "<clinit>";
  if (was_compilable && layout.size() > kLargestCompiledMethod) {
    return {.refusal = "pass 8000 bytes, and never be compiled"};
  }
  return write_code(code, layout, growth, file_.major_version());
}

void ClassEditor::omit(const Member& method, std::string reason) {
  omissions_.push_back({std::string(method.name), std::string(method.descriptor), std::move(reason)});
}

ProbedClass ClassEditor::finish() && {
  if (new_code_.empty()) return {.omissions = std::move(omissions_)};
  PatchedCopy copy(file_.bytes());
  const std::string_view pool = file_.pool().bytes();
  copy.replace_counted(pool, 2, constants_.count(), std::string(pool) + constants_.bytes());
  for (const auto& [old_body, body] : new_code_) copy.replace_counted(old_body, 4, body.size(), body);
  return {std::move(copy).finish(), std::move(omissions_)};
}

}  // namespace heapreel::classfile
