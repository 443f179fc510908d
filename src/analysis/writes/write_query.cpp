#include "analysis/writes/write_query.h"

#include <algorithm>
#include <map>

#include "analysis/objects/names.h"
#include "analysis/writes/traced_write.h"
#include "analysis/writes/write_targets.h"

namespace heapreel::analysis {
namespace {

// Finding a write's target needs the states around its epoch, which costs far more than reading the log.
enum class Targets : uint8_t { kAll, kOnlyToFilter };

// The class may have been unloaded by the last epoch.
std::string full_class_name(Timeline& timeline, const WriteQuery& query, const std::string& name) {
  const auto is_loaded = [&](uint64_t epoch) { return !classes_named(*timeline.classes(epoch), name).empty(); };
  uint64_t epoch = query.last_epoch;
  while (epoch > query.first_epoch && !is_loaded(epoch)) --epoch;
  return require_classes(*timeline.classes(is_loaded(epoch) ? epoch : query.last_epoch), name).front()->info->name;
}

class WriteSelection {
 public:
  WriteSelection(const std::shared_ptr<Timeline>& timeline, const WriteQuery& query)
      : timeline_(*timeline),
        query_(query),
        class_name_(query.class_name ? full_class_name(*timeline, query, *query.class_name) : ""),
        targets_(timeline) {}

  void for_each_touch(uint64_t epoch, Targets wanted_targets, FunctionRef<void(const LoggedWrite&)> visit) {
    const auto visit_if_wanted = [&](LoggedWrite write) {
      if (!is_wanted(write.thread, write.thread_id, write.range())) return;
      if (query_.class_name || wanted_targets == Targets::kAll) targets_.identify(write);
      if (!query_.class_name || (write.target && write.target->class_name == class_name_)) visit(write);
    };
    const auto is_worth_decoding = [&](const format::Write& write) {
      return is_wanted_thread(write.thread_name, write.thread_id);
    };
    if (query_.collector) {
      log_.for_each_of_collector(epoch, visit_if_wanted);
    } else if (!query_.only_traced) {
      log_.for_each(epoch, is_worth_decoding, visit_if_wanted);
    }
  }

  bool has_traced_stores(uint64_t epoch) const {
    return !query_.collector && timeline_.recording().entry(epoch).has(format::Stream::kTraceStores);
  }

  StoreFilter traced_filter() const {
    return {.kind =
                [this](const TracedSite& site, const TracedClass& owner) {
                  return !query_.class_name ||
                         class_name_ == (site.kind == format::StoreKind::kStatic ? site.field_class : owner.name);
                },
            .store =
                [this](const TracedStore& store) {
                  const Address slot = store.owner + store.offset;
                  const uint32_t size =
                      size_of(store.value.type, timeline_.recording().object_layout().compressed_oops);
                  return is_wanted(store.thread, store.thread_id, {slot, slot + size});
                }};
  }

  LoggedWrite traced_write(const TracedStore& store, const EpochTrace& trace) const {
    LoggedWrite write = write_of(store, *trace.names(), trace.epoch(), timeline_.recording().object_layout());
    write.target = target_of(store, timeline_, trace.epoch());
    return write;
  }

 private:
  bool is_wanted_thread(std::string_view name, uint32_t id) const {
    return !query_.thread || *query_.thread == name || *query_.thread == std::to_string(id);
  }

  bool is_wanted(std::string_view thread, uint32_t id, AddressRange range) const {
    return (!query_.addresses || query_.addresses->overlaps(range)) && is_wanted_thread(thread, id);
  }

  Timeline& timeline_;
  const WriteQuery& query_;
  const std::string class_name_;
  WriteTargets targets_;
  WriteLog log_{timeline_.recording()};
};

const StackFrame* site_frame(const LoggedWrite& write) {
  if (const StackFrame* frame = write.java_frame()) return frame;
  return write.frames.empty() ? nullptr : &write.frames.front();
}

}  // namespace

void for_each_write(const std::shared_ptr<Timeline>& timeline, const WriteQuery& query,
                    FunctionRef<void(const LoggedWrite&)> visit) {
  WriteSelection selection(timeline, query);
  const StoreFilter filter = selection.traced_filter();
  for (uint64_t epoch = query.first_epoch; epoch <= query.last_epoch; ++epoch) {
    if (!selection.has_traced_stores(epoch)) {
      selection.for_each_touch(epoch, Targets::kAll, visit);
      continue;
    }
    const EpochTrace trace(timeline->recording(), epoch);
    StoreMerge merge(trace, filter);
    const TracedStore* next = merge.next();
    const auto visit_traced_before = [&](uint64_t time_ns) {
      for (; next != nullptr && next->time_ns < time_ns; next = merge.next())
        visit(selection.traced_write(*next, trace));
    };
    selection.for_each_touch(epoch, Targets::kAll, [&](const LoggedWrite& touch) {
      visit_traced_before(touch.time_ns);
      visit(touch);
    });
    visit_traced_before(UINT64_MAX);
  }
}

std::vector<WriteSite> busiest_sites(const std::shared_ptr<Timeline>& timeline, const WriteQuery& query, size_t limit,
                                     SiteNamer name_of_site, const Progress& progress) {
  std::map<std::string, WriteSite> by_name;
  const auto site_of = [&](const LoggedWrite& write) -> WriteSite& {
    const auto [site, is_new] = by_name.try_emplace(name_of_site(site_frame(write)));
    if (is_new) site->second = {.name = site->first, .first = write};
    return site->second;
  };
  WriteSelection selection(timeline, query);
  for (uint64_t epoch = query.first_epoch; epoch <= query.last_epoch; ++epoch) {
    if (progress) progress("reading the log", epoch - query.first_epoch, query.last_epoch - query.first_epoch + 1);
    selection.for_each_touch(epoch, Targets::kOnlyToFilter, [&](const LoggedWrite& write) { ++site_of(write).count; });
    if (!selection.has_traced_stores(epoch)) continue;
    const EpochTrace trace(timeline->recording(), epoch);
    std::unordered_map<const TracedSite*, WriteSite*> known;
    trace.for_each(selection.traced_filter(), [&](const TracedStore& store) {
      WriteSite*& site = known[store.site];
      if (site == nullptr) site = &site_of(selection.traced_write(store, trace));
      ++site->count;
    });
  }
  std::vector<WriteSite> sites;
  sites.reserve(by_name.size());
  for (auto& [name, site] : by_name) sites.push_back(std::move(site));
  std::stable_sort(sites.begin(), sites.end(),
                   [](const WriteSite& left, const WriteSite& right) { return left.count > right.count; });
  sites.resize(std::min(limit, sites.size()));
  return sites;
}

}  // namespace heapreel::analysis
