#include "analysis/objects/thread_locals.h"

#include <unordered_set>

#include "hotspot/objects/known_classes.h"

namespace heapreel::analysis {

using hotspot::JdkName;
using hotspot::JdkObject;

bool is_thread_local(const hotspot::ObjectReader& reader, const hotspot::Object& object) {
  const hotspot::KnownClass* known = recognize(reader, *object.type).known;
  return known != nullptr && known->form == hotspot::KnownClass::Form::kThreadLocal;
}

std::string thread_name(const State& state, Address thread) {
  constexpr size_t kMaxLength = 1024;
  const JdkObject object(state.objects(), thread);
  if (!object) return "?";
  const JdkObject name = object.field("name");
  const std::string text = name ? state.objects().text(name.object(), kMaxLength).value_or("") : "";
  return text.empty() ? "#" + std::to_string(object.integer("tid")) : text;
}

void for_each_thread_value(const State& state, const hotspot::Object& thread_local_object, ThreadValueVisitor visit) {
  static constexpr std::array<JdkName, 3> kMaps = {"threadLocals", "inheritableThreadLocals",
                                                   "terminatingThreadLocals"};
  const auto look_in = [&](const JdkObject& thread) {
    for (const JdkName map : kMaps) {
      // The whole table, since a thread that is tidying it leaves holes that would end a probe.
      const JdkObject table = thread.field(map).field("table");
      for (uint32_t index = 0; index < table.length(); ++index) {
        const JdkObject entry = table.at(index);
        const auto slot = entry.slot("value");
        if (!slot || entry.value("referent").address() != thread_local_object.address) continue;
        return visit(thread.address(), entry.value("value"), entry.object(), *slot);
      }
    }
  };
  std::unordered_set<Address> seen;
  format::for_each<format::Thread>(state.root_records(), [&](const format::Thread& record) {
    for (const Address thread : {record.object, record.carrier}) {
      if (seen.insert(thread).second) look_in({state.objects(), thread});
    }
  });
}

}  // namespace heapreel::analysis
