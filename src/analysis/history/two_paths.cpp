#include "analysis/history/two_paths.h"

#include <algorithm>

#include "analysis/history/path_steps.h"
#include "analysis/history/state_entries.h"
#include "analysis/objects/instances.h"
#include "hotspot/objects/plain_values.h"

namespace heapreel::analysis {
namespace {

constexpr const char* kOnlyInStates = "two paths are compared only in states";

// One of the two paths, an epoch at a time.
class PathSide {
 public:
  PathSide(const State& anchor, const Path& path) : subject_{path}, steps_(anchor, subject_) {}

  // What it leads to in that state, if anything. Epochs come in order.
  std::optional<hotspot::Value> move_to(uint64_t epoch) {
    while (!has_ended_ && (!has_begun_ || steps_.epoch() < epoch)) advance();
    if (has_ended_ || steps_.epoch() != epoch || !steps_.tracker().now.destination) return std::nullopt;
    has_led_anywhere_ = true;
    return steps_.tracker().now.destination->value;
  }

  const State& state() const { return *steps_.tracker().now.state; }
  // The epoch's last, if the value changed in it.
  const std::optional<HistoryEntry>& change() const { return change_; }
  uint64_t logged_stores() const { return logged_stores_; }

  // Throws the path's error if it never led anywhere.
  void require_led_anywhere(const State& anchor) const {
    if (!has_led_anywhere_) evaluate(anchor, subject_.path);
  }

 private:
  void advance() {
    has_begun_ = true;
    has_ended_ = !steps_.advance();
    change_.reset();
    logged_stores_ = 0;
    if (has_ended_) return;
    const auto take = [&](const HistoryEntry& entry) {
      if (entry.field.empty()) change_ = entry;
    };
    for (const HistoryEntry* store = nullptr; (store = steps_.next_store()) != nullptr; ++logged_stores_) take(*store);
    steps_.visit_state_changes(take);
  }

  protocol::WatchPath subject_;
  PathSteps steps_;
  bool has_begun_ = false;
  bool has_ended_ = false;
  bool has_led_anywhere_ = false;
  std::optional<HistoryEntry> change_;
  uint64_t logged_stores_ = 0;
};

// The entry is about the left side. Its writer is named only if nothing else can have made the comparison hold.
HistoryEntry entry_of_sides(const PathSide& left, hotspot::Value value, const PathSide& right, const Path& other) {
  if (left.change() && !right.change() && left.logged_stores() <= 1) return *left.change();
  const std::optional<HistoryEntry>& change = right.change() ? right.change() : left.change();
  const bool is_first = change && change->event == HistoryEntry::Event::kFirstSeen;
  HistoryEntry entry =
      entry_at(left.state(), is_first ? HistoryEntry::Event::kFirstSeen : HistoryEntry::Event::kChanged,
               change ? change->evidence : Evidence::kExact);
  entry.value = view_of(left.state(), value, {.depth = 0});
  entry.attribution = (change ? change->attribution : Attribution())
                          .doubted(!right.change() ? kOnlyInStates
                                   : left.change() ? "both sides changed"
                                                   : "only " + other.text + " changed");
  if (change) entry.rerun = change->rerun;
  return entry;
}

class TwoPathSearch {
 public:
  // Gets an answer and the right side's value, and gives false to stop.
  using Visitor = FunctionRef<bool(const HistoryEntry&, ValueView)>;

  TwoPathSearch(const State& anchor, const Comparison& comparison, const Path& other, Gaps& gaps)
      : anchor_(anchor),
        timeline_(*anchor.timeline()),
        comparison_(comparison),
        other_(other),
        gaps_(gaps),
        test_(comparison),
        field_(find_instance_field(anchor, comparison.path)),
        other_field_(find_instance_field(anchor, other)) {
    if (other_field_ && !field_)
      throw Error(other.text + " is a field of every instance, so it must be on the left of the comparison");
    if (!other_field_) right_.emplace(anchor, other);
  }

  bool is_of_instances() const { return field_.has_value(); }

  void run(Visitor visit) {
    if (field_ ? search_instances(*field_, visit) : right_ && search_path(*right_, visit)) return;
    if (right_) right_->require_led_anywhere(anchor_);
    test_.require_comparable();
  }

 private:
  void enter(uint64_t epoch, uint64_t logged_stores) {
    if (epoch == timeline_.first_epoch()) return;
    const format::Recording& recording = timeline_.recording();
    gaps_.add_stops(recording, epoch, epoch);
    if (logged_stores <= 1) return;
    gaps_.add({comparison_.path.text, epoch, epoch, recording.entry(epoch - 1).time_ns, recording.entry(epoch).time_ns,
               std::string(kOnlyInStates) + ", and not at the stores that were logged"});
  }

  // These two say whether they found anything.
  bool search_path(PathSide& right, Visitor visit) {
    PathSide left(anchor_, comparison_.path);
    for (uint64_t epoch = timeline_.first_epoch(); epoch <= timeline_.last_epoch(); ++epoch) {
      const auto value = left.move_to(epoch);
      const auto other = right.move_to(epoch);
      enter(epoch, left.logged_stores() + right.logged_stores());
      if (!value || !other || !test_.holds(left.state(), *value, other)) continue;
      visit(entry_of_sides(left, *value, right, other_), view_of(left.state(), *other, {.depth = 0}));
      return true;
    }
    left.require_led_anywhere(anchor_);
    return false;
  }

