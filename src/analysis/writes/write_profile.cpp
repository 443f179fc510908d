#include "analysis/writes/write_profile.h"

#include "analysis/state/progress_meter.h"

namespace heapreel::analysis {
namespace {

using PlaceStack = WriteStacks::Stack;

struct PlaceStackHash {
  size_t operator()(const PlaceStack& stack) const {
    return std::hash<std::string_view>()({reinterpret_cast<const char*>(stack.data()), stack.size() * sizeof stack[0]});
  }
};

// Finds the commonest keys in bounded memory, by forgetting the rarer half whenever it is full.
template <class Key, class Hash = std::hash<Key>>
class CommonestKeys {
 public:
  void add(const Key& key, uint64_t count) {
    counts_[key] += count;
    if (counts_.size() <= kCapacity) return;
    const std::vector<const Entry*> entries = ranked();
    for (size_t index = kCapacity / 2; index < entries.size(); ++index)
      counts_.erase(counts_.find(entries[index]->first));
  }

  size_t size() const { return counts_.size(); }

  std::vector<Key> top(size_t limit) const {
    std::vector<Key> keys;
    for (const Entry* entry : ranked()) {
      if (keys.size() < limit) keys.push_back(entry->first);
    }
    return keys;
  }

 private:
  using Entry = std::pair<const Key, uint64_t>;
  static constexpr size_t kCapacity = 60'000;

  std::vector<const Entry*> ranked() const {
    std::vector<const Entry*> entries;
    entries.reserve(counts_.size());
    for (const Entry& entry : counts_) entries.push_back(&entry);
    std::sort(entries.begin(), entries.end(), [](const Entry* a, const Entry* b) { return a->second > b->second; });
    return entries;
  }

  std::unordered_map<Key, uint64_t, Hash> counts_;
};

// "pool-3-thread-12" gives "pool-#-thread-#".
std::string pool_name_of(std::string_view thread) {
  std::string pool;
  bool in_number = false;
  for (const char each : thread) {
    const bool is_digit = each >= '0' && each <= '9';
    if (!is_digit || !in_number) pool += is_digit ? '#' : each;
    in_number = is_digit;
  }
  return pool;
}

class WriteProfiler {
 public:
  WriteProfiler(const format::Recording& recording, const WriteProfile::Limits& limits)
      : recording_(recording), limits_(limits), log_(recording) {}

  void choose(const Progress& progress) {
    CommonestKeys<std::string> names;
    CommonestKeys<std::string> pools;
    CommonestKeys<PlaceStack, PlaceStackHash> stacks;
    CommonestKeys<uint32_t> sites;
    ProgressMeter meter(progress, "ranking write sites", recording_.epochs().size(), 1);
    for (const format::IndexEntry& entry : recording_.epochs()) {
      log_.for_each(entry.epoch, [&](std::string_view thread, const PlaceStack& stack, uint64_t writes) {
        names.add(std::string(thread), writes);
        pools.add(pool_name_of(thread), writes);
        stacks.add(stack, writes);
        sites.add(stack.back(), writes);
      });
      meter.advance(1);
    }
    pooled_ = names.size() > limits_.threads;
    choose_threads((pooled_ ? pools : names).top(limits_.threads));
    for (const PlaceStack& stack : stacks.top(limits_.stacks)) {
      if (profile_.nodes.size() + stack.size() > limits_.nodes) break;
      node_of_stack_[stack] = add_path(stack);
    }
    for (const uint32_t site : sites.top(limits_.sites))
      node_of_site_[site] = add_path({CodePlace::kRareCallers, site});
    rare_sites_node_ = add_path({CodePlace::kRareSites});
  }

  WriteProfile count(const EpochGroups& groups, const Progress& progress) {
    ProgressMeter meter(progress, "counting writes", recording_.epochs().size(), 1);
    for (const format::IndexEntry& entry : recording_.epochs()) {
      profile_.slices.resize(groups.group_of(entry.epoch) / profile_.groups_per_slice + 1);
      auto& slice = profile_.slices.back();
      counters_ -= slice.size();
      log_.for_each(entry.epoch, [&](std::string_view thread, const PlaceStack& stack, uint64_t writes) {
        slice[node_of(stack) * profile_.threads.size() + index_of(thread)] += writes;
      });
      counters_ += slice.size();
      while (counters_ > limits_.counters && profile_.slices.size() > 1) widen_slices();
      meter.advance(1);
    }
    return std::move(profile_);
  }

 private:
  using ThreadKind = WriteProfile::Thread::Kind;

  void choose_threads(const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      thread_indexes_[name] = profile_.threads.size();
      const bool is_pool = pooled_ && name.find('#') != std::string::npos;
      profile_.threads.push_back({is_pool ? ThreadKind::kPool : ThreadKind::kNamed, name});
    }
    if (pooled_) profile_.threads.push_back({ThreadKind::kOthers});
  }

  int32_t add_path(const PlaceStack& stack) {
    int32_t node = -1;
    for (const uint32_t id : stack) {
      const auto [place, is_new_place] = place_indexes_.try_emplace(id, profile_.places.size());
      if (is_new_place) profile_.places.push_back(log_.place(id));
      const auto [child, is_new_child] = children_.try_emplace({node, id}, profile_.nodes.size());
      if (is_new_child) profile_.nodes.push_back({node, place->second});
      node = child->second;
    }
    return node;
  }

  uint64_t node_of(const PlaceStack& stack) const {
    if (const auto kept = node_of_stack_.find(stack); kept != node_of_stack_.end()) return kept->second;
    const auto site = node_of_site_.find(stack.back());
    return site != node_of_site_.end() ? site->second : rare_sites_node_;
  }

  uint64_t index_of(std::string_view thread) const {
    const auto found = thread_indexes_.find(pooled_ ? pool_name_of(thread) : std::string(thread));
    return found != thread_indexes_.end() ? found->second : profile_.threads.size() - 1;
  }

  void widen_slices() {
    std::vector<std::map<uint64_t, uint64_t>> wider((profile_.slices.size() + 1) / 2);
    for (size_t index = 0; index < profile_.slices.size(); ++index) {
      for (const auto& [counter, writes] : profile_.slices[index]) wider[index / 2][counter] += writes;
    }
    counters_ = 0;
    for (const auto& slice : wider) counters_ += slice.size();
    profile_.slices = std::move(wider);
    profile_.groups_per_slice *= 2;
  }

  const format::Recording& recording_;
  WriteProfile::Limits limits_;
  WriteStacks log_;
  WriteProfile profile_;
  size_t counters_ = 0;
  bool pooled_ = false;
  std::unordered_map<std::string, size_t> thread_indexes_;
  std::unordered_map<uint32_t, uint32_t> place_indexes_;
  std::map<std::pair<int32_t, uint32_t>, int32_t> children_;
  std::unordered_map<PlaceStack, int32_t, PlaceStackHash> node_of_stack_;
  std::unordered_map<uint32_t, int32_t> node_of_site_;
  int32_t rare_sites_node_ = 0;
};

}  // namespace

WriteProfile profile_writes(const format::Recording& recording, const EpochGroups& groups,
                            const WriteProfile::Limits& limits, const Progress& progress) {
  WriteProfiler profiler(recording, limits);
  profiler.choose(progress);
  return profiler.count(groups, progress);
}

}  // namespace heapreel::analysis
