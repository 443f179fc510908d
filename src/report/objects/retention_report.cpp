#include "report/retention_report.h"

#include <fmt/format.h>

#include "analysis/objects/names.h"
#include "report/value_json.h"
#include "report/value_text.h"
#include "report/writer_view.h"

namespace heapreel::report {
namespace {

using analysis::ChainLink;
using analysis::Retention;
using analysis::State;
using format::RootKind;

bool is_static(const ChainLink& link) {
  return link.reference.slot.field != nullptr && link.reference.slot.field->is_static();
}

// A static field is shown as the root itself, not as a link from its class.
bool starts_at_static(const Retention& retention) {
  return retention.root->type != nullptr && !retention.links.empty() && is_static(retention.links.front());
}

const char* root_kind(const Retention& retention) {
  if (retention.root->type != nullptr) return starts_at_static(retention) ? "static" : "class";
  switch (retention.root->kind) {
    case RootKind::kThread:
      return "thread";
    case RootKind::kStackLocal:
      return "stack-local";
    case RootKind::kJniLocal:
      return "jni-local";
    case RootKind::kJniGlobal:
      return "jni-global";
    case RootKind::kConservative:
      return "conservative";
    default:
      return "vm";
  }
}

std::string field_of(const ChainLink& link) {
  const hotspot::Slot& slot = link.reference.slot;
  if (slot.address) return analysis::slot_name(link.owner, slot);
  return slot.index == analysis::kClassEdge       ? "(class)"
         : slot.index == analysis::kConstantsEdge ? "(constants)"
                                                  : "(superclass)";
}

analysis::ValueView view_at(const State& state, Address address) {
  return brief_view(state, hotspot::Value::of(address));
}

std::string note_for(const State& state, const Retention& retention) {
  std::string note = retention.root                               ? ""
                     : !retention.held                            ? "Nothing holds it: it is garbage."
                     : retention.held == hotspot::Strength::kSoft ? "Only soft or finalizer references lead to it."
                                                                  : "Only weak or phantom references lead to it.";
  const bool guessed = retention.root && retention.root->kind == RootKind::kConservative;
  if (guessed) note = "The root is a word on a stack, which may be stale.";
  if ((guessed || !retention.root) && state.timeline() && !state.has_exact_roots())
    note += " JNI globals are known only at marks and at exit.";
  return note;
}

void add_since(Json& item, const std::optional<analysis::Since>& since) {
  item["since"] = since ? Json(since->epoch) : Json();
  if (!since) return;
  item["or_earlier"] = since->or_earlier;
  item["identity"] = name_of(since->evidence);
}

Json link_json(const State& state, const ChainLink& link) {
  Json item = {{"owner", to_string(link.owner.address)},
               {"owner_class", analysis::owner_name(link.owner, link.reference.slot)},
               {"field", field_of(link)},
               {"address", to_string(link.reference.target)},
               {"class", view_at(state, link.reference.target).type}};
  if (link.reference.conservative) item["conservative"] = true;
  if (link.skipped_before > 0) item["skipped_before"] = link.skipped_before;
  add_since(item, link.since);
  add_attribution(item, link.attribution);
  return item;
}

Json retention_json(const State& state, const Retention& retention) {
  Json chain = Json::array();
  if (retention.root && !starts_at_static(retention)) {
    Json& root = chain.emplace_back(
        Json{{"address", to_string(retention.root->object)}, {"class", view_at(state, retention.root->object).type}});
    if (retention.root->thread) root["thread"] = retention.thread;
    if (retention.frame) root["frame"] = to_json(std::vector{*retention.frame})[0];
    if (retention.root->slot >= 0) root["slot"] = retention.root->slot;
  }
  for (const ChainLink& link : retention.links) chain.push_back(link_json(state, link));
  if (retention.root) chain[0]["root"] = root_kind(retention);
  Json document = {{"chain", chain}, {"root", retention.root ? Json(root_kind(retention)) : Json()}};
  add_since(document, retention.since);
  if (retention.root) {
    document["retained_bytes"] = retention.retained_bytes;
    document["retained_objects"] = retention.retained_objects;
    document["dominator"] = retention.dominator ? Json{{"address", to_string(retention.dominator)},
                                                       {"class", view_at(state, retention.dominator).type}}
                                                : Json();
  }
  if (const std::string note = note_for(state, retention); !note.empty()) document["note"] = note;
  return document;
}

std::string since_text(const analysis::Since& since) {
  return fmt::format("since epoch {}{}{}", since.epoch, since.or_earlier ? " or earlier" : "",
                     since.evidence == analysis::Evidence::kExact ? "" : " (matched)");
}

void print_link(const State& state, const ChainLink& link, size_t repeats) {
  const std::string field = field_of(link);
  const std::string step = is_static(link) ? "static " + link.reference.slot.field->declarer->name + "." + field
                           : link.reference.slot.field != nullptr ? "  ." + field
                                                                  : "  " + field;
  if (link.skipped_before > 0) fmt::print("  ... {} more links\n", link.skipped_before);
  fmt::print("{}{} -> {}{}{}\n", printable(step), repeats > 1 ? fmt::format(" ({} times)", repeats) : "",
             brief_text(view_at(state, link.reference.target)), link.reference.conservative ? " (conservative)" : "",
             link.since && repeats == 1 ? "  " + since_text(*link.since) : "");
  if (repeats == 1) print_link_writer(link.attribution);
}

}  // namespace

void print_retention(const State& state, const Retention& retention, Style style) {
  if (style == Style::kJson) return print_json(retention_json(state, retention));
  if (retention.root && !starts_at_static(retention)) {
    fmt::print("{} root{}{} -> {}\n", root_kind(retention),
               retention.root->thread ? " of \"" + printable(retention.thread) + "\"" : "",
               retention.frame ? " in " + describe(*retention.frame) : "",
               brief_text(view_at(state, retention.root->object)));
  }
  const auto& links = retention.links;
  constexpr size_t kShortestRun = 4;
  for (size_t first = 0; first < links.size();) {
    const hotspot::FieldInfo* field = links[first].reference.slot.field;
    size_t end = first + 1;
    while (end < links.size() && field != nullptr && links[end].reference.slot.field == field &&
           links[end].skipped_before == 0)
      ++end;
    if (end - first < kShortestRun) end = first + 1;
    ChainLink last = links[end - 1];
    last.skipped_before = links[first].skipped_before;
    print_link(state, last, end - first);
    first = end;
  }
  if (retention.since) fmt::print("This path has led to the object {}.\n", since_text(*retention.since));
  if (retention.root) {
    fmt::print("It retains {} in {} object{}. {}.\n", byte_size(retention.retained_bytes), retention.retained_objects,
               retention.retained_objects == 1 ? "" : "s",
               retention.dominator ? "Its dominator is " + brief_text(view_at(state, retention.dominator))
                                   : "No one object dominates it");
  }
  if (const std::string note = note_for(state, retention); !note.empty()) fmt::print("{}\n", note);
}

}  // namespace heapreel::report
