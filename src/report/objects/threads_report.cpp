#include "report/objects/threads_report.h"

#include <fmt/format.h>

#include "report/value_json.h"
#include "report/value_text.h"

namespace heapreel::report {
namespace {

using analysis::HeldObject;
using analysis::ThreadView;

Json held_json(const std::vector<HeldObject>& held) {
  Json list = Json::array();
  for (const HeldObject& each : held) {
    Json& item = list.emplace_back(to_json(each.value));
    item["slot"] = each.slot < 0 ? Json() : Json(each.slot);
    item["conservative"] = each.conservative;
    item["scalar_replaced"] = each.scalar_replaced;
  }
  return list;
}

Json thread_json(const ThreadView& thread, bool exact_roots) {
  Json frames = to_json(thread.frames);
  for (size_t depth = 0; depth < frames.size(); ++depth)
    frames[depth]["objects"] = held_json(thread.frame_objects[depth]);
  return {{"name", thread.name},
          {"address", to_string(thread.object)},
          {"thread_id", thread.thread_id == 0 ? Json() : Json(thread.thread_id)},
          {"virtual", thread.is_virtual},
          {"carrier", thread.carrier.empty() ? Json() : Json(thread.carrier)},
          {"exact_roots", exact_roots},
          {"missing", thread.missing.empty() ? Json() : Json(thread.missing)},
          {"frames", frames},
          {"objects", held_json(thread.other_objects)}};
}

void print_held(const std::vector<HeldObject>& held, const std::string& indent) {
  for (const HeldObject& each : held) {
    fmt::print("{}{}{} {}\n", indent,
               each.conservative      ? "maybe "
               : each.scalar_replaced ? "scalar-replaced "
                                      : "",
               each.slot < 0 ? "holds" : fmt::format("local {} =", each.slot), full_text(each.value, indent));
  }
}

}  // namespace

void print_threads(const analysis::ThreadDump& dump, Style style) {
  if (style == Style::kJson) {
    JsonArrayPrinter json;
    for (const ThreadView& thread : dump.threads) json.add(thread_json(thread, dump.exact_roots));
    return json.finish();
  }
  for (const ThreadView& thread : dump.threads) {
    fmt::print("\"{}\" {}{}{}\n", printable(thread.name), to_string(thread.object), thread.is_virtual ? " virtual" : "",
               thread.carrier.empty() ? "" : ", on \"" + printable(thread.carrier) + "\"");
    for (size_t depth = 0; depth < thread.frames.size(); ++depth) {
      fmt::print("    at {}\n", describe(thread.frames[depth]));
      print_held(thread.frame_objects[depth], "        ");
    }
    if (!thread.missing.empty()) fmt::print("    ({})\n", thread.missing);
    print_held(thread.other_objects, "    ");
    fmt::print("\n");
  }
  if (!dump.exact_roots) {
    fmt::print(
        "\"maybe\" is a stack word that may be stale, and JNI locals are missing. Marks and the exit have exact "
        "roots.\n");
  }
}

}  // namespace heapreel::report
