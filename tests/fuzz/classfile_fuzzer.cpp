// A class file, which the recorder reads and rewrites before the JVM has checked it.

#include "classfile/probes.h"
#include "fuzz/target.h"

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

}  // namespace

void test_one(std::string_view input) {
  attempt([&] {
    const ClassFile file(input);
    if (with_texts_replaced(file, {{"Code", "Code"}}) != input) throw std::logic_error("a copy differs");
    attempt([&] { file.field_references(); });
    rewrite(file);
  });
}

}  // namespace heapreel::fuzz
