#include "report/page/cause_table.h"

#include <fmt/format.h>

#include "report/rerun_view.h"
#include "report/text.h"
#include "report/writer_view.h"

namespace heapreel::report {
namespace {

using analysis::HistoryEntry;

// Room for a frame and its candidates.
constexpr size_t kMaxFrameText = 2 * kMaxPageText;

std::string remark_on_stack(const analysis::LoggedWrite& write) {
  if (write.stack_status == format::StackStatus::kFailed) return "(no Java stack)";
  return write.stack_status == format::StackStatus::kTruncated ? "(the outer frames were not logged)" : "";
}

// A path that is cut short would be pasted as if it were whole.
std::string rerun_text(analysis::Rerun rerun) {
  for (std::string& word : rerun.options) {
    if (word.size() > kMaxPageText) word = "PATH";
  }
  if (rerun.trace.size() > kMaxPageText) rerun.trace.clear();
  return choices_text(rerun);
}

}  // namespace

CauseTable::Store CauseTable::store_of(const analysis::LoggedWrite& write, std::string role) {
  Store store{.role = std::move(role), .thread = page_text(write.thread), .remark = remark_on_stack(write)};
  for (const analysis::StackFrame& frame : write.frames) {
    std::string text = page_text(describe_in_line(frame), kMaxFrameText);
    if (write.line == analysis::LineProof::kNone && &frame == write.java_frame()) text += ", or another line";
    const auto [known, is_new] = frame_numbers_.try_emplace(std::move(text), frames_.size());
    if (is_new) frames_.push_back(&known->first);
    store.frames.push_back(known->second);
  }
  return store;
}

size_t CauseTable::number_of(const HistoryEntry& entry) {
  const analysis::Attribution& found = entry.attribution;
  Cause cause{.note = writer_note(entry, page_text(found.reason))};
  if (entry.evidence != analysis::Evidence::kExact) cause.note += "; matched across a collection";
  if (!entry.at_safepoint) cause.note += "; not at a safepoint";
  if (found.writer) {
    cause.writer =
        store_of(*found.writer, entry.cause() == HistoryEntry::Cause::kRedirected ? "redirected" : "written");
  } else if (found.lead) {
    const bool is_link = entry.source == HistoryEntry::Source::kLinkStore;
    cause.lead = store_of(*found.lead, is_link ? "a lead only: linked in" : page_text(lead_note(found)));
  }
  if (entry.cause() == HistoryEntry::Cause::kUnknown) cause.rerun = rerun_text(entry.rerun);
  const auto [known, is_new] = cause_numbers_.try_emplace(std::move(cause), causes_.size());
  if (is_new) causes_.push_back(&known->first);
  return known->second;
}

Json CauseTable::to_json(const std::vector<size_t>& numbers, size_t depth) const {
  Json frames = Json::array();
  std::unordered_map<uint32_t, size_t> frame_indexes;
  const auto store_json = [&](const std::optional<Store>& store) -> Json {
    if (!store) return {};
    Json stack = Json::array();
    for (const uint32_t frame : std::span(store->frames).first(std::min(depth, store->frames.size()))) {
      const auto [known, is_new] = frame_indexes.try_emplace(frame, frames.size());
      if (is_new) frames.push_back(*frames_[frame]);
      stack.push_back(known->second);
    }
    const size_t left = store->frames.size() - stack.size();
    return {{"role", store->role},
            {"thread", store->thread},
            {"stack", stack},
            {"remark", left == 0 ? store->remark : fmt::format("... {} more, which heapreel history shows", left)}};
  };
  Json causes = Json::array();
  for (const size_t number : numbers) {
    const Cause& cause = *causes_[number];
    causes.push_back({{"note", cause.note},
                      {"writer", store_json(cause.writer)},
                      {"lead", store_json(cause.lead)},
                      {"rerun", cause.rerun}});
  }
  return {{"causes", causes}, {"frames", frames}};
}

}  // namespace heapreel::report
