#include "analysis/history/watch_log.h"

#include "protocol/recorder_options.h"

namespace heapreel::analysis {

using format::Arming;
using format::ChangeKind;

std::vector<std::string> watched_paths(const format::Recording& recording) {
  std::vector<std::string> paths;
  for (format::Bytes rest = recording.run().watches; !rest.empty();) {
    if (paths.size() == protocol::kMaxWatches) throw DamageError("the header lists too many watches");
    paths.emplace_back(rest.substr(0, rest.find('\0')));
    rest.remove_prefix(std::min(rest.size(), paths.back().size() + 1));
  }
  return paths;
}

std::vector<WatchSummary> summarize_watches(const format::Recording& recording) {
  std::vector<WatchSummary> summaries;
  for (std::string& path : watched_paths(recording)) summaries.push_back({std::move(path)});
  if (summaries.empty()) return summaries;

  WatchLog log(recording);
  std::vector<bool> in_gap(summaries.size());
  std::vector<std::string> last_reasons(summaries.size());
  for (const format::IndexEntry& entry : recording.epochs()) {
    if (entry.epoch == 0) continue;
    log.load(entry.epoch);
    for (size_t index = 0; index < summaries.size(); ++index) {
      if (log.watches()[index].is_yet_to_come) continue;
      WatchSummary& summary = summaries[index];
      for (const WatchLog::Stint& stint : log.watches()[index].stints) {
        summary.resolved |= stint.is(Arming::kArmed);
        if (stint.is(Arming::kGap) && !in_gap[index] && summary.gaps++ == 0) summary.reason = stint.status.reason;
        in_gap[index] = stint.is(Arming::kGap);
        last_reasons[index] = stint.status.reason;
      }
    }
    log.for_each_change([&](const format::WatchedChange& change, size_t) {
      summaries[change.watch].stores += change.kind == ChangeKind::kStore ? 1 : 0;
      return true;
    });
  }
  for (size_t index = 0; index < summaries.size(); ++index) {
    if (!summaries[index].resolved) summaries[index].reason = last_reasons[index];
  }
  return summaries;
}

WatchLog::WatchLog(const format::Recording& recording) : recording_(recording), writes_(recording) {
  for (const std::string& text : watched_paths(recording)) {
    try {
      watches_.push_back({text, protocol::WatchPath::parse(text)});
    } catch (const Error& error) {
      throw DamageError(std::string("the header lists a watch that the recorder would have refused: ") + error.what());
    }
  }
}

WatchLog::Watch& WatchLog::checked_watch(uint32_t index) {
  if (index >= watches_.size()) throw DamageError("a record names a watch that the header does not list");
  return watches_[index];
}

void WatchLog::add_status(format::WatchStatus status) {
  Watch& watch = checked_watch(status.watch);
  if (status.arming < Arming::kArmed || status.arming > Arming::kGap) throw DamageError("a watch is in no known state");
  if (status.klass && (status.class_steps == 0 || status.class_steps >= watch.target.path.steps.size())) {
    throw DamageError("a watch starts at a class that is no part of its path");
  }
  // A gap that was noticed late is dated back, but what the watch has logged it did see.
  status.time_ns = watch.latest_ns = std::max(status.time_ns, watch.latest_ns);
  watch.stints.back().end_ns = status.time_ns;
  watch.stints.push_back({status, recording_.entry(epoch_).time_ns});
}

void WatchLog::add_change(const format::WatchedChange& change) {
  Watch& watch = checked_watch(change.watch);
  watch.latest_ns = change.time_ns;
  if (watch.stints.size() == 1) throw DamageError("a watched change comes before its watch's status");
  if (change.element >= watch.target.elements) throw DamageError("a watched change is outside its watch's range");
  if (change.kind < ChangeKind::kStore || change.kind > ChangeKind::kArming) {
    throw DamageError("a watched change is of no known kind");
  }
  if (change.kind != ChangeKind::kArming && !sites_.contains(change.site)) {
    throw DamageError("a watched change names a site that its epoch does not define");
  }
  if (change.kind == ChangeKind::kStore && (change.before.empty() || change.after.empty())) {
    throw DamageError("a watched store lacks a value");
  }
}

void WatchLog::load(uint64_t epoch) {
  const format::IndexEntry& entry = recording_.entry(epoch);
  const bool is_first = epoch == recording_.epochs().front().epoch;
  const uint64_t start_ns = is_first ? entry.time_ns : recording_.entry(epoch - 1).time_ns;
  epoch_ = epoch;
  code_.reset();
  sites_.clear();
  records_ = writes_.load(epoch, format::Stream::kWatches);

  // This stands for the time before the first status, and stays only if there is no other account of that time.
  const bool was_stopped = entry.has(format::IndexEntry::kAfterGap);
  const format::Bytes reason = was_stopped ? "the recording was stopped" : "the watch's log is missing";
  for (Watch& watch : watches_) {
    watch.latest_ns = 0;
    watch.stints = {{{.time_ns = start_ns, .arming = Arming::kGap, .reason = reason}, entry.time_ns}};
  }
  format::for_each_record(records_, [&](const format::AnyRecord& record) {
    if (record.is<format::WatchedChange>()) return add_change(record.as<format::WatchedChange>());
    if (record.is<format::WatchStatus>()) return add_status(record.as<format::WatchStatus>());
    if (record.is<format::Write>()) sites_.emplace(record.as<format::Write>().site, record);
  });
  for (Watch& watch : watches_) {
    const bool was_added = static_cast<size_t>(&watches_.back() - &watch) < recording_.run().added_watches;
    watch.is_yet_to_come = was_added && watch.stints.size() == 1;
    if (watch.stints.size() == 1) continue;
    watch.stints.erase(watch.stints.begin());
    // The first status is logged a moment into the cut that begins the epoch, and holds from that cut.
    uint64_t& first_ns = watch.stints.front().status.time_ns;
    first_ns = std::min(first_ns, start_ns);
    if (!was_stopped) continue;
    // No status can tell of the time in which nothing was recorded.
    for (Stint& stint : watch.stints) {
      stint.status.arming = Arming::kGap;
      stint.status.reason = reason;
    }
  }
}

const format::WatchedChange* WatchLog::Cursor::next() {
  while (!decoder_.done()) {
    const format::AnyRecord record{decoder_.varint(), decoder_.bytes()};
    if (record.is<format::WatchStatus>()) ++statuses_seen_[record.as<format::WatchStatus>().watch];
    if (!record.is<format::WatchedChange>()) continue;
    change_ = record.as<format::WatchedChange>();
    ++changes_seen_;
    return &change_;
  }
  return nullptr;
}

void WatchLog::for_each_change(FunctionRef<bool(const format::WatchedChange&, size_t)> visit) const {
  Cursor cursor(*this);
  while (const format::WatchedChange* change = cursor.next()) {
    if (!visit(*change, cursor.stint())) return;
  }
}

LoggedWrite WatchLog::site_of(const format::WatchedChange& change) {
  if (!code_) code_.emplace(records_);
  LoggedWrite write = writes_.decode(epoch_, sites_.at(change.site).as<format::Write>(), *code_);
  // What the site's record says of its first store holds for no other.
  write.store.address.reset();
  write.store.value.reset();
  write.store.stored = true;
  write.old_bytes.clear();
  write.time_ns = change.time_ns;
  write.address = change.slot;
  write.collections = change.collections;
  return write;
}

HistoryEntry::Logged logged_change(const WatchLog::Cursor& cursor, const format::WatchedChange& change,
                                   const std::optional<ValueSummary>& before,
                                   const std::optional<ValueSummary>& after) {
  return {.instant = cursor.instant(),
          .owner = change.owner,
          .offset = change.slot - change.owner,
          .value = after ? after->value : hotspot::Value{},
          .old = before ? before->value : hotspot::Value{},
          .changes_nothing = before && after && before->value == after->value};
}

std::optional<Destination> follow_watch(const State& state, const WatchLog::Watch& watch, const WatchLog::Stint& stint,
                                        size_t steps) {
  const auto* start = stint.status.klass ? state.classes().find(stint.status.klass) : nullptr;
  if (start == nullptr) return std::nullopt;
  Path path = watch.target.path;
  path.address = start->mirror;
  path.steps.resize(std::min(steps, path.steps.size()));
  path.steps.erase(path.steps.begin(), path.steps.begin() + stint.status.class_steps);
  return try_evaluate(state, path);
}

}  // namespace heapreel::analysis
