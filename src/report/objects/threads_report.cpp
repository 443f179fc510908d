#include "report/objects/threads_report.h"

#include <fmt/format.h>

#include <set>

#include "report/value_json.h"
#include "report/value_text.h"

namespace heapreel::report {
namespace {

using analysis::HeldObject;
using analysis::LocalVariable;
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

Json locals_json(const std::vector<LocalVariable>& locals) {
  Json list = Json::array();
  for (const LocalVariable& local : locals) {
    Json& item =
        list.emplace_back(Json{{"name", local.name.empty() ? Json() : Json(local.name)}, {"slot", local.slot}});
    item.update(to_json(local.view));
    item.erase("unknown");
    item["declared_type"] = local.type;
    item["discarded"] = local.discarded;
    item["scalar_replaced"] = local.scalar_replaced;
  }
  return list;
}

Json exception_json(std::span<const analysis::ThrownException> chain) {
  if (chain.empty()) return {};
  return {{"type", chain[0].type},
          {"address", to_string(chain[0].object)},
          {"message", chain[0].message ? Json(*chain[0].message) : Json()},
          {"frames", to_json(chain[0].frames)},
          {"cause", exception_json(chain.subspan(1))}};
}

Json thread_json(const ThreadView& thread, bool exact_roots) {
  Json frames = to_json(thread.frames);
  for (size_t depth = 0; depth < frames.size(); ++depth) {
    frames[depth]["locals"] = locals_json(thread.frame_locals[depth]);
    frames[depth]["objects"] = held_json(thread.frame_objects[depth]);
  }
  return {{"name", thread.name},
          {"address", to_string(thread.object)},
          {"thread_id", thread.thread_id == 0 ? Json() : Json(thread.thread_id)},
          {"virtual", thread.is_virtual},
          {"carrier", thread.carrier.empty() ? Json() : Json(thread.carrier)},
          {"marked", thread.marked},
          {"exception", exception_json(thread.exceptions)},
          {"exact_roots", exact_roots},
          {"missing", thread.missing.empty() ? Json() : Json(thread.missing)},
          {"frames", frames},
          {"objects", held_json(thread.other_objects)}};
}

// Leaves out what a variable has shown already.
void print_held(const std::vector<HeldObject>& held, std::span<const std::vector<LocalVariable>> frames,
                const std::string& indent) {
  std::set<Address> shown;
  bool has_shown_scalars = false;
  for (const auto& locals : frames) {
    for (const LocalVariable& local : locals) {
      shown.insert(local.view.address);
      has_shown_scalars |= local.scalar_replaced;
    }
  }
  for (const HeldObject& each : held) {
    if (each.scalar_replaced ? has_shown_scalars : shown.contains(each.value.address)) continue;
    fmt::print("{}{}{} {}\n", indent,
               each.conservative      ? "maybe "
               : each.scalar_replaced ? "scalar-replaced "
                                      : "",
               each.slot < 0 ? "holds" : fmt::format("local {} =", each.slot), full_text(each.value, indent));
  }
}

void print_locals(const std::vector<LocalVariable>& locals, const std::string& indent) {
  for (const LocalVariable& local : locals) {
    fmt::print("{}{} = {}{}\n", indent,
               local.name.empty() ? fmt::format("local {}", local.slot) : printable(local.name),
               local.scalar_replaced ? "scalar-replaced " : "",
               local.discarded ? "(discarded by the JIT)" : full_text(local.view, indent));
  }
}

void print_exceptions(const std::vector<analysis::ThrownException>& chain) {
  for (const analysis::ThrownException& each : chain) {
    fmt::print("    {} {} {}{}\n", &each == chain.data() ? "exception" : "caused by", printable(each.type),
               to_string(each.object), each.message ? ": " + printable(*each.message) : "");
    for (const analysis::StackFrame& frame : each.frames) fmt::print("        from {}\n", describe(frame));
  }
}

void print_thread(const ThreadView& thread) {
  fmt::print("\"{}\" {}{}{}{}\n", printable(thread.name), to_string(thread.object), thread.is_virtual ? " virtual" : "",
             thread.carrier.empty() ? "" : ", on \"" + printable(thread.carrier) + "\"",
             thread.marked ? ", which cut this state" : "");
  print_exceptions(thread.exceptions);
  for (size_t depth = 0; depth < thread.frames.size(); ++depth) {
    fmt::print("    at {}\n", describe(thread.frames[depth]));
    print_locals(thread.frame_locals[depth], "        ");
    print_held(thread.frame_objects[depth], {&thread.frame_locals[depth], 1}, "        ");
  }
  if (!thread.missing.empty()) fmt::print("    ({})\n", thread.missing);
  print_held(thread.other_objects, thread.frame_locals, "    ");
  fmt::print("\n");
}

}  // namespace

void print_threads(const analysis::ThreadDump& dump, Style style) {
  if (style == Style::kJson) {
    JsonArrayPrinter json;
    for (const ThreadView& thread : dump.threads) json.add(thread_json(thread, dump.exact_roots));
    return json.finish();
  }
  for (const ThreadView& thread : dump.threads) print_thread(thread);
  if (!dump.exact_roots) {
    fmt::print(
        "\"maybe\" is a stack word that may be stale, and JNI locals are missing. Marks and the exit have exact "
        "roots.\n");
  }
}

}  // namespace heapreel::report
