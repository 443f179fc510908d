#include "analysis/leaks/adding_stores.h"

#include <algorithm>

namespace heapreel::analysis {
namespace {

enum class Purpose : uint8_t { kUnknown, kAdding, kOther };

bool is_any_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

// The JDK's containers name their methods alike. Outside it a name only ever counts against a store.
Purpose purpose_by_name(const StackFrame& frame) {
  const std::string_view method = frame.method;
  const std::string_view verb = method.substr(0, method.find_first_not_of("abcdefghijklmnopqrstuvwxyz"));
  if (is_any_of(verb,
                {"remove", "unlink", "poll", "take", "pop", "dequeue", "drain", "expunge", "evict", "clear", "cancel"}))
    return Purpose::kOther;
  if (!frame.is_in_jdk()) return Purpose::kUnknown;
  if (method == "setInitialValue" || is_any_of(verb, {"add", "put", "offer", "push", "enqueue", "append", "insert",
                                                      "compute", "merge", "write", "schedule", "submit", "register"}))
    return Purpose::kAdding;
  return method == "runFinalizer" || is_any_of(verb, {"get", "sort", "replace"}) ? Purpose::kOther : Purpose::kUnknown;
}

// That of the innermost method that tells, up to the program's own.
Purpose purpose_of(const std::vector<StackFrame>& frames) {
  for (const StackFrame& frame : frames) {
    if (!frame.is_java) continue;
    const auto& candidates = frame.candidates;
    const Purpose inlined = candidates.empty() ? Purpose::kUnknown : purpose_by_name(candidates.front());
    const auto agrees = [&](const StackFrame& each) { return purpose_by_name(each) == inlined; };
    if (inlined != Purpose::kUnknown && std::ranges::all_of(candidates, agrees)) return inlined;
    if (const Purpose own = purpose_by_name(frame); own != Purpose::kUnknown || !frame.is_in_jdk()) return own;
  }
  return Purpose::kUnknown;
}

}  // namespace

bool store_adds(const LoggedWrite& write, const hotspot::Slot& slot, Address place, size_t size) {
  const std::string_view name = slot.field != nullptr ? slot.field->name : std::string_view();
  const bool is_number = slot.field != nullptr && slot.type != hotspot::Type::kReference;
  // The numbers in the program's own containers may be anything.
  if (is_number && !slot.field->declarer->name.starts_with("java.")) return false;
  const auto before = number_within(write.old_bytes, write.address, place, size);
  const auto after = write.stored_at(place, size);
  if (!is_number && before.value_or(0) != 0 && is_any_of(name, {"value", "val"}) &&
      slot.field->signature == "Ljava/lang/Object;")
    return false;
  if (const Purpose purpose = purpose_of(write.frames); purpose != Purpose::kUnknown)
    return purpose == Purpose::kAdding;

  if (is_number) return is_any_of(name, {"size", "count", "elementCount", "baseCount"}) && before && after > before;
  // The program's own code may also add at the head of a chain, or put a longer copy in an array's place.
  const StackFrame* innermost = write.java_frame();
  return before == 0 || (innermost != nullptr && !innermost->is_in_jdk());
}

}  // namespace heapreel::analysis
