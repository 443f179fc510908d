#include "analysis/leaks/growth_sites.h"

#include <algorithm>
#include <utility>

#include "analysis/leaks/adding_stores.h"
#include "analysis/writes/line_proof.h"
#include "analysis/writes/write_log.h"

namespace heapreel::analysis {
namespace {

constexpr uint64_t kEpochsBeforeState = 3;
constexpr uint32_t kHitsPerPatternAndEpoch = 32;
constexpr size_t kMaxLeakWriters = 10;

// Whether the pattern is something that was put into the container, or that thing's own arrays and nodes. What lies
// deeper, such as all of a class loader, is written by code that has nothing to do with the container.
bool is_in_element(const PathPatterns& patterns, PatternId pattern, PatternId container) {
  PatternId element = pattern;
  while (element > container && !patterns.is_frame_of(patterns[element].parent, container))
    element = patterns[element].parent;
  return element > container && patterns.is_frame_of(pattern, element);
}

// What Hit::linked would be for a store into a plain object, going by the graph. That spares unpacking the object's
// page. Nothing for other objects.
std::optional<PatternId> foreseen_link(const OwnerTree& tree, std::span<const PatternMatch> matches, NodeId node,
                                       Address address) {
  const ObjectGraph& graph = tree.graph();
  if (graph.type_of(node).kind != hotspot::ClassKind::kPlain) return std::nullopt;
  const uint64_t offset = address - graph.index.address_of(node);
  const uint32_t width = graph.state.objects().size_of(hotspot::Type::kReference);
  for (uint32_t edge = graph.edges.starts[node]; edge < graph.edges.starts[node + 1]; ++edge) {
    const NodeId held = graph.edges.targets[edge];
    if (offset - uint64_t{graph.slots[edge]} * 4 < width && tree.owner(held) == node)
      return PatternId{matches[held].pattern};
  }
  return kRootPattern;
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
    // What the JDK's threads do of their own accord, such as queueing a periodic task again, is no line to mend.
    std::ranges::stable_sort(writers, std::greater(), [](const GrowthSite& site) {
      return std::tuple(!site.frames[site.program_frame].is_in_jdk(), site.epochs, site.stores);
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

GrowthSiteSearch::Stores GrowthSiteSearch::stores_near(uint64_t state) {
  const format::Recording& recording = timeline_.recording();
  Stores stores;
  const auto add_epoch = [&](uint64_t epoch, FunctionRef<Whereabouts(Address, uint32_t collections)> locate) {
    auto& list = stores[epoch];
    uint32_t position = 0;
    const auto add = [&](Address slot, uint32_t collections) {
      if (const Whereabouts place = locate(slot, collections); place.known())
        list.emplace_back(place.address, position);
      ++position;
    };
    format::for_each<format::Write>(recording.stream(epoch, format::Stream::kWrites),
                                    [&](const format::Write& write) { add(write.address, write.collections); });
    if (!traced_.contains(epoch)) traced_[epoch] = sample_traced_stores(recording, epoch);
    position = kFirstTraced;
    for (const KeptStore& kept : traced_[epoch])
      add(kept.store().owner + kept.store().offset, kept.store().collections);
  };
  for (uint64_t epoch = std::max(from_ + kEpochsBeforeState, state) + 1 - kEpochsBeforeState; epoch <= state; ++epoch) {
    const Relocations moves(recording, epoch);
    for (auto& [earlier, list] : stores) {
      for (auto& [address, position] : list) address = moves.forward(address).address;
      std::erase_if(list, [](const auto& store) { return !store.first; });
    }
    add_epoch(epoch, [&](Address slot, uint32_t collections) { return moves.forward(slot, collections); });
  }
  if (state < to_) {
    const Relocations moves(recording, state + 1);
    add_epoch(state + 1, [&](Address slot, uint32_t collections) { return moves.backward(slot, collections); });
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
      const auto link = foreseen_link(tree, matches, node, address);
      if (link && kept[{PatternId{matches[node].pattern}, *link}] >= kHitsPerPatternAndEpoch) continue;
      const hotspot::Object object = graph.object(node);
      if (!object.range().contains(address)) continue;
      const auto slot = reader.slot_at(object, address);
      const auto value = slot && slot->type == hotspot::Type::kReference ? reader.read(*slot) : std::nullopt;
      const NodeId held = value ? graph.index.find(value->address()) : kNoNode;
      const bool links = held != kNoNode && (tree.owner(held) == node ||
                                             (object.type->is_array() && tree.is_start(held, OwnerTree::kThreadStart)));
      const auto* declarer = slot && slot->field != nullptr ? reader.class_at(slot->field->declarer->klass) : nullptr;
      if (slot && slot->field != nullptr && declarer == nullptr) continue;
      const Hit hit{matches[node],
                    links ? PatternId{matches[held].pattern} : kRootPattern,
                    slot,
                    declarer != nullptr ? declarer->info : nullptr,
                    slot ? static_cast<uint32_t>(address - slot->address) : 0,
                    slot ? reader.size_of(slot->type) : 0};
      if (++kept[{PatternId{hit.object.pattern}, hit.linked}] <= kHitsPerPatternAndEpoch) hits.emplace(position, hit);
    }
  }
}

GrowthSiteSearch::Target GrowthSiteSearch::target_of(const Hit& hit, const PathPatterns& patterns,
                                                     const GrowingStructure& leak) {
  if (leak.multiplies) return hit.linked == leak.patterns.front() ? Target::kStructure : Target::kElsewhere;
  for (const PatternId pattern : leak.patterns) {
    const bool in_frame = patterns.is_frame_of(hit.object.pattern, pattern);
    if (hit.linked == pattern || (in_frame && hit.slot && hit.object.role != PatternMatch::kDetail))
      return Target::kStructure;
    const bool in_part = patterns[hit.object.pattern].is_part && patterns.is_within(hit.object.pattern, pattern);
    const bool in_contents = in_part || patterns.is_within(hit.linked, pattern);
    if (in_frame || (in_contents && is_in_element(patterns, hit.object.pattern, pattern))) return Target::kContents;
    if (hit.linked != kRootPattern && hit.linked == patterns[pattern].parent) return Target::kHolder;
  }
  return Target::kElsewhere;
}

std::vector<GrowthSite> GrowthSiteSearch::sites_of(const PathPatterns& patterns, const GrowingStructure& leak,
                                                   uint64_t since) const {
  SiteCounts adding;
  SiteCounts others;
  const auto matters = [&](const Hit& hit) { return target_of(hit, patterns, leak) != Target::kElsewhere; };
  const auto count = [&](const Hit& hit, Address fault, LoggedWrite write) {
    const Address place = fault - hit.offset_in_slot;
    prove_line(write, hit.slot ? StoreFacts::of_slot(*hit.slot, write.stored_at(place, hit.slot_size))
                               : StoreFacts::of_header());
    const bool adds = target_of(hit, patterns, leak) == Target::kStructure &&
                      (leak.multiplies || store_adds(write, hit.slot.value(), place, hit.slot_size));
    (adds ? adding : others).add(std::move(write));
  };
  WriteLog log(timeline_.recording());
  for (auto next = hits_.lower_bound(since); next != hits_.end(); ++next) {
    const auto& hits = next->second;
    if (std::none_of(hits.begin(), hits.end(), [&](const auto& hit) { return matters(hit.second); })) continue;
    uint32_t position = 0;
    auto hit = hits.end();
    Address fault;
    log.for_each(
        next->first,
        [&](const format::Write& write) {
          hit = hits.find(position++);
          fault = write.address;
          return hit != hits.end() && matters(hit->second);
        },
        [&](LoggedWrite write) { count(hit->second, fault, std::move(write)); });
    for (auto traced = hits.lower_bound(kFirstTraced); traced != hits.end(); ++traced) {
      if (!matters(traced->second)) continue;
      LoggedWrite write = traced_.at(next->first)
                              .at(traced->first - kFirstTraced)
                              .write(next->first, timeline_.recording().object_layout());
      const Address slot = write.address;
      count(traced->second, slot, std::move(write));
    }
  }
  std::vector<GrowthSite> writers = adding.ranked();
  if (!writers.empty()) return writers;
  writers = others.ranked();
  for (GrowthSite& writer : writers) writer.adds = false;
  return writers;
}

}  // namespace heapreel::analysis
