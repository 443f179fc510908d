#include "analysis/leaks/allocation_sites.h"

#include <fmt/format.h>

#include <algorithm>

#include "format/allocation_records.h"

namespace heapreel::analysis {
namespace {

constexpr size_t kMostAllocationSites = 20;
constexpr size_t kCallersThatCount = 3;

std::string newest_samples(const State& state) {
  const format::Recording& recording = state.timeline()->recording();
  uint64_t epoch = state.epoch();
  while (!recording.entry(epoch).has(format::Stream::kAllocations) && epoch > recording.epochs().front().epoch) --epoch;
  return recording.stream(epoch, format::Stream::kAllocations);
}

// The first that is the program's and no constructor: the line that asked for the object.
size_t asking_frame(const std::vector<StackFrame>& frames) {
  const auto asks = [](const StackFrame& frame) { return !frame.is_in_jdk() && frame.method != "<init>"; };
  const auto found = std::ranges::find_if(frames, asks);
  return found != frames.end() ? found - frames.begin() : program_frame_of(frames);
}

}  // namespace

bool has_allocation_samples(const format::Recording& recording) {
  return std::ranges::any_of(recording.epochs(),
                             [](const auto& entry) { return entry.has(format::Stream::kAllocations); });
}

std::vector<AllocationSite> allocation_sites(const State& state, uint64_t since_ns,
                                             FunctionRef<bool(Address)> is_wanted) {
  const std::string records = newest_samples(state);
  const FrameTable table(records);
  std::map<std::string, AllocationSite> sites;
  format::for_each<format::AllocationSample>(records, [&](const format::AllocationSample& sample) {
    if (sample.time_ns < since_ns || sample.frames.size() < sizeof(uint64_t) || !is_wanted(sample.object)) return;
    std::vector<StackFrame> frames = table.resolve(sample.frames);
    frames.resize(std::min(frames.size(), asking_frame(frames) + 1 + kCallersThatCount));
    // One line is one place, whichever of its bytecodes and whichever compiler.
    std::string key;
    for (const StackFrame& frame : frames) key += fmt::format("{}.{}:{} ", frame.class_name, frame.method, frame.line);
    AllocationSite& site = sites[key];
    if (site.samples++ == 0) site.frames = std::move(frames);
    site.bytes += sample.bytes;
  });
  std::vector<AllocationSite> ranked;
  ranked.reserve(sites.size());
  for (auto& [key, site] : sites) ranked.push_back(std::move(site));
  std::ranges::stable_sort(ranked, std::greater(), &AllocationSite::bytes);
  ranked.resize(std::min(ranked.size(), kMostAllocationSites));
  return ranked;
}

}  // namespace heapreel::analysis
