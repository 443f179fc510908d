#include "analysis/verify/trace_check.h"

#include <algorithm>

#include "analysis/objects/names.h"
#include "analysis/traces/store_replay.h"
#include "analysis/traces/trace_summary.h"
#include "hotspot/objects/heap_walk.h"

namespace heapreel::analysis {
namespace {

using hotspot::FieldInfo;
using hotspot::Object;
using hotspot::Slot;

constexpr size_t kUnexplainedFieldsListed = 10;

class TraceChecker {
 public:
  explicit TraceChecker(const std::shared_ptr<Timeline>& timeline) : replay_(timeline) {}

  void check(const State* before, const State& after) {
    before_ = before;
    after_ = &after;
    moves_ = after.timeline()->relocations(after.epoch());
    std::vector<Address> stored;
    replay_.start(before, after, {});
    while (const StoreReplay::Step* step = replay_.next()) {
      ++check_.stores;
      check_.uncertain_stores += step->order_uncertain ? 1 : 0;
      // An array may have been filled by any code, and a copy starts with its original's values.
      const TracedSite& site = *step->store->site;
      if (!step->follows_unseen_change || step->slot.is_new || site.kind == format::StoreKind::kElement) continue;
      ++check_.unseen_changes;
      ++unexplained_[site.field_class + "." + site.field];
    }
    replay_.finish([&](const StoreReplay::Ending& ending) {
      const auto slot = after.objects().slot_at(ending.owner, ending.owner.address + ending.slot.offset);
      if (!slot) throw DamageError("a traced store is to no field of its object");
      stored.push_back(slot->address);
      const bool is_explained = ending.outcome == StoreReplay::Outcome::kExplained;
      if (!is_explained || has_changed(ending.owner, *slot)) count_change(ending.owner, *slot, is_explained);
    });
    if (before == nullptr) return;
    std::ranges::sort(stored);
    count_changes_with_no_store(stored);
  }

  TraceCheck result() {
    check_.unexplained.assign(unexplained_.begin(), unexplained_.end());
    std::ranges::stable_sort(check_.unexplained, std::greater(), &std::pair<std::string, uint64_t>::second);
    check_.unexplained.resize(std::min(check_.unexplained.size(), kUnexplainedFieldsListed));
    return check_;
  }

 private:
  // False, too, where a collection hides it.
  bool has_changed(const Object& owner, const Slot& slot) const {
    const auto now = after_->objects().read(slot);
    const Whereabouts place = moves_->backward(owner.address);
    if (before_ == nullptr || !now || place.kind == Whereabouts::Kind::kUnknown) return false;
    const auto earlier = place.known() ? before_->objects().object_at(place.address) : std::nullopt;
    if (!earlier || earlier->type->klass != owner.type->klass) return now->bits != 0 && !moves_->loses_objects();
    const auto old = before_->objects().read({earlier->address + (slot.address - owner.address), slot.type});
    if (!old || old == now) return false;
    if (!now->is_reference() || !now->address() || !old->address()) return true;
    const Whereabouts target = moves_->forward(old->address());
    return target.kind != Whereabouts::Kind::kUnknown && target.address != now->address();
  }

  void count_change(const Object& owner, const Slot& slot, bool is_explained) {
    ++check_.changes;
    if (is_explained) {
      ++check_.exact_changes;
    } else {
      ++unexplained_[slot.field != nullptr ? slot.field->declarer->name + "." + slot.field->name : owner.type->name];
    }
  }

  void count_changes_with_no_store(const std::vector<Address>& stored) {
    const TraceCover cover(after_->timeline()->recording(), after_->epoch());
    if (cover.is_empty()) return;
    const hotspot::ObjectReader& reader = after_->objects();
    std::unordered_map<const hotspot::ClassInfo*, std::vector<const FieldInfo*>> traced_fields;
    const auto compare = [&](const Object& owner, const FieldInfo& field) {
      const Slot slot = hotspot::ObjectReader::slot_of(owner.address, field);
      if (!std::ranges::binary_search(stored, slot.address) && has_changed(owner, slot))
        count_change(owner, slot, false);
    };
    hotspot::walk_heap(reader, nullptr, [&](const Object& object) {
      const auto [fields, is_new] = traced_fields.try_emplace(object.type);
      if (is_new) {
        std::ranges::copy_if(object.type->instance_fields, std::back_inserter(fields->second),
                             [&](const FieldInfo* field) { return cover.covers(*object.type, *field); });
      }
      for (const FieldInfo* field : fields->second) compare(object, *field);
      const auto* const mirrored = reader.mirrored_class(object);
      if (mirrored == nullptr || mirrored->mirror != object.address) return;
      // The VM gives a constant its value as it loads the class.
      const bool is_just_loaded = before_->classes().find(mirrored->info->klass) == nullptr;
      for (const FieldInfo* field : mirrored->info->static_fields) {
        if (!(is_just_loaded && field->is_final()) && cover.covers(*mirrored->info, *field)) compare(object, *field);
      }
    });
  }

  StoreReplay replay_;
  TraceCheck check_;
  std::map<std::string, uint64_t> unexplained_;
  const State* before_ = nullptr;
  const State* after_ = nullptr;
  std::shared_ptr<const Relocations> moves_;
};

}  // namespace

std::optional<TraceCheck> check_trace(const std::shared_ptr<Timeline>& timeline, const Progress& progress) {
  const auto epochs = timeline->recording().epochs();
  if (epochs.empty() || !epochs.back().has(format::Stream::kTraceNames)) return std::nullopt;
  TraceChecker checker(timeline);
  std::unique_ptr<State> before;
  uint64_t promised = 0;
  uint64_t lost = 0;
  for (const format::IndexEntry& entry : epochs) {
    progress("replaying traced stores", entry.epoch - epochs.front().epoch, epochs.size());
    auto after = std::make_unique<State>(timeline, entry.epoch);
    if (entry.has(format::Stream::kTraceNames)) checker.check(before.get(), *after);
    before = std::move(after);
    promised += entry.traced_stores;
    lost += entry.lost_stores;
  }
  TraceCheck check = checker.result();
  if (check.stores != promised)
    throw DamageError("its index counts " + std::to_string(promised) + " traced stores, and its log holds " +
                      std::to_string(check.stores));
  check.lost_stores = lost;
  return check;
}

}  // namespace heapreel::analysis
