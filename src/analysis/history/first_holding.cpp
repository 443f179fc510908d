#include "analysis/history/first_holding.h"

#include <fmt/format.h>

#include <unordered_set>

#include "analysis/graph/lasting_paths.h"
#include "analysis/history/instance_steps.h"
#include "analysis/history/path_steps.h"
#include "hotspot/objects/known_classes.h"

namespace heapreel::analysis {
namespace {

// Tries values, and remembers whether any could be compared.
class Condition {
 public:
  // Borrows the first two. A field of every instance is looked at only when its slot changes, so what changes in place
  // cannot be compared there.
  Condition(const Comparison& comparison, Gaps& gaps, Contents contents)
      : comparison_(comparison), gaps_(gaps), contents_(contents) {}

  bool holds_in(const State& state, hotspot::Value value) {
    const auto order = compare(state.objects(), value, comparison_.literal, contents_);
    if (lacks_order(order)) require_no_token(brief_view(state, value));
    if (!order && incomparable_type_.empty()) incomparable_type_ = brief_view(state, value).type;
    return holds(value, order);
  }

  // For a value that was logged.
  bool holds_for(const HistoryEntry& entry, const ValueSummary& summary) {
    const auto order = summary.compare(comparison_.literal);
    if (lacks_order(order)) require_no_token(summary.view());
    if (summary.too_short_for(comparison_.literal)) {
      add_gap(entry, "a stored text starts like this one, and the rest of it was not logged", false);
    } else if (!order && summary.lacks_contents() && (contents_ == Contents::kAll || !is_mutable(summary.type))) {
      add_gap(entry, "only the address of a stored " + summary.type + " was logged, and no state has what it held then",
              true);
    }
    if (!order) incomparable_type_ = entry.value.type;
    return holds(summary.value, order);
  }

  // False only if it surely does not.
  bool may_hold_for(hotspot::Value primitive) {
    const auto order = compare_primitive(primitive, comparison_.literal);
    return !order || holds(primitive, order);
  }

  bool was_tried() const { return was_tried_; }

  void require_comparable() const {
    if (ever_compared_ || incomparable_type_.empty()) return;
    const bool changes_unseen = contents_ != Contents::kAll && is_mutable(incomparable_type_);
    throw Error(fmt::format(
        "{} is of type {}, which cannot be compared {}", comparison_.path.text, incomparable_type_,
        changes_unseen ? "in every instance, as it changes in place: give the path of one" : "with that value"));
  }

 private:
  static bool is_mutable(const std::string& type) {
    const hotspot::KnownClass* known = hotspot::known_class(type);
    return known != nullptr && known->parts.is_mutable;
  }

  bool lacks_order(std::optional<std::partial_ordering> order) const {
    return order == std::partial_ordering::unordered && comparison_.literal.kind == Literal::Kind::kString &&
           comparison_.if_less != comparison_.if_greater;
  }

  // Null is neither less nor greater, but a Duration is one of the two, and "never" would be a guess.
  void require_no_token(const ValueView& view) const {
    if (!view.children.empty()) return require_no_token(view.children.front());
    if (view.kind != ValueView::Kind::kName) return;
    throw Error(fmt::format("{} is of type {}, as in {}, which only == and != can compare with that value",
                            comparison_.path.text, view.type, view.text));
  }

  void add_gap(const HistoryEntry& entry, const std::string& reason, bool is_joined) {
    ever_compared_ = true;
    // Joined, there is one span an epoch, however many stores it has.
    const uint64_t begin_ns = last_gap_ && last_gap_->first == entry.epoch ? last_gap_->second : entry.time_ns;
    last_gap_ = {entry.epoch, entry.time_ns};
    gaps_.add({entry.watch.empty() ? comparison_.path.text : entry.watch, entry.epoch, entry.epoch,
               is_joined ? begin_ns : entry.time_ns, entry.time_ns, reason});
  }

  bool holds(hotspot::Value value, std::optional<std::partial_ordering> order) {
    was_tried_ = true;
    ever_compared_ |= order && value != hotspot::Value::of({});
    return order && comparison_.is_satisfied_by(*order);
  }

  const Comparison& comparison_;
  Gaps& gaps_;
  Contents contents_;
  std::optional<std::pair<uint64_t, uint64_t>> last_gap_;  // Its epoch and time.
  std::string incomparable_type_;
  bool was_tried_ = false;
  bool ever_compared_ = false;
};

std::optional<HistoryEntry> first_of_path(const State& anchor, const Comparison& comparison, Gaps& gaps) {
  const protocol::WatchPath subject{comparison.path};
  PathSteps steps(anchor, subject);
  const PathTracker& tracker = steps.tracker();
  Condition condition(comparison, gaps, Contents::kAll);
  while (steps.advance()) {
    const std::span<const UnwatchedSpan> spans = steps.unwatched();
    auto span = spans.begin();
    while (const HistoryEntry* entry = steps.next_logged()) {
      for (; span != spans.end() && span->begin_ns < entry->time_ns; ++span) gaps.add(*span);
      const ValueSummary* value = steps.logged_value();
      if (value != nullptr && !tracker.now.slots.are_fields() && condition.holds_for(*entry, *value)) return *entry;
    }
    for (; span != spans.end(); ++span) gaps.add(*span);
    if (!tracker.now.destination || !condition.holds_in(*tracker.now.state, tracker.now.destination->value)) continue;
    const HistoryEntry::Event event =
        tracker.before.destination ? HistoryEntry::Event::kChanged : HistoryEntry::Event::kFirstSeen;
    if (tracker.now.slots.are_fields()) return steps.whole_entry(event);
    if (tracker.has_changed_in_place()) return steps.in_place_entry();
    HistoryEntry answer = steps.state_entry(event, 0);
    if (answer.value.is_mutable && answer.attribution.writer && comparison.literal.kind != Literal::Kind::kNull) {
      answer.attribution = answer.attribution.doubted("the object may have changed in place since it was stored");
    }
    if (steps.replay().speaks_for(0) && !steps.replay().unrecorded_change(0)) {
      answer.attribution = {.reason = "what the watch logged of the value is not enough for this comparison"};
      answer.rerun = choose_rerun(*tracker.now.state, answer.watch, Obstacle::kValueCutOff);
    }
    return answer;
  }
  if (!condition.was_tried()) evaluate(anchor, comparison.path);
  condition.require_comparable();
  return std::nullopt;
}

// The instances that have had their answer.
class Answered {
 public:
  // Call it when the tracker has moved to an epoch.
  void follow(const InstanceTracker& tracker) {
    in_before_.clear();
    in_neither_.clear();
    if (!tracker.has_collections()) return;
    std::swap(in_before_, in_now_);
    for (const Address owner : in_before_) {
      if (const Address later = tracker.identity()->expected_after(owner)) in_now_.insert(later);
    }
  }

