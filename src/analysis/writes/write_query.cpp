#include "analysis/writes/write_query.h"

#include <algorithm>
#include <map>

#include "analysis/objects/names.h"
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

void select_writes(const std::shared_ptr<Timeline>& timeline, const WriteQuery& query, Targets wanted_targets,
                   const Progress& progress, FunctionRef<void(const LoggedWrite&)> visit) {
  const auto is_wanted_thread = [&](std::string_view name, uint32_t id) {
    return !query.thread || *query.thread == name || *query.thread == std::to_string(id);
  };
  const auto is_worth_decoding = [&](const format::Write& write) {
    return is_wanted_thread(write.thread_name, write.thread_id);
  };
  const std::string class_name = query.class_name ? full_class_name(*timeline, query, *query.class_name) : "";
  WriteTargets targets(timeline);
  const auto visit_if_wanted = [&](LoggedWrite write) {
    if (query.addresses && !query.addresses->overlaps(write.range())) return;
    if (!is_wanted_thread(write.thread, write.thread_id)) return;
    if (query.class_name || wanted_targets == Targets::kAll) targets.identify(write);
    if (!query.class_name || (write.target && write.target->class_name == class_name)) visit(write);
  };

  WriteLog log(timeline->recording());
  for (uint64_t epoch = query.first_epoch; epoch <= query.last_epoch; ++epoch) {
    if (progress) progress("reading the log", epoch - query.first_epoch, query.last_epoch - query.first_epoch + 1);
    if (query.collector) {
      log.for_each_of_collector(epoch, visit_if_wanted);
    } else {
      log.for_each(epoch, is_worth_decoding, visit_if_wanted);
    }
  }
}

const StackFrame* site_frame(const LoggedWrite& write) {
  if (const StackFrame* frame = write.java_frame()) return frame;
  return write.frames.empty() ? nullptr : &write.frames.front();
}

}  // namespace

void for_each_write(const std::shared_ptr<Timeline>& timeline, const WriteQuery& query,
                    FunctionRef<void(const LoggedWrite&)> visit) {
  select_writes(timeline, query, Targets::kAll, {}, visit);
}

std::vector<WriteSite> busiest_sites(const std::shared_ptr<Timeline>& timeline, const WriteQuery& query, size_t limit,
                                     SiteNamer name_of_site, const Progress& progress) {
  std::map<std::string, WriteSite> by_name;
  select_writes(timeline, query, Targets::kOnlyToFilter, progress, [&](const LoggedWrite& write) {
    const auto [site, is_new] = by_name.try_emplace(name_of_site(site_frame(write)));
    if (is_new) site->second = {.name = site->first, .first = write};
    ++site->second.count;
  });
  std::vector<WriteSite> sites;
  sites.reserve(by_name.size());
  for (auto& [name, site] : by_name) sites.push_back(std::move(site));
  std::stable_sort(sites.begin(), sites.end(),
                   [](const WriteSite& left, const WriteSite& right) { return left.count > right.count; });
  sites.resize(std::min(limit, sites.size()));
  return sites;
}

}  // namespace heapreel::analysis
