#include "analysis/leaks/growth_sites.h"

#include <algorithm>
#include <utility>

#include "analysis/writes/line_proof.h"
#include "analysis/writes/write_log.h"

namespace heapreel::analysis {
namespace {

constexpr uint64_t kEpochsBeforeState = 3;
constexpr uint32_t kHitsPerPatternAndEpoch = 32;
constexpr size_t kMaxLeakWriters = 10;

// Whether the pattern is the container itself or its arrays and nodes, rather than its contents or its locks.
bool is_frame_of(const PathPatterns& patterns, PatternId pattern, PatternId container) {
  for (; pattern > container; pattern = patterns[pattern].parent) {
    const std::string& name = patterns.name(patterns[pattern].name);
    const bool is_node = name.starts_with("java.") && name.find('$') != std::string::npos;
    if ((!patterns[pattern].is_part && !is_node) || name.starts_with("java.util.concurrent.locks.")) return false;
  }
  return pattern == container;
}

// The numbers in the JDK's containers are sizes and counts. Those in the program's may be anything.
bool may_add(const std::optional<hotspot::Slot>& slot) {
  return slot && (slot->field == nullptr || slot->type == hotspot::Type::kReference ||
                  slot->field->declarer->name.starts_with("java."));
}

// Stores, counted by the line of the program that led to them.
class SiteCounts {
 public:
  void add(LoggedWrite write) {
    const size_t program_frame = program_frame_of(write.frames);
    // One that clears a slot takes something out.
    const auto& value = write.store.value;
    const bool clears = value && value->find_first_not_of('\0') == std::string::npos;
    if (program_frame == write.frames.size() || !write.store.stored || clears) return;
    const StackFrame& frame = write.frames[program_frame];
    Site& site = sites_[{frame.class_name, frame.method, frame.line}];
    if (site.writer.stores == 0) site.writer = {std::move(write.thread), std::move(write.frames), program_frame};
    ++site.writer.stores;
    site.writer.epochs += std::exchange(site.last_epoch, write.epoch) != write.epoch ? 1 : 0;
  }

  std::vector<GrowthSite> ranked() const {
    std::vector<GrowthSite> writers;
    writers.reserve(sites_.size());
    for (const auto& [key, site] : sites_) writers.push_back(site.writer);
    std::stable_sort(writers.begin(), writers.end(), [](const GrowthSite& a, const GrowthSite& b) {
      return std::tie(a.epochs, a.stores) > std::tie(b.epochs, b.stores);
    });
    writers.resize(std::min(writers.size(), kMaxLeakWriters));
    return writers;
  }

