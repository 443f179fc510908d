#include "report/leaks_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "report/json.h"
#include "report/time_units.h"
#include "report/value_json.h"
#include "report/value_text.h"

namespace heapreel::report {
namespace {

using analysis::GrowthSite;
using analysis::LeakHolder;
using analysis::Leaks;
using analysis::LeakSuspect;

constexpr size_t kSuspectDetails = 4;
constexpr size_t kCallersShown = 2;

struct WayNames {
  const char* key;
  const char* phrase;
};

WayNames names_of(LeakHolder::Way way) {
  constexpr WayNames kNames[] = {{"context-class-loader", "as its context class loader"},
                                 {"thread-local", "in a thread local"},
                                 {"stack", "on its stack"},
                                 {"field", "through a field"}};
  return kNames[static_cast<size_t>(way)];
}

Json growth_json(const std::vector<analysis::ClassGrowth>& classes) {
  Json list = Json::array();
  for (const auto& each : classes) list.push_back({{"class", each.name}, {"count", each.count}, {"bytes", each.bytes}});
  return list;
}

void add_piled_objects(Json& item, const LeakSuspect& suspect) {
  for (const analysis::AllocationSite& site : suspect.allocated_at)
    item["allocated_at"].push_back(
        {{"frames", to_json(site.frames)}, {"bytes", site.bytes}, {"samples", site.samples}});
  for (const analysis::CommonTrait& trait : suspect.in_common) {
    item["in_common"].push_back({{"class", trait.class_name},
                                 {"field", trait.field},
                                 {"value", to_json(trait.value)["value"]},
                                 {"share", trait.share},
                                 {"others_share", trait.others_share ? Json(*trait.others_share) : Json()}});
  }
  if (const auto& keys = suspect.changed_keys) {
    item["changed_keys"].push_back(
        {{"class", keys->class_name}, {"fields", keys->fields}, {"share", keys->share}, {"certain", keys->is_certain}});
  }
}

Json suspect_json(const Leaks& leaks, const LeakSuspect& suspect) {
  Json item = {
      {"path", suspect.path},
      {"growth_bytes", suspect.growth_bytes},
      {"class", suspect.class_name},
      {"address", to_string(suspect.address)},
      {"epoch", leaks.samples.back().epoch},
      {"instances", suspect.instances},
      {"also_held_by", suspect.also_held_by},
      {"retained_bytes", suspect.retained_bytes.back()},
      {"shared", suspect.shared},
      {"bytes_per_second", suspect.bytes_per_second},
      {"began",
       {{"earliest", suspect.began_earliest}, {"latest", suspect.began_latest}, {"or_earlier", suspect.began_before}}},
      {"class_loaders", suspect.class_loaders},
      {"classes", growth_json(suspect.classes)},
      {"elements", growth_json(suspect.elements)},
      {"unexplained", false}};
  for (const char* key : {"samples", "holders", "writers", "allocated_at", "in_common", "changed_keys"})
    item[key] = Json::array();
  add_piled_objects(item, suspect);
  for (size_t index = 0; index < leaks.samples.size(); ++index) {
    item["samples"].push_back({{"epoch", leaks.samples[index].epoch},
                               {"time_s", in_seconds(leaks.samples[index].time_ns)},
                               {"retained_bytes", suspect.retained_bytes[index]}});
  }
  for (const LeakHolder& holder : suspect.holders) {
    item["holders"].push_back({{"thread", holder.thread}, {"way", names_of(holder.way).key}});
    if (holder.frame) item["holders"].back()["frame"] = to_json(std::vector{*holder.frame})[0];
  }
  for (const GrowthSite& site : suspect.growth_sites) {
    const Json frames = to_json(site.frames);
    item["writers"].push_back({{"thread", site.thread},
                               {"adds", site.adds},
                               {"site", frames[site.program_frame]},
                               {"frames", frames},
                               {"stores", site.stores},
                               {"epochs", site.epochs}});
  }
  return item;
}

Json suspects_json(const Leaks& leaks) {
  Json list = Json::array();
  for (const LeakSuspect& suspect : leaks.suspects) list.push_back(suspect_json(leaks, suspect));
  if (leaks.unexplained) {
    list.push_back(suspect_json(leaks, *leaks.unexplained));
    list.back().update({{"unexplained", true}, {"samples", Json::array()}});
  }
  return list;
}

std::string beginning_text(const LeakSuspect& suspect) {
  if (suspect.began_before) return fmt::format("in epoch {} or earlier", suspect.began_latest);
  if (suspect.began_earliest == suspect.began_latest) return fmt::format("in epoch {}", suspect.began_latest);
  return fmt::format("in one of epochs {} to {}", suspect.began_earliest, suspect.began_latest);
}

// The label stands before the first line only.
void print_labelled(std::string_view label, const std::vector<std::string>& lines) {
  for (const std::string& line : lines) fmt::print("   {:<13}{}\n", &line == lines.data() ? label : "", line);
}

template <class Item, class Describe>
std::vector<std::string> first_few(const std::vector<Item>& items, Describe describe_item) {
  std::vector<std::string> lines;
  for (size_t index = 0; index < std::min(items.size(), kSuspectDetails); ++index)
    lines.push_back(describe_item(items[index]));
  if (items.size() > kSuspectDetails) lines.emplace_back("...");
  return lines;
}

std::vector<std::string> growth_site_lines(const std::vector<GrowthSite>& sites) {
  if (sites.empty()) return {"no store to it was logged"};
  std::vector<std::string> lines;
  for (const GrowthSite& site : std::span(sites).first(std::min(sites.size(), kSuspectDetails))) {
    lines.push_back(fmt::format("{} on \"{}\", in {} epoch{}", describe_in_line(site.frames[site.program_frame]),
                                printable(site.thread), site.epochs, site.epochs == 1 ? "" : "s"));
    if (site.program_frame > 0) lines.push_back("  calling " + describe_in_line(site.frames[site.program_frame - 1]));
    const size_t end = std::min(site.frames.size(), site.program_frame + 1 + kCallersShown);
    for (size_t frame = site.program_frame + 1; frame < end; ++frame)
      lines.push_back("  from " + describe_in_line(site.frames[frame]));
  }
  return lines;
}

std::vector<std::string> allocation_lines(const std::vector<analysis::AllocationSite>& sites) {
  std::vector<std::string> lines;
  for (const analysis::AllocationSite& site : std::span(sites).first(std::min(sites.size(), kSuspectDetails))) {
    const size_t own = analysis::program_frame_of(site.frames);
    lines.push_back(fmt::format("{:>10}  {}", byte_size(site.bytes), describe(site.frames[own])));
    if (own > 0) lines.push_back("              calling " + describe(site.frames[own - 1]));
    for (size_t frame = own + 1; frame < std::min(site.frames.size(), own + 1 + kCallersShown); ++frame)
      lines.push_back("              from " + describe(site.frames[frame]));
  }
  return lines;
}

std::string growth_text(const analysis::ClassGrowth& each) {
  return fmt::format("{:>10} {:>+9}  {}", byte_size(each.bytes), each.count, printable(each.name));
}

// False if what it holds is small beside what that holds, as a listener is beside its class loader.
bool shows_elements(const LeakSuspect& suspect) {
  const auto shown = std::span(suspect.classes).first(std::min(suspect.classes.size(), kSuspectDetails));
  return suspect.elements.empty() ||
         std::ranges::count(shown, suspect.elements.front().name, &analysis::ClassGrowth::name) > 0;
}

void print_suspect(size_t rank, const LeakSuspect& suspect) {
  fmt::print("\n{}. {}  ({}{})\n", rank, printable(suspect.path), printable(suspect.class_name),
             suspect.instances > 1 ? fmt::format(", with {} more like it", suspect.instances - 1) : "");
  print_labelled("grew", {fmt::format("by {} to {}, at {}/s{}", byte_size(suspect.growth_bytes),
                                      byte_size(suspect.retained_bytes.back()),
                                      byte_size(static_cast<uint64_t>(suspect.bytes_per_second)),
                                      suspect.shared ? ", counting what it shares" : "")});
  print_labelled("began", {beginning_text(suspect)});
  print_labelled("piles up", first_few(suspect.classes, growth_text));
  if (!shows_elements(suspect)) print_labelled("holds", first_few(suspect.elements, growth_text));
  if (suspect.class_loaders > 0)
    print_labelled("keeps alive", {fmt::format("{} more class loaders", suspect.class_loaders)});
  print_labelled("in common", first_few(suspect.in_common, trait_text));
  if (suspect.changed_keys) print_labelled("changed keys", {changed_keys_text(*suspect.changed_keys)});
  print_labelled("allocated at", allocation_lines(suspect.allocated_at));
  print_labelled("held by", first_few(suspect.holders, holder_text));
  print_labelled("also held by", first_few(suspect.also_held_by, printable));
  print_labelled(suspect.seen_adding() ? "seen adding" : "seen writing", growth_site_lines(suspect.growth_sites));
}

}  // namespace

std::string holder_text(const LeakHolder& holder) {
  return fmt::format("thread \"{}\", {}{}", printable(holder.thread), names_of(holder.way).phrase,
                     holder.frame ? " in " + describe(*holder.frame) : "");
}

std::string trait_text(const analysis::CommonTrait& trait) {
  return fmt::format("{}.{} is {} in {:.0f}% of them, {}", printable(trait.class_name), printable(trait.field),
                     brief_text(trait.value), 100 * trait.share,
                     trait.others_share ? fmt::format("and in {:.0f}% of the others", 100 * *trait.others_share)
                                        : "and there are no others");
}

std::string changed_keys_text(const analysis::ChangedKeys& keys) {
  return printable(fmt::format("{:.0f}% of the {} keys {} changed{} since they were put, so that no lookup finds them",
                               100 * keys.share, keys.class_name, keys.is_certain ? "have" : "seem to have",
                               keys.fields.empty() ? "" : fmt::format(" their {}", fmt::join(keys.fields, " or "))));
}

void print_leaks(const Leaks& leaks, Style style, size_t limit) {
  if (style == Style::kJson) return print_json(suspects_json(leaks));
  const analysis::HeapSample& first = leaks.samples.front();
  const analysis::HeapSample& last = leaks.samples.back();
  fmt::print("Epochs {} to {}, {:.1f} s: reachable objects went from {} to {}.\n", first.epoch, last.epoch,
             in_seconds(last.time_ns) - in_seconds(first.time_ns), byte_size(first.reachable_bytes),
             byte_size(last.reachable_bytes));
  if (leaks.unexplained) {
    fmt::print(
        "They keep growing, but mostly in no one structure that could be followed. Try another --to, or diff.\n");
  } else if (leaks.suspects.empty()) {
    fmt::print("Nothing keeps growing to the end. --from and --to choose another span.\n");
  }
  if (leaks.suspects.empty()) return;
  for (size_t index = 0; index < std::min(limit, leaks.suspects.size()); ++index)
    print_suspect(index + 1, leaks.suspects[index]);
  if (leaks.suspects.size() > limit) fmt::print("\n... {} more (--limit shows them)\n", leaks.suspects.size() - limit);
  fmt::print("\nPaths are for @{}. Code seen adding is a lead: only first touches and traced stores are logged.\n",
             last.epoch);
  if (!leaks.has_allocation_samples) fmt::print("Record with --allocations to see where these objects are made.\n");
}

}  // namespace heapreel::report
