// A class file, which the recorder reads and rewrites before the JVM has checked it.

#include "classfile/hooks.h"
#include "classfile/probes.h"
#include "fuzz/target.h"
#include "hotspot/code/slot_flow.h"

namespace heapreel::fuzz {
namespace {

using namespace classfile;

// What the rewriter must leave as it is, as text.
std::string outline_of(const ClassFile& file) {
  std::string outline(file.name());
  for (const Member& field : file.declared_fields()) outline.append(field.name).append(field.descriptor);
  for (const Member& method : file.methods()) outline.append(method.name).append(method.descriptor);
  return outline;
}

void note(const Store& store, std::string& stores) {
  stores.append(store.method).append(store.field.name).append(store.field.descriptor).append(";");
}

void rewrite(const ClassFile& file) {
  std::string stores;
  uint32_t offered = 0;
  const ProbedClass probed = add_probes(file, [&](const Store& store) {
    note(store, stores);
    return ++offered % 4 == 0 ? std::nullopt : std::optional(offered * 5000);
  });
  if (probed.bytes.empty()) return;

  std::string stores_after;
  const bool is_readable = attempt([&] {
    const ClassFile rewritten(probed.bytes);
    if (outline_of(rewritten) != outline_of(file)) throw std::logic_error("the members changed");
    add_probes(rewritten, [&](const Store& store) {
      note(store, stores_after);
      return std::optional<uint32_t>();
    });
  });
  if (!is_readable) throw std::logic_error("the rewritten class is malformed");
  if (stores_after != stores) throw std::logic_error("the stores changed");
}

void hook(const ClassFile& file) {
  const ProbedClass hooked = add_hooks(file, [&](const Member& method) {
    const auto subject = delegates(file, method) ? Hook::Subject::kOwnClass : Hook::Subject::kFirstArgument;
    return std::vector<Hook>{{Hook::Place::kEntry, Hook::Subject::kNull, 1}, {Hook::Place::kReturn, subject, 2}};
  });
  if (hooked.bytes.empty()) return;
  const bool is_readable = attempt([&] {
    if (outline_of(ClassFile(hooked.bytes)) != outline_of(file)) throw std::logic_error("the members changed");
  });
  if (!is_readable) throw std::logic_error("the hooked class is malformed");
}

// The child does this to whatever a frame points to.
void follow_slots(const ClassFile& file) {
  static hotspot::SlotFlow flow;
  for (const Member& method : file.methods()) {
    const hotspot::SlotFlow::Method flowing{
        hotspot::BytecodeReader({reinterpret_cast<const uint8_t*>(method.code.data()), method.code.size()})};
    const auto bci = static_cast<int32_t>(method.code.size() / 2);
    if (flow.facts_at(flowing, {}, bci)) flow.read_later(flowing, bci);
  }
}

}  // namespace

void test_one(std::string_view input) {
  attempt([&] {
    const ClassFile file(input);
    if (with_texts_replaced(file, {{"Code", "Code"}}) != input) throw std::logic_error("a copy differs");
    attempt([&] { file.field_references(); });
    follow_slots(file);
    attempt([&] { hook(file); });
    rewrite(file);
  });
}

}  // namespace heapreel::fuzz
