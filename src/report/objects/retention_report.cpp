#include "report/objects/retention_report.h"

#include <fmt/format.h>

#include "report/value_json.h"
#include "report/value_text.h"
#include "report/writer_view.h"

namespace heapreel::report {
namespace {

using analysis::ChainLink;
using analysis::Retention;
using StartKind = analysis::ChainStart::Kind;

const char* root_kind(const Retention& retention) {
  constexpr const char* kNames[] = {"static",    "class",      "thread",       "stack-local",
                                    "jni-local", "jni-global", "conservative", "vm"};
  return kNames[static_cast<size_t>(retention.root->kind)];
}

std::string note_for(const Retention& retention) {
  std::string note;
  if (retention.root) {
    if (retention.root->kind == StartKind::kConservative) note = "The root is a word on a stack, which may be stale.";
  } else if (!retention.held) {
    note = "Nothing holds it: it is garbage.";
  } else {
    note = retention.held == hotspot::Strength::kSoft ? "Only soft or finalizer references lead to it."
                                                      : "Only weak or phantom references lead to it.";
  }
  if (retention.may_miss_jni_global) note += " JNI globals are known only at marks and at exit.";
  return note;
}

void add_since(Json& item, const std::optional<analysis::Since>& since) {
  item["since"] = since ? Json(since->epoch) : Json();
  if (!since) return;
  item["or_earlier"] = since->or_earlier;
  item["identity"] = name_of(since->evidence);
}

Json link_json(const ChainLink& link) {
  Json item = {{"owner", to_string(link.owner.address)},
               {"owner_class", link.owner_class()},
               {"field", link.field()},
               {"address", to_string(link.reference.target)},
               {"class", link.target.type}};
  if (link.reference.conservative) item["conservative"] = true;
  if (link.skipped_before > 0) item["skipped_before"] = link.skipped_before;
  add_since(item, link.since);
  add_attribution(item, link.attribution);
  return item;
}

Json retention_json(const Retention& retention) {
  Json chain = Json::array();
  if (retention.root && retention.root->kind != StartKind::kStatic) {
    Json& root = chain.emplace_back(
        Json{{"address", to_string(retention.root->address)}, {"class", retention.root->object.type}});
    if (retention.root->thread) root["thread"] = *retention.root->thread;
    if (retention.root->frame) root["frame"] = to_json(std::vector{*retention.root->frame})[0];
    if (retention.root->slot >= 0) root["slot"] = retention.root->slot;
  }
  for (const ChainLink& link : retention.links) chain.push_back(link_json(link));
  if (retention.root) chain[0]["root"] = root_kind(retention);
  Json document = {{"chain", chain}, {"root", retention.root ? Json(root_kind(retention)) : Json()}};
  add_since(document, retention.since);
  if (retention.root) {
    document["retained_bytes"] = retention.retained_bytes;
    document["retained_objects"] = retention.retained_objects;
    document["dominator"] = retention.dominator ? Json{{"address", to_string(retention.dominator)},
                                                       {"class", retention.dominator_view.type}}
                                                : Json();
  }
  if (const std::string note = note_for(retention); !note.empty()) document["note"] = note;
  return document;
}

std::string since_text(const analysis::Since& since) {
  return fmt::format("since epoch {}{}{}", since.epoch, since.or_earlier ? " or earlier" : "",
                     since.evidence == analysis::Evidence::kExact ? "" : " (matched)");
}

void print_run(std::span<const ChainLink> run) {
  const ChainLink& link = run.back();
  const size_t repeats = run.size();
  const std::string field = link.field();
  const std::string step = link.is_static()                       ? "static " + link.owner_class() + "." + field
                           : link.reference.slot.field != nullptr ? "  ." + field
                                                                  : "  " + field;
  if (run.front().skipped_before > 0) fmt::print("  ... {} more links\n", run.front().skipped_before);
  fmt::print("{}{} -> {}{}{}\n", printable(step), repeats > 1 ? fmt::format(" ({} times)", repeats) : "",
             brief_text(link.target), link.reference.conservative ? " (conservative)" : "",
             link.since && repeats == 1 ? "  " + since_text(*link.since) : "");
  if (repeats == 1) print_link_writer(link.attribution);
}

}  // namespace

void print_retention(const Retention& retention, Style style) {
  if (style == Style::kJson) return print_json(retention_json(retention));
  if (retention.root && retention.root->kind != StartKind::kStatic) {
    fmt::print("{} root{}{} -> {}\n", root_kind(retention),
               retention.root->thread ? " of \"" + printable(*retention.root->thread) + "\"" : "",
               retention.root->frame ? " in " + describe(*retention.root->frame) : "",
               brief_text(retention.root->object));
  }
  for (const analysis::LinkRun& run : retention.runs)
    print_run(std::span(retention.links).subspan(run.first, run.count));
  if (retention.since) fmt::print("This path has led to the object {}.\n", since_text(*retention.since));
  if (retention.root) {
    fmt::print("It retains {} in {} object{}. {}.\n", byte_size(retention.retained_bytes), retention.retained_objects,
               retention.retained_objects == 1 ? "" : "s",
               retention.dominator ? "Its dominator is " + brief_text(retention.dominator_view)
                                   : "No one object dominates it");
  }
  if (const std::string note = note_for(retention); !note.empty()) fmt::print("{}\n", note);
}

}  // namespace heapreel::report
