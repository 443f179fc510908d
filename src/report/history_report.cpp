#include "report/history_report.h"

#include <fmt/format.h>

#include "format/ending.h"
#include "report/value_json.h"
#include "report/value_text.h"

namespace heapreel::report {
namespace {

using analysis::HistoryEntry;
using Event = HistoryEntry::Event;

double seconds_of(const HistoryEntry& entry) {
  return static_cast<double>(entry.time_ns) / 1e9;
}

// What would make writers known, short of what the recording already did.
std::string advice_for(const analysis::State& state) {
  return fmt::format(
      "Only the first store to a page in an epoch is logged. To catch more, record with {}a shorter "
      "--interval, or call Reel.mark() just before the suspect code.",
      state.timeline()->recording().run().exact ? "" : "--exact and ");
}

bool needs_advice(const HistoryEntry& entry) {
  return entry.event == Event::kChanged && !entry.attribution.writer && !entry.after_gap;
}

// The epochs from `first` to `last` that went partly unrecorded.
std::vector<uint64_t> gaps_in(const analysis::State& anchor, uint64_t first, uint64_t last) {
  const analysis::Timeline& timeline = *anchor.timeline();
  std::vector<uint64_t> gaps;
  for (uint64_t epoch = first; epoch <= std::min(last, timeline.last_epoch()); ++epoch) {
    if (timeline.recording().entry(epoch).has(format::kAfterGap)) gaps.push_back(epoch);
  }
  return gaps;
}

void print_gaps(const std::vector<uint64_t>& gaps) {
  for (const uint64_t epoch : gaps) {
    fmt::print("gap: the recording was stopped between states {} and {}, and saw no changes there\n", epoch - 1, epoch);
  }
}

Json entry_json(const analysis::State& anchor, const HistoryEntry& entry) {
  Json item = {{"epoch", entry.epoch}, {"time_s", seconds_of(entry)}};
  item["event"] = entry.event == Event::kFirstSeen ? "first-seen" : entry.event == Event::kGone ? "gone" : "changed";
  if (!entry.field.empty()) item["field"] = entry.field;
  item.update(entry.event == Event::kGone ? Json{{"type", nullptr}, {"value", nullptr}} : to_json(entry.value));
  item["owner"] = entry.owner ? Json(to_string(entry.owner)) : Json();
  item["identity"] = name_of(entry.evidence);
  item["after_gap"] = entry.after_gap;
  item["at_safepoint"] = entry.at_safepoint;
  add_attribution(item, entry.attribution);
  if (needs_advice(entry)) item["advice"] = advice_for(anchor);
  return item;
}

void print_entry(const HistoryEntry& entry, size_t frames_shown) {
  const analysis::Attribution& found = entry.attribution;
  fmt::print("epoch {}  {:.3f}s  ", entry.epoch, seconds_of(entry));
  if (!entry.at_safepoint) fmt::print("(not at a safepoint)  ");
  if (entry.event == Event::kGone) return fmt::print("gone: {}\n", printable(found.reason));
  fmt::print("{}{}{}\n", entry.field.empty() ? "" : printable(entry.field) + " = ", full_text(entry.value, "  "),
             entry.evidence == analysis::Evidence::kExact ? "" : "  (matched across a collection)");
  if (found.writer) {
    fmt::print("    written by \"{}\" ({})\n", printable(found.writer->thread), name_of(found.certainty));
    return print_stack(found.writer->frames, frames_shown);
  }
  fmt::print("    {}\n",
             entry.event == Event::kFirstSeen ? "first seen" : "writer unknown: " + printable(found.reason));
  if (!found.lead) return;
  fmt::print("    a lead only: a store by \"{}\"\n", printable(found.lead->thread));
  print_stack(found.lead->frames, frames_shown);
}

}  // namespace

void print_history(const analysis::State& anchor, const analysis::Path& path, Style style, size_t frames_shown) {
  JsonArrayPrinter json;
  bool advise = false;
  // An entry is finished once it is known up to which epoch its value lasted.
  std::optional<uint64_t> previous_epoch;
  Json previous;
  const auto finish_previous = [&](uint64_t until) {
    if (!previous_epoch) return;
    const std::vector<uint64_t> gaps = gaps_in(anchor, *previous_epoch + 1, until);
    if (style != Style::kJson) return print_gaps(gaps);
    previous["gaps_until_next"] = gaps;
    json.add(previous);
  };
  history(anchor, path, [&](const HistoryEntry& entry) {
    advise |= needs_advice(entry);
    finish_previous(entry.epoch);
    previous_epoch = entry.epoch;
    if (style != Style::kJson) return print_entry(entry, frames_shown);
    previous = entry_json(anchor, entry);
  });
  finish_previous(UINT64_MAX);
  if (style == Style::kJson) return json.finish();
  if (advise) fmt::print("\n{}\n", advice_for(anchor));
}

void print_first_holding(const analysis::State& anchor, const analysis::Comparison& comparison, Style style,
                         size_t frames_shown) {
  const auto entry = first_holding(anchor, comparison);
  if (style == Style::kJson) {
    return print_json(entry ? entry_json(anchor, *entry) : Json{{"epoch", nullptr}, {"value", nullptr}});
  }
  print_gaps(gaps_in(anchor, anchor.timeline()->first_epoch() + 1, entry ? entry->epoch : UINT64_MAX));
  if (!entry) return fmt::print("It holds in no recorded state.\n");
  print_entry(*entry, frames_shown);
  if (needs_advice(*entry)) fmt::print("\n{}\n", advice_for(anchor));
}

}  // namespace heapreel::report
