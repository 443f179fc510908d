#include "analysis/history/watch_replay.h"

#include <algorithm>

#include "analysis/history/watch_attributor.h"

namespace heapreel::analysis {
namespace {

constexpr size_t kMaxCachedSites = 4096;

std::optional<ValueSummary> summary_in(const Sighting& sighting, uint64_t key) {
  const auto value = sighting.slots.value(key);
  return value ? std::optional(ValueSummary::of(*sighting.state, *value)) : std::nullopt;
}

}  // namespace

WatchReplay::WatchReplay(const format::Recording& recording, const protocol::WatchPath& subject,
                         const PathTracker& tracker)
    : tracker_(tracker), log_(recording), cover_(subject, tracker, log_) {}

void WatchReplay::start() {
  if (log_.watches().empty()) return;
  known_.clear();
  entries_.clear();
  log_.load(tracker_.now.state->epoch());
  cover_.update();
  // Epoch 0 is an instant.
  spans_ = tracker_.now.state->epoch() == 0 ? std::vector<UnwatchedSpan>() : cover_.spans();
  cursor_.emplace(log_);
  change_ = nullptr;
}

const HistoryEntry* WatchReplay::next() {
  while (cursor_) {
    if (const auto* change = std::exchange(change_, nullptr)) {
      if (const HistoryEntry* entry = store(*change, key_)) return entry;
    }
    const format::WatchedChange* change = cursor_->next();
    if (change == nullptr) break;
    const auto key = cover_.key_of(*change, cursor_->stint());
    if (!key) continue;
    change_ = change;
    key_ = *key;
    before_ = ValueSummary::decode(change->before, change->collections);
    after_ = ValueSummary::decode(change->after, change->collections);
    for (auto* summary : {&before_, &after_}) {
      if (*summary) (*summary)->find_contents(tracker_.before.state.get(), *tracker_.now.state);
    }
    if (const HistoryEntry* entry = sighting(*change, key_)) return entry;
  }
  return nullptr;
}

std::string WatchReplay::watch_of(uint64_t key) const {
  const WatchLog::Watch* watch = cover_.watch_of(key);
  return watch != nullptr ? watch->text : "";
}

bool WatchReplay::speaks_for(uint64_t key) const {
  return known_.contains(key) || (spans_.empty() && tracker_.before.state && cover_.watch_of(key) != nullptr);
}

std::vector<uint64_t> WatchReplay::keys_from(uint64_t first) const {
  std::vector<uint64_t> keys;
  for (const auto& [key, value] : known_) {
    if (key >= first) keys.push_back(key);
  }
  std::sort(keys.begin(), keys.end());
  return keys;
}

std::optional<HistoryEntry::Event> WatchReplay::unrecorded_change(uint64_t key) const {
  return event_between(last_known(key), summary_in(tracker_.now, key));
}

const char* WatchReplay::excuse() const {
  return spans_.empty() ? "the watch saw no such store, as happens in a collector's pause"
                        : "the watch saw no such store, and was not armed all the time";
}

std::optional<ValueSummary> WatchReplay::last_known(uint64_t key) const {
  const auto known = known_.find(key);
  return known != known_.end() ? known->second : summary_in(tracker_.before, key);
}

// For two values that should be the same, as no store came between them.
std::optional<HistoryEntry::Event> WatchReplay::event_between(const std::optional<ValueSummary>& earlier,
                                                              const std::optional<ValueSummary>& later) const {
  using Event = HistoryEntry::Event;
  if (!earlier) return later ? std::optional(Event::kFirstSeen) : std::nullopt;
  if (!later) return Event::kGone;
  if (!earlier->resembles(*later)) return Event::kChanged;
  // A pause moves and clears references, but puts no other object in their place.
  if (spans_.empty() || !later->has_identity()) return std::nullopt;
  const State& state = *tracker_.now.state;
  const Whereabouts place = state.timeline()
                                ->relocations(state.epoch())
                                ->forward(earlier->value.address(), earlier->collections, later->collections);
  const bool is_same =
      place.known() ? place.address == later->value.address() : place.kind == Whereabouts::Kind::kUnknown;
  return is_same ? std::nullopt : std::optional(Event::kChanged);
}

ValueView WatchReplay::view(const ValueSummary& summary, uint64_t key) const {
  // A null takes its type from its field.
  const auto slot = summary.value == hotspot::Value::of({}) ? tracker_.now.slots.slot(key) : std::nullopt;
  return slot ? view_of(*tracker_.now.state, summary.value, {}, &*slot) : summary.view();
}

void WatchReplay::fill(HistoryEntry& entry, const format::WatchedChange& change, uint64_t key,
                       const std::optional<ValueSummary>& value) const {
  entry.time_ns = change.time_ns;
  entry.at_safepoint = true;
  entry.value = value ? view(*value, key) : ValueView();
  entry.field = tracker_.slot_label(key);
  entry.watch = log_.watches()[change.watch].text;
}

HistoryEntry& WatchReplay::entry_of_site(const format::WatchedChange& change) {
  const std::tuple key(change.site, change.watch, change.kind);
  auto cached = entries_.find(key);
  if (cached == entries_.end()) {
    if (entries_.size() == kMaxCachedSites) entries_.clear();
    HistoryEntry entry = tracker_.entry({});
    entry.source =
        change.kind == format::ChangeKind::kStore ? HistoryEntry::Source::kStore : HistoryEntry::Source::kLinkStore;
    entry.attribution = {Certainty::kExact, log_.site_of(change)};
    cached = entries_.emplace(key, SiteEntry{std::move(entry)}).first;
  }
  auto& [entry, needs_proof] = cached->second;
  if (auto& writer = entry.attribution.writer) {
    writer->time_ns = change.time_ns;
    needs_proof = needs_proof && prove_line(*writer, log_, change, *tracker_.now.state);
  }
  return entry;
}

// What the watch found in the slot, if that is news.
const HistoryEntry* WatchReplay::sighting(const format::WatchedChange& change, uint64_t key) {
  using Event = HistoryEntry::Event;
  const auto& found = change.kind == format::ChangeKind::kArming ? after_ : before_;
  const auto event = event_between(last_known(key), found);
  known_[key] = after_;
  // An object is first seen as a whole, not field by field.
  if (!event || (*event == Event::kFirstSeen && tracker_.now.slots.are_fields())) return nullptr;

  sighting_ = tracker_.entry(*event);
  fill(sighting_, change, key, found);
  sighting_.logged = {cursor_->instant().in_phase(Instant::Phase::kFound)};
  sighting_.source = HistoryEntry::Source::kSighting;
  sighting_.owner = found && change.kind != format::ChangeKind::kRedirect ? change.owner : Address();
  sighting_.attribution.reason = *event == Event::kFirstSeen ? "it was so when the watch first saw it" : excuse();
  value_ = found;
  return &sighting_;
}

const HistoryEntry* WatchReplay::store(const format::WatchedChange& change, uint64_t key) {
  using Event = HistoryEntry::Event;
  if (change.kind == format::ChangeKind::kArming || (!before_ && !after_)) return nullptr;
  HistoryEntry& entry = entry_of_site(change);
  fill(entry, change, key, after_);
  entry.event = !before_ ? Event::kFirstSeen : !after_ ? Event::kGone : Event::kChanged;
  entry.owner = change.owner;
  entry.old_value = before_ ? std::optional(view(*before_, key)) : std::nullopt;
  entry.logged = logged_change(*cursor_, change, before_, after_);
  value_ = std::move(after_);
  return &entry;
}

}  // namespace heapreel::analysis
