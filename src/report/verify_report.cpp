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

Json trace_check_json(const analysis::TraceCheck& check) {
  Json unexplained = Json::array();
  for (const auto& [field, count] : check.unexplained) unexplained.push_back({{"field", field}, {"changes", count}});
  return {
      {"stores", check.stores},    {"lost_stores", check.lost_stores},     {"uncertain_stores", check.uncertain_stores},
      {"changes", check.changes},  {"exact_changes", check.exact_changes}, {"unseen_changes", check.unseen_changes},
      {"unexplained", unexplained}};
}

void print_trace_check(const analysis::TraceCheck& check) {
  fmt::print("{} traced stores were replayed over the states", check.stores);
  fmt::print("{}.\n", check.changes == 0 ? ", in which nothing that was traced changes"
                                         : fmt::format(", and explain {} of the {} changes to what was traced",
                                                       check.exact_changes, check.changes));
  if (check.lost_stores != 0) fmt::print("{} more stores were lost, as the log was full.\n", check.lost_stores);
  if (check.uncertain_stores != 0)
    fmt::print("{} stores were too close to another thread's to be ordered.\n", check.uncertain_stores);
  if (check.unseen_changes != 0)
    fmt::print("{} times, a store found a value that no traced store had put there.\n", check.unseen_changes);
  if (!check.unexplained.empty()) fmt::print("Most changes that no traced store made are in:\n");
  for (const auto& [field, count] : check.unexplained) fmt::print("  {:>9}  {}\n", count, printable(field));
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
    if (verdict.trace) document["trace"] = trace_check_json(*verdict.trace);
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
  if (verdict.trace) print_trace_check(*verdict.trace);
  if (verdict.heap_checked) fmt::print("Every reachable object's header and references are sound.\n");
  if (!verdict.complete) {
    fmt::print("The recording does not end with the JVM's normal exit{}.\n",
               verdict.unfinished_tail ? "; an unfinished epoch at its end was left out" : "");
  }
}

}  // namespace heapreel::report
