#include "analysis/leaks/leaks.h"

#include <fmt/format.h>
#include <malloc.h>

#include <algorithm>
#include <set>
#include <utility>

#include "analysis/leaks/allocation_sites.h"
#include "analysis/leaks/dead_weak_entries.h"
#include "analysis/leaks/growth_sites.h"
#include "analysis/leaks/leak_holders.h"
#include "analysis/leaks/piled_objects.h"
#include "analysis/leaks/survey_timelines.h"
#include "analysis/state/large_vector.h"
#include "analysis/state/relay.h"
#include "analysis/state/state_operand.h"

namespace heapreel::analysis {
namespace {

// Dating takes a trace for each halving of a span. It may trace about so many bytes, within these limits.
constexpr uint64_t kDatingBytes = 1 << 30;
constexpr uint64_t kFewestDatingStates = 4;
constexpr uint64_t kMostDatingStates = 48;
constexpr size_t kMaxGrowingClasses = 20;

std::vector<uint64_t> epochs_to_sample(const format::Recording& recording, const LeakOptions& options) {
  uint64_t last = options.to;
  // By the exit, threads have ended and let go of what they held.
  if (recording.entry(last).cause == format::Cause::kExit && last - options.from >= kMinLeakSamples) --last;
  const uint64_t steps = std::min<uint64_t>(last - options.from, std::max(options.samples, kMinLeakSamples) - 1);
  std::vector<uint64_t> epochs = {options.from};
  for (uint64_t step = 1; step <= steps; ++step) epochs.push_back(options.from + (last - options.from) * step / steps);
  return epochs;
}

uint64_t growth_since(size_t sample, const std::vector<uint64_t>& sizes) {
  return sizes.back() - std::min(sizes.back(), sizes[sample]);
}

// One state, with each object in its pattern.
struct Survey {
  Survey(const std::shared_ptr<Timeline>& timeline, uint64_t epoch, const Progress& progress, const ClassNames& lasting)
      : state(timeline, epoch, progress), graph(state) {
    drop_dead_weak_entries(graph);
    tree = std::make_unique<OwnerTree>(graph, lasting);
  }

  // Uses up the owners, the graph and the matches, to make room.
  void add_retained_sizes() {
    tree.reset();
    release_large(graph.type_numbers, graph.slots);
    DominatorTree dominators = dominators_of(std::move(graph.edges), state.progress());
    auto sizes = retained_sizes(graph, dominators);
    for (NodeId node = 1; node < graph.nodes(); ++node) {
      if (matches[node].role == PatternMatch::kHead)
        census.patterns[matches[node].pattern].retained_bytes += sizes[node];
    }
    release_large(sizes, dominators.parents, dominators.order, graph.words, matches);
  }

  State state;
  ObjectGraph graph;
  std::unique_ptr<OwnerTree> tree;
  std::vector<PatternMatch> matches;
  PatternCensus census;
};

class LeakSearch {
 public:
  LeakSearch(const std::shared_ptr<Timeline>& timeline, const LeakOptions& options)
      : timeline_(timeline),
        progress_(options.progress),
        epochs_(epochs_to_sample(timeline->recording(), options)),
        lasting_(lasting_classes(State(timeline, epochs_[epochs_.size() / 2]), State(timeline, epochs_.back()))),
        growth_sites_(*timeline, epochs_.front(), epochs_.back()) {}

  Leaks run() {
    take_samples();
    if (epochs_.size() >= kMinLeakSamples) growing_ = growing_structures(patterns_, censuses_);
    if (!growing_.empty()) describe_all();
    result_.unexplained = growth_outside_suspects();
    result_.epochs_searched = growth_sites_.epochs_searched();
    result_.has_allocation_samples = has_allocation_samples(timeline_->recording());
    return std::move(result_);
  }

 private:
  // The parts of a survey that touch what the search has gathered.
  enum Turn : uint8_t { kFollowStores, kCountObjects, kTurns };

  Progress progress_of(const std::string& task) const {
    return [this, task](std::string_view step, uint64_t done, uint64_t total) {
      if (progress_) progress_(fmt::format("{}: {}", task, step), done, total);
    };
  }

  std::unique_ptr<Survey> survey(uint64_t epoch, const std::string& task) {
    Relay alone(kTurns);
    return survey(timeline_, epoch, progress_of(task), alone, 0);
  }

