#include "analysis/writes/write_profile.h"
#include "report/page/parts.h"
#include "report/shell_word.h"
#include "report/writes_report.h"

namespace heapreel::report {
namespace {

using analysis::CodePlace;
using analysis::WriteProfile;

// The limits are given in parts of this many.
constexpr size_t kFullDetail = 64;

Json place_json(const CodePlace& place) {
  switch (place.kind) {
    case CodePlace::kNoStack:
      return {"missing", "(no Java stack)"};
    case CodePlace::kUnknownCallers:
      return {"missing", "(outer frames missing)"};
    case CodePlace::kRareCallers:
      return {"folded", "(rare callers)"};
    case CodePlace::kRareSites:
      return {"folded", "(rare sites)"};
    case CodePlace::kCaller:
      return {"caller", page_text(place.frame.class_name + "." + place.frame.method)};
    case CodePlace::kSite:
      break;
  }
  return {"site", page_text(site_text(&place.frame))};
}

Json profiled_thread_json(const WriteProfile::Thread& thread) {
  using ThreadKind = WriteProfile::Thread::Kind;
  const bool can_be_typed = thread.kind == ThreadKind::kNamed && thread.name.size() <= kMaxPageText &&
                            thread.name.find('\0') == std::string::npos;
  return {{"name", thread.kind == ThreadKind::kOthers ? "(other threads)"
                   : thread.name.empty()              ? "(unnamed)"
                                                      : page_text(thread.name)},
          {"several", thread.kind != ThreadKind::kNamed},
          {"word", can_be_typed ? Json(shell_word(thread.name)) : Json()}};
}

Json profile_json(const WriteProfile& profile) {
  Json threads = Json::array();
  for (const WriteProfile::Thread& thread : profile.threads) threads.push_back(profiled_thread_json(thread));
  Json places = Json::array();
  for (const CodePlace& place : profile.places) places.push_back(place_json(place));
  std::vector<int32_t> parents;
  std::vector<uint32_t> node_places;
  for (const WriteProfile::Node& node : profile.nodes) {
    parents.push_back(node.parent);
    node_places.push_back(node.place);
  }
  Json slices = Json::array();
  for (const auto& slice : profile.slices) {
    Json& pairs = slices.emplace_back(Json::array());
    uint64_t previous = 0;
    for (const auto& [counter, writes] : slice) {
      pairs.push_back(counter - std::exchange(previous, counter));
      pairs.push_back(writes);
    }
  }
  return {{"threads", threads},
          {"places", places},
          {"parents", parents},
          {"nodePlaces", node_places},
          {"stepsPerSlice", profile.groups_per_slice},
          {"slices", slices}};
}

}  // namespace

// The full limits fit the budget unless names are very long, so the log is seldom read again.
Json writes_part(const PageSource& source) {
  return fit_within(kWritesBudget, kFullDetail, [&](size_t detail) {
    WriteProfile::Limits limits;
    for (size_t* limit : {&limits.stacks, &limits.nodes, &limits.sites, &limits.counters}) {
      *limit = *limit * detail / kFullDetail;
    }
    return profile_json(analysis::profile_writes(source.recording, source.steps, limits, source.progress));
  });
}

}  // namespace heapreel::report