  bool contains(const InstancePlaces& owner) const {
    return in_now_.contains(owner.in_now) || in_before_.contains(owner.in_before) || in_neither_.contains(owner.serial);
  }

  void add(const InstancePlaces& owner) {
    if (owner.in_now) in_now_.insert(owner.in_now);
    if (owner.in_before) in_before_.insert(owner.in_before);
    if (owner.serial != 0) in_neither_.insert(owner.serial);
  }

 private:
  std::unordered_set<Address> in_now_;
  std::unordered_set<Address> in_before_;
  std::unordered_set<uint64_t> in_neither_;
};

// Each instance's first entry for which the comparison holds, until `visit` gives false.
void visit_first_of_instances(InstanceSteps& steps, Condition& condition,
                              FunctionRef<bool(const HistoryEntry&)> visit) {
  const InstanceTracker& tracker = steps.tracker();
  steps.skip_traced_unless([&](hotspot::Value value) { return condition.may_hold_for(value); });
  Answered answered;
  bool any = false;
  bool going = true;
  while (going && steps.advance()) {
    answered.follow(tracker);
    while (const InstanceStore* store = steps.next_logged()) {
      if (answered.contains(store->owner) || !condition.holds_for(*store->entry, *store->value)) continue;
      any = true;
      answered.add(store->owner);
      if (!visit(*store->entry)) return;
    }
    steps.for_each_unexplained([&](const InstanceTracker::Difference& difference, hotspot::Value value) {
      const InstancePlaces owner{.in_now = difference.owner};
      if (answered.contains(owner) || !condition.holds_in(tracker.now(), value)) return true;
      any = true;
      answered.add(owner);
      return going = visit(steps.entry_of(difference, value));
    });
  }
  if (!any) condition.require_comparable();
}

void find_path_to(const InstanceTracker& tracker, HistoryEntry::Instance& instance) {
  if (!instance.address) return;
  const State& state = instance.epoch == tracker.now().epoch() ? tracker.now() : *tracker.before();
  for (const auto& [address, path] : find_lasting_paths(state, {instance.address}, std::nullopt)) {
    if (path.end == LastingPath::End::kObject) instance.path = path.class_name + path.steps;
  }
}

}  // namespace

FirstHolding first_holding(const State& anchor, const Comparison& comparison) {
  FirstHolding found;
  if (const auto field = find_instance_field(anchor, comparison.path)) {
    found.of_instances = true;
    InstanceSteps steps(anchor, *field);
    Condition condition(comparison, found.gaps, Contents::kFixed);
    visit_first_of_instances(steps, condition, [&](const HistoryEntry& entry) {
      found.entry = entry;
      return false;
    });
    if (!steps.has_had_traced_stores()) found.untraced_field = field->text();
    if (found.entry && found.entry->instance) find_path_to(steps.tracker(), *found.entry->instance);
  } else {
    found.entry = first_of_path(anchor, comparison, found.gaps);
  }
  const Timeline& timeline = *anchor.timeline();
  found.gaps.add_stops(timeline.recording(), timeline.first_epoch() + 1,
                       found.entry ? found.entry->epoch : timeline.last_epoch());
  if (found.entry) found.advice.add(found.entry->rerun);
  return found;
}

HistoryEnd each_first_holding(const State& anchor, const Comparison& comparison, HistoryVisitor visit) {
  const auto field = find_instance_field(anchor, comparison.path);
  if (!field) {
    FirstHolding found = first_holding(anchor, comparison);
    if (found.entry) visit(std::exchange(found.gaps, {}), *found.entry);
    return {std::move(found.gaps), std::move(found.advice)};
  }
  const Timeline& timeline = *anchor.timeline();
  HistoryEnd end;
  uint64_t previous_epoch = timeline.first_epoch();
  InstanceSteps steps(anchor, *field);
  Condition condition(comparison, end.gaps, Contents::kFixed);
  visit_first_of_instances(steps, condition, [&](const HistoryEntry& entry) {
    end.gaps.add_stops(timeline.recording(), std::exchange(previous_epoch, entry.epoch) + 1, entry.epoch);
    end.advice.add(entry.rerun);
    visit(std::exchange(end.gaps, {}), entry);
    return true;
  });
  end.gaps.add_stops(timeline.recording(), previous_epoch + 1, timeline.last_epoch());
  return end;
}

}  // namespace heapreel::analysis