  std::unique_ptr<Survey> survey(const std::shared_ptr<Timeline>& timeline, uint64_t epoch, const Progress& progress,
                                 Relay& relay, size_t job) {
    progress("tracing objects", 0, 1);
    GrowthSiteSearch::Stores stores;
    relay.in_turn(kFollowStores, job, [&] {
      if (searched_.insert(epoch).second) stores = growth_sites_.stores_near(epoch);
    });
    // The allocator would keep much of what the last survey freed, beside the large arrays of this one.
    malloc_trim(0);
    auto taken = std::make_unique<Survey>(timeline, epoch, progress, lasting_);
    relay.in_turn(kCountObjects, job, [&] {
      taken->census = patterns_.count(*taken->tree, taken->matches);
      growth_sites_.note(stores, *taken->tree, taken->matches);
    });
    return taken;
  }

  std::optional<LeakSuspect> growth_outside_suspects() const {
    const auto all = series_of(censuses_, {&kRootPattern, 1}, &PatternTally::owned_bytes);
    const auto trend = trend_of(all, least_growth(patterns_));
    if (!trend) return std::nullopt;
    const size_t middle = (all.size() - 1) / 2;
    uint64_t explained = 0;
    LeakSuspect rest{.instances = 0, .retained_bytes = all};
    for (const LeakSuspect& suspect : result_.suspects) {
      explained += growth_since(middle, suspect.retained_bytes);
      for (size_t index = 0; index < all.size(); ++index)
        rest.retained_bytes[index] -= std::min(rest.retained_bytes[index], suspect.retained_bytes[index]);
    }
    if (all.back() <= all[middle] + 2 * explained + least_growth(patterns_)) return std::nullopt;
    set_growth(rest, trend->base);
    rest.began_earliest = epochs_[trend->start] + 1;
    rest.began_latest = epochs_[trend->start + 1];
    rest.began_before = trend->start == 0 && epochs_.front() > 0;
    return rest;
  }

  void set_growth(LeakSuspect& suspect, size_t base) const {
    suspect.growth_bytes = growth_since(base, suspect.retained_bytes);
    const uint64_t nanoseconds = result_.samples.back().time_ns - result_.samples[base].time_ns;
    suspect.bytes_per_second =
        static_cast<double>(suspect.growth_bytes) * 1e9 / static_cast<double>(std::max<uint64_t>(nanoseconds, 1));
  }

  // Newest first, since that state defines the patterns.
  void take_samples() {
    censuses_.resize(epochs_.size());
    result_.samples.resize(epochs_.size());
    const auto timelines = survey_timelines(timeline_, epochs_.back());
    Relay relay(kTurns);
    relay.run(epochs_.size(), timelines.size(), [&](size_t job, size_t thread) {
      const size_t index = epochs_.size() - 1 - job;
      const Progress own = progress_of(fmt::format("state {} of {}", job + 1, epochs_.size()));
      const Progress shown = [&](std::string_view step, uint64_t done, uint64_t total) {
        if (relay.is_first(job)) own(step, done, total);
      };
      const auto taken = survey(timelines[thread], epochs_[index], shown, relay, job);
      if (epochs_.size() >= kMinLeakSamples) taken->add_retained_sizes();
      censuses_[index] = std::move(taken->census);
    });
    for (size_t index = 0; index < epochs_.size(); ++index) {
      HeapSample& sample = result_.samples[index];
      sample = {epochs_[index], timeline_->recording().entry(epochs_[index]).time_ns,
                censuses_[index].patterns[kRootPattern].owned_bytes};
      for (const auto& [name, usage] : classes_within(index, {&kRootPattern, 1})) sample.classes.push_back(usage);
      std::stable_sort(sample.classes.begin(), sample.classes.end(),
                       [](auto& a, auto& b) { return a.bytes > b.bytes; });
    }
  }

  std::map<std::string_view, ClassUsage> classes_within(size_t sample, std::span<const PatternId> outer) const {
    std::map<std::string_view, ClassUsage> classes;
    for (const ClassTally& tally : censuses_[sample].classes) {
      if (std::none_of(outer.begin(), outer.end(),
                       [&](PatternId each) { return patterns_.is_within(tally.pattern, each); }))
        continue;
      ClassUsage& usage = classes[patterns_.name(tally.name)];
      if (usage.count == 0) usage.name = patterns_.name(tally.name);
      usage.count += tally.count;
      usage.bytes += tally.bytes;
    }
    return classes;
  }