 private:
  struct Site {
    GrowthSite writer;
    uint64_t last_epoch = UINT64_MAX;
  };
  std::map<std::tuple<std::string, std::string, int>, Site> sites_;
};

}  // namespace

GrowthSiteSearch::Stores GrowthSiteSearch::stores_near(uint64_t state) const {
  const format::Recording& recording = timeline_.recording();
  Stores stores;
  const auto add_epoch = [&](uint64_t epoch, FunctionRef<Whereabouts(const format::Write&)> locate) {
    auto& list = stores[epoch];
    uint32_t position = 0;
    format::for_each<format::Write>(recording.stream(epoch, format::Stream::kWrites), [&](const format::Write& write) {
      if (const Whereabouts pattern = locate(write); pattern.known()) list.emplace_back(pattern.address, position);
      ++position;
    });
  };
  for (uint64_t epoch = std::max(from_ + kEpochsBeforeState, state) + 1 - kEpochsBeforeState; epoch <= state; ++epoch) {
    const Relocations moves(recording, epoch);
    for (auto& [earlier, list] : stores) {
      for (auto& [address, position] : list) address = moves.forward(address).address;
      std::erase_if(list, [](const auto& store) { return !store.first; });
    }
    add_epoch(epoch, [&](const format::Write& write) { return moves.forward(write.address, write.collections); });
  }
  if (state < to_) {
    const Relocations moves(recording, state + 1);
    add_epoch(state + 1, [&](const format::Write& write) { return moves.backward(write.address, write.collections); });
  }
  // In address order, which suits the page cache.
  for (auto& [epoch, list] : stores) std::sort(list.begin(), list.end());
  return stores;
}

void GrowthSiteSearch::note(const Stores& stores, const OwnerTree& tree, std::span<const PatternMatch> matches) {
  const ObjectGraph& graph = tree.graph();
  const hotspot::ObjectReader& reader = graph.state.objects();
  for (const auto& [epoch, list] : stores) {
    auto& hits = hits_[epoch];
    std::map<std::pair<PatternId, PatternId>, uint32_t> kept;
    for (const auto& [address, position] : list) {
      const NodeId node = graph.index.at_or_before(address);
      if (node == kRootNode) continue;
      const hotspot::Object object = graph.object(node);
      if (!object.range().contains(address)) continue;
      const auto slot = reader.slot_at(object, address);
      const auto value = slot && slot->type == hotspot::Type::kReference ? reader.read(*slot) : std::nullopt;
      const NodeId held = value ? graph.index.find(value->address()) : kNoNode;
      const bool links = held != kNoNode && (tree.owner(held) == node ||
                                             (object.type->is_array() && tree.is_start(held, OwnerTree::kThreadStart)));
      const auto* declarer = slot && slot->field != nullptr ? reader.class_at(slot->field->declarer->klass) : nullptr;
      if (slot && slot->field != nullptr && declarer == nullptr) continue;
      const Hit hit{matches[node], links ? PatternId{matches[held].pattern} : kRootPattern, slot,
                    declarer != nullptr ? declarer->info : nullptr};
      if (++kept[{PatternId{hit.object.pattern}, hit.linked}] <= kHitsPerPatternAndEpoch) hits.emplace(position, hit);
    }
  }
}

std::vector<GrowthSite> GrowthSiteSearch::sites_of(const PathPatterns& patterns, const GrowingStructure& leak,
                                                   uint64_t since) const {
  SiteCounts to_container;
  SiteCounts to_the_rest;
  const auto counts_for = [&](const Hit& hit) -> SiteCounts* {
    if (leak.multiplies) return hit.linked == leak.patterns.front() ? &to_container : nullptr;
    for (const PatternId pattern : leak.patterns) {
      const bool in_frame = is_frame_of(patterns, hit.object.pattern, pattern);
      if (hit.linked == pattern || (in_frame && may_add(hit.slot) && hit.object.role != PatternMatch::kDetail))
        return &to_container;
      const bool in_part = patterns[hit.object.pattern].is_part && patterns.is_within(hit.object.pattern, pattern);
      if (in_frame || in_part || patterns.is_within(hit.linked, pattern)) return &to_the_rest;
    }
    return nullptr;
  };
  WriteLog log(timeline_.recording());
  for (auto next = hits_.lower_bound(since); next != hits_.end(); ++next) {
    const auto& hits = next->second;
    if (std::none_of(hits.begin(), hits.end(), [&](const auto& hit) { return counts_for(hit.second) != nullptr; }))
      continue;
    uint32_t position = 0;
    auto hit = hits.end();
    log.for_each(
        next->first,
        [&](const format::Write&) {
          hit = hits.find(position++);
          return hit != hits.end() && counts_for(hit->second) != nullptr;
        },
        [&](LoggedWrite write) {
          const auto& slot = hit->second.slot;
          prove_line(write, slot ? StoreFacts::of_slot(*slot, {}) : StoreFacts::of_header());
          counts_for(hit->second)->add(std::move(write));
        });
  }
  std::vector<GrowthSite> writers = to_container.ranked();
  if (!writers.empty()) return writers;
  writers = to_the_rest.ranked();
  for (GrowthSite& writer : writers) writer.adds = false;
  return writers;
}

}  // namespace heapreel::analysis