  bool search_instances(const InstanceField& field, Visitor visit) {
    std::unique_ptr<State> before;
    std::unordered_set<Address> answered;
    bool has_answer = false;
    for (uint64_t epoch = timeline_.first_epoch(); epoch <= timeline_.last_epoch(); ++epoch) {
      if (anchor_.progress()) anchor_.progress()("reading epochs", epoch, timeline_.last_epoch() + 1);
      auto now = std::make_unique<State>(anchor_.timeline(), epoch);
      if (before) {
        const Identity identity(*before, *now);
        for (const Address owner : std::exchange(answered, {})) answered.insert(identity.expected_after(owner));
      }
      enter(epoch, timeline_.recording().entry(epoch).traced_stores);
      const auto fixed = right_ ? right_->move_to(epoch) : std::nullopt;
      bool goes_on = true;
      if (!now->classes().named(field.class_name).empty()) {
        instances_of(*now, field.class_name, true, Population::kReachable).for_each([&](const hotspot::Object& owner) {
          if (!goes_on || answered.contains(owner.address)) return;
          const auto value = read_field(*now, owner, field);
          const auto other = other_field_ ? read_field(*now, owner, *other_field_) : fixed;
          if (!value || !other || !test_.holds(*now, *value, other)) return;
          answered.insert(owner.address);
          has_answer = true;
          goes_on = visit(instance_entry(*now, owner, field, *value), view_of(*now, *other, {.depth = 0}));
        });
      }
      if (!goes_on) return true;
      before = std::move(now);
    }
    if (other_field_ && has_lacked_field_ && !has_had_both_) {
      throw Error(other_.text + " is no field of " + field.class_name +
                  "'s instances, and only two fields of one instance can be compared");
    }
    return has_answer;
  }

  std::optional<hotspot::Value> read_field(const State& state, const hotspot::Object& owner,
                                           const InstanceField& field) {
    const hotspot::FieldInfo* found = field.in(*owner.type);
    if (other_field_ && &field == &*other_field_) (found != nullptr ? has_had_both_ : has_lacked_field_) = true;
    return found != nullptr ? state.objects().read(hotspot::ObjectReader::slot_of(owner.address, *found))
                            : std::nullopt;
  }

  static HistoryEntry instance_entry(const State& state, const hotspot::Object& owner, const InstanceField& field,
                                     hotspot::Value value) {
    HistoryEntry entry = entry_at(state, HistoryEntry::Event::kFirstSeen, Evidence::kExact);
    entry.value = view_of(state, value, {.depth = 0});
    entry.field = field.name;
    entry.owner = owner.address;
    entry.instance = {owner.type->name, owner.address, state.epoch()};
    entry.attribution.reason = kOnlyInStates;
    return entry;
  }

  const State& anchor_;
  const Timeline& timeline_;
  const Comparison& comparison_;
  const Path& other_;
  Gaps& gaps_;
  PairTest test_;
  std::optional<InstanceField> field_;
  std::optional<InstanceField> other_field_;
  std::optional<PathSide> right_;  // Unless it is a field of every instance.
  bool has_had_both_ = false;
  bool has_lacked_field_ = false;
};

}  // namespace

std::optional<Comparison> with_literal(const State& anchor, const PathComparison& condition) {
  if (!condition.other) return condition.comparison;
  if (!anchor.timeline()) throw Error("a core file has no history: give a recording");
  const Path& path = *condition.other;
  const auto is_index = [](const protocol::PathStep& step) { return step.field.empty(); };
  if (path.address || std::ranges::any_of(path.steps, is_index)) return std::nullopt;
  const State last(anchor.timeline(), anchor.timeline()->last_epoch());
  const auto found = try_evaluate(last, path);
  const auto is_final = [](const Link& link) { return link.slot.field != nullptr && link.slot.field->is_final(); };
  if (!found || found->holder() == nullptr || !std::ranges::all_of(found->links, is_final)) return std::nullopt;
  // A null may be a class that is still being initialised.
  if (found->value == hotspot::Value{}) return std::nullopt;
  const auto object = found->value.is_reference() ? last.objects().object_at(found->value.address()) : std::nullopt;
  if (object && (can_change_in_place(last.objects(), object->address) || unwrap(last.objects(), *object)))
    return std::nullopt;
  const auto literal = literal_of(last.objects(), found->value);
  if (!literal) return std::nullopt;
  Comparison comparison = condition.comparison;
  comparison.literal = *literal;
  return comparison;
}

FirstHolding first_holding_of_two(const State& anchor, const Comparison& comparison, const Path& other) {
  FirstHolding found;
  TwoPathSearch search(anchor, comparison, other, found.gaps);
  found.of_instances = search.is_of_instances();
  search.run([&](const HistoryEntry& entry, ValueView other_value) {
    found.entry = entry;
    found.other = std::move(other_value);
    found.other->label = other.text;
    found.advice.add(entry.rerun);
    return false;
  });
  return found;
}

HistoryEnd each_first_holding_of_two(const State& anchor, const Comparison& comparison, const Path& other,
                                     HistoryVisitor visit) {
  HistoryEnd end;
  TwoPathSearch(anchor, comparison, other, end.gaps).run([&](const HistoryEntry& entry, const ValueView&) {
    end.advice.add(entry.rerun);
    visit(std::exchange(end.gaps, {}), entry);
    return true;
  });
  return end;
}

}  // namespace heapreel::analysis