  std::vector<ClassGrowth> class_growth(std::span<const PatternId> outer, size_t base) const {
    auto before = classes_within(base, outer);
    std::vector<ClassGrowth> classes;
    for (const auto& [name, usage] : classes_within(epochs_.size() - 1, outer)) {
      const ClassUsage& old = before[name];
      if (usage.bytes <= old.bytes) continue;
      classes.push_back(
          {usage.name, static_cast<int64_t>(usage.count - old.count), static_cast<int64_t>(usage.bytes - old.bytes)});
    }
    std::stable_sort(classes.begin(), classes.end(), [](auto& a, auto& b) { return a.bytes > b.bytes; });
    return classes;
  }

  // What was put into the container, with all that each owns.
  std::vector<ClassGrowth> element_growth(const GrowingStructure& growing) const {
    std::map<std::string, ClassGrowth> by_name;
    const PatternId container = growing.patterns.front();
    for (PatternId pattern = container + 1; pattern < patterns_.size(); ++pattern) {
      if (!patterns_.is_frame_of(patterns_[pattern].parent, container) || patterns_.is_frame_of(pattern, container))
        continue;
      const PatternTally& first = censuses_[growing.trend.base].patterns[pattern];
      const PatternTally& last = censuses_.back().patterns[pattern];
      if (last.members <= first.members || last.owned_bytes < first.owned_bytes + patterns_.grain()) continue;
      ClassGrowth& growth = by_name[patterns_.name(patterns_[pattern].name)];
      growth.count += static_cast<int64_t>(last.members - first.members);
      growth.bytes += static_cast<int64_t>(last.owned_bytes - first.owned_bytes);
    }
    std::vector<ClassGrowth> elements;
    elements.reserve(by_name.size());
    for (const auto& [name, growth] : by_name) elements.push_back({name, growth.count, growth.bytes});
    std::ranges::stable_sort(elements, std::greater(), &ClassGrowth::bytes);
    elements.resize(std::min(elements.size(), kMaxGrowingClasses));
    return elements;
  }

  // Whether the heap as a whole gained them, as opposed to their having been there all along under another owner.
  bool are_new(const std::vector<ClassGrowth>& classes, size_t base) const {
    std::map<std::string, int64_t> in_heap;
    for (const ClassGrowth& each : class_growth({&kRootPattern, 1}, base)) in_heap[each.name] = each.bytes;
    int64_t balance = 0;
    for (const ClassGrowth& each : classes) balance += 2 * std::min(each.bytes, in_heap[each.name]) - each.bytes;
    return balance > 0;
  }

  void describe_all() {
    std::vector<std::pair<LeakSuspect, const GrowingStructure*>> found;
    {
      const auto last = survey(epochs_.back(), "naming suspects");
      auto others = join_second_holders(*last);
      for (size_t leak = 0; leak < growing_.size(); ++leak) {
        LeakSuspect suspect{.also_held_by = std::move(others[leak])};
        if (growing_[leak].patterns.empty() || !measure(growing_[leak], suspect)) continue;
        identify(*last, growing_[leak], suspect);
        describe_piled_objects(last->graph, last->matches, patterns_, growing_[leak],
                               result_.samples[growing_[leak].trend.base].time_ns, suspect);
        found.emplace_back(std::move(suspect), &growing_[leak]);
      }
    }
    std::stable_sort(found.begin(), found.end(),
                     [](auto& a, auto& b) { return a.first.growth_bytes > b.first.growth_bytes; });
    for (auto& [suspect, growing] : found) date(*growing, suspect);
    for (auto& [suspect, growing] : found) {
      suspect.growth_sites = growth_sites_.sites_of(patterns_, *growing, suspect.began_earliest);
      result_.suspects.push_back(std::move(suspect));
    }
  }

