#include "report/verify_report.h"

#include <fmt/format.h>

#include "report/json.h"
#include "report/writer_view.h"

namespace heapreel::report {
namespace {

using analysis::HeapDamage;

Json damage_json(const HeapDamage& damage) {
  Json item = {{"epoch", damage.epoch},
               {"kind", damage.kind == HeapDamage::Kind::kHeader ? "header" : "reference"},
               {"address", to_string(damage.address)},
               {"description", damage.description},
               {"previous", nullptr},
               {"stores", Json::array()}};
  if (damage.previous) {
    item["previous"] = {{"address", to_string(damage.previous->address)}, {"class", damage.previous->class_name}};
  }
  for (const analysis::LoggedWrite& write : damage.stores) item["stores"].push_back(write_json(write));
  return item;
}

void print_damage(const HeapDamage& damage) {
  constexpr size_t kFramesShown = 8;
  fmt::print("damage: epoch {}: {}\n", damage.epoch, printable(damage.description));
  if (const auto& previous = damage.previous) {
    fmt::print("The object before it is the {} at {}.\n", printable(previous->class_name),
               to_string(previous->address));
  }
  fmt::print("{}\n",
             damage.stores.empty() ? "No store to its page was logged in that epoch." : "Stores logged on its page:");
  for (const analysis::LoggedWrite& write : damage.stores) print_write(write, kFramesShown);
}

}  // namespace

void print_verdict(const analysis::Verdict& verdict, Style style) {
  if (style == Style::kJson) {
    Json document = {{"ok", verdict.ok()},
                     {"epochs", verdict.epochs},
                     {"pages_checked", verdict.pages_checked},
                     {"self_check", verdict.self_checked},
                     {"complete", verdict.complete},
                     {"problems", verdict.problems}};
    if (verdict.heap_checked)
      document["heap_damage"] = verdict.heap_damage ? damage_json(*verdict.heap_damage) : Json();
    return print_json(document);
  }
  if (verdict.heap_damage) print_damage(*verdict.heap_damage);
  for (const std::string& problem : verdict.problems) fmt::print("damage: {}\n", printable(problem));
  if (!verdict.ok()) return;
  fmt::print("ok: {} epochs are whole", verdict.epochs);
  if (verdict.self_checked) {
    fmt::print(", and {} pages equal their self-check\n", verdict.pages_checked);
  } else {
    fmt::print(" (record with --self-check to compare them with the live heap as well)\n");
  }
  if (verdict.heap_checked) fmt::print("Every reachable object's header and references are sound.\n");
  if (!verdict.complete) {
    fmt::print("The recording does not end with the JVM's normal exit{}.\n",
               verdict.unfinished_tail ? "; an unfinished epoch at its end was left out" : "");
  }
}

}  // namespace heapreel::report