  // Where one leak holds the objects of another, the two become one and the first is left without patterns. Returns the
  // paths of each leak's other holders.
  std::vector<std::vector<std::string>> join_second_holders(const Survey& last) {
    std::vector<std::vector<std::string>> paths(growing_.size());
    for (const SecondHolder& holder : second_holders(*last.tree, last.matches, patterns_, censuses_, growing_)) {
      std::vector<PatternId>& own = growing_[holder.leak].patterns;
      const size_t other = leaks_by_pattern(patterns_, growing_)[last.matches[holder.container].pattern];
      if (own.empty() || other == holder.leak) continue;
      if (other < growing_.size()) {
        // A larger leak that merely refers to these objects is one in its own right.
        const auto size_of = [&](size_t leak) {
          return series_of(censuses_, growing_[leak].patterns, &PatternTally::owned_bytes).back();
        };
        if (size_of(other) / 4 <= size_of(holder.leak)) {
          for (const PatternId pattern : std::exchange(growing_[other].patterns, {})) own.push_back(pattern);
        }
      }
      paths[holder.leak].push_back(last.tree->path(holder.container));
    }
    return paths;
  }

  // False if it has only taken over objects that others hold as well.
  bool measure(const GrowingStructure& growing, LeakSuspect& suspect) const {
    const size_t base = growing.trend.base;
    const auto owned = series_of(censuses_, growing.patterns, &PatternTally::owned_bytes);
    const auto retained = series_of(censuses_, growing.patterns, &PatternTally::retained_bytes);
    suspect.classes = class_growth(growing.patterns, base);
    suspect.shared =
        growth_since(base, retained) < growth_since(base, owned) / 10 * 9 && are_new(suspect.classes, base);
    suspect.retained_bytes = suspect.shared ? owned : retained;
    set_growth(suspect, base);
    suspect.elements = element_growth(growing);
    suspect.classes.resize(std::min(suspect.classes.size(), kMaxGrowingClasses));
    return suspect.growth_bytes >= least_growth(patterns_) / 10 * 9;
  }

  // The objects at the leak's pattern that grow, largest first. One that had just this size before does not.
  std::vector<NodeId> growing_heads(const Survey& last, const GrowingStructure& growing, uint64_t growth) const {
    const PatternId pattern = growing.patterns.front();
    std::multiset<uint64_t> earlier;
    for (const auto& [at, bytes] : censuses_[std::max((epochs_.size() - 1) / 2, growing.trend.base)].large_heads) {
      if (at == pattern && !growing.multiplies) earlier.insert(bytes);
    }
    std::vector<NodeId> heads;
    for (const NodeId node : last.tree->order()) {
      if (last.matches[node].pattern == pattern && last.matches[node].role == PatternMatch::kHead)
        heads.push_back(node);
    }
    std::stable_sort(heads.begin(), heads.end(),
                     [&](NodeId a, NodeId b) { return last.tree->owned_bytes(a) > last.tree->owned_bytes(b); });
    std::vector<NodeId> changed;
    for (const NodeId node : heads) {
      const uint64_t bytes = last.tree->owned_bytes(node);
      if (!earlier.extract(bytes) && bytes >= growth / 8 / heads.size()) changed.push_back(node);
    }
    return changed.empty() ? heads : changed;
  }

  // The class loaders at those of the leak's patterns where they grow in number.
  std::vector<NodeId> piled_loaders(const Survey& last, const GrowingStructure& growing, LeakSuspect& suspect) const {
    std::set<std::string_view> kinds;
    for (const auto* type : last.graph.types) {
      if (type->kind == hotspot::ClassKind::kLoader) kinds.insert(type->name);
    }
    for (const ClassGrowth& each : class_growth(growing.patterns, growing.trend.base)) {
      if (kinds.contains(each.name)) suspect.class_loaders += each.count;
    }
    std::vector<NodeId> loaders;
    if (suspect.class_loaders == 0) return loaders;
    const std::vector<size_t> leak_at = leaks_by_pattern(patterns_, {&growing, 1});
    for (const NodeId node : last.tree->order()) {
      if (leak_at[last.matches[node].pattern] == 0 && last.graph.type_of(node).kind == hotspot::ClassKind::kLoader)
        loaders.push_back(node);
    }
    return loaders;
  }

  void identify(const Survey& last, const GrowingStructure& growing, LeakSuspect& suspect) const {
    const std::vector<NodeId> heads = growing_heads(last, growing, suspect.growth_bytes);
    const std::vector<NodeId> loaders = piled_loaders(last, growing, suspect);
    const std::vector<NodeId>& named = growing.multiplies && !loaders.empty() ? loaders : heads;
    suspect.path = last.tree->path(named.front());
    suspect.class_name = last.graph.type_of(named.front()).name;
    suspect.address = last.graph.index.address_of(named.front());
    suspect.instances = named.size();
    suspect.holders = threads_holding(*last.tree, loaders.empty() ? heads : loaders);

    // Its level neighbours are no part of it.
    uint64_t neighbours = last.census.patterns[growing.patterns.front()].owned_bytes;
    for (const NodeId node : heads) neighbours -= std::min(neighbours, last.tree->owned_bytes(node));
    if (heads.size() == last.census.patterns[growing.patterns.front()].heads) return;
    for (uint64_t& bytes : suspect.retained_bytes) bytes -= std::min(bytes, neighbours);
  }

  // Null once the budget is spent.
  const std::vector<PatternTally>* tallies_for_dating(uint64_t epoch) {
    if (!dated_.contains(epoch)) {
      const uint64_t used = std::max<uint64_t>(result_.samples.back().reachable_bytes, 1);
      if (dated_.size() >= std::clamp(kDatingBytes / used, kFewestDatingStates, kMostDatingStates)) return nullptr;
      const auto taken = survey(epoch, fmt::format("dating, at epoch {}", epoch));
      dated_[epoch] = std::move(taken->census.patterns);
    }
    return &dated_[epoch];
  }

  void date(const GrowingStructure& growing, LeakSuspect& suspect) {
    const size_t start = growing.trend.start;
    const auto owned = series_of(censuses_, growing.patterns, &PatternTally::owned_bytes);
    const auto fill = series_of(censuses_, growing.patterns, &PatternTally::fill);
    // Making the empty structure is not yet growth, so it takes a fair part of an average epoch's.
    const uint64_t epochs = epochs_.back() - epochs_[growing.trend.base];
    const uint64_t level =
        owned[start] + (owned.back() - std::min(owned.back(), owned[growing.trend.base])) / epochs / 4;
    const bool by_fill = owned[start + 1] <= level && fill[start + 1] > fill[start];
    uint64_t before = epochs_[start];
    uint64_t after = epochs_[start + 1];
    while (after - before > 1) {
      const uint64_t middle = before + (after - before) / 2;
      const auto* tallies = tallies_for_dating(middle);
      if (tallies == nullptr) break;
      uint64_t sum = 0;
      for (const PatternId pattern : growing.patterns)
        sum += by_fill ? (*tallies)[pattern].fill : (*tallies)[pattern].owned_bytes;
      if (sum > (by_fill ? fill[start] : level)) {
        after = middle;
      } else {
        before = middle;
      }
    }
    suspect.began_earliest = before + 1;
    suspect.began_latest = after;
    suspect.began_before = before == epochs_.front() && owned.front() >= patterns_.grain();
  }

  SparePages spare_pages_;
  std::shared_ptr<Timeline> timeline_;
  Progress progress_;
  std::vector<uint64_t> epochs_;
  ClassNames lasting_;
  GrowthSiteSearch growth_sites_;
  std::set<uint64_t> searched_;  // The states near which it has looked.
  PathPatterns patterns_;
  std::vector<PatternCensus> censuses_;
  std::vector<GrowingStructure> growing_;
  std::map<uint64_t, std::vector<PatternTally>> dated_;
  Leaks result_;
};

}  // namespace

LeakOptions leak_span(const format::Recording& recording, const std::string& from_time, const std::string& to_time) {
  const uint64_t from = resolve_time(recording, from_time);
  const uint64_t to = resolve_time(recording, to_time);
  if (from > to) throw Error(fmt::format("--from is epoch {}, which is after --to, epoch {}", from, to));
  if (to - from + 1 < kMinLeakSamples) {
    throw Error(
        fmt::format("it takes {} states to see what keeps growing, and epochs {} to {} are only {}; "
                    "histogram --retained shows what is large in one",
                    kMinLeakSamples, from, to, to - from + 1));
  }
  return {.from = from, .to = to};
}

Leaks find_leaks(const std::shared_ptr<Timeline>& timeline, const LeakOptions& options) {
  return LeakSearch(timeline, options).run();
}

}  // namespace heapreel::analysis
