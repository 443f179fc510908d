#include "analysis/graph/lasting_links.h"

#include <algorithm>
#include <map>

#include "analysis/state/progress_meter.h"

namespace heapreel::analysis {
namespace {

using hotspot::FieldInfo;
using hotspot::Object;
using hotspot::ObjectReader;

// An answer should not wait long for its advice.
constexpr size_t kMaxLinksTried = 2'000'000;
constexpr uint8_t kMaxLinks = 20;

// What it costs a path to go through a link, or to start in the JDK.
constexpr uint32_t kFinalCost = 1;
constexpr uint32_t kChangeableCost = 3;
constexpr uint32_t kFragileCost = 12;
constexpr uint32_t kJdkStartCost = 12;

bool is_keyed_table(const FieldInfo& field) {
  const std::string& declarer = field.declarer->name;
  return field.name == "table" &&
         (declarer == "java.util.HashMap" || declarer == "java.util.concurrent.ConcurrentHashMap");
}

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

// States are mostly cut while threads wait, so a link to a waiter can show in all of them, and yet be gone whenever the
// thread stores. A place in a hash table may go by identity hashes, which differ in another run.
bool never_lasts(const FieldInfo& field) {
  const std::string& declarer = field.declarer->name;
  for (const std::string_view prefix :
       {"java.util.concurrent.locks.", "java.lang.ref.", "jdk.internal.ref.", "jdk.internal.vm.", "sun.misc.Cleaner"}) {
    if (declarer.starts_with(prefix)) return true;
  }
  if (declarer == "java.lang.Thread" || declarer == "java.lang.VirtualThread") {
    return is_one_of(field.name, {"parkBlocker", "blocker", "nioBlocker", "carrierThread", "cont", "next"});
  }
  if (declarer.starts_with("java.util.") && field.name == "table") return !is_keyed_table(field);
  if (!declarer.starts_with("java.util.concurrent.") || declarer.starts_with("java.util.concurrent.atomic."))
    return false;
  return !field.is_final() && !is_one_of(field.name, {"threadFactory", "handler", "array", "outcome", "result"});
}

uint32_t cost_of(const FieldInfo& field) {
  if (field.is_final()) return kFinalCost;
  // The nodes of trees and queues change places, and a program has waiters of its own.
  const std::string& declarer = field.declarer->name;
  const bool is_node = declarer.starts_with("java.util.") && declarer.find('$') != std::string::npos;
  return is_node || field.signature == "Ljava/lang/Thread;" ? kFragileCost : kChangeableCost;
}

bool holds_no_references(const FieldInfo& field) {
  return field.signature == "Ljava/lang/String;" || (field.signature.size() == 2 && field.signature.front() == '[');
}

std::string key_of_entry(const ObjectReader& reader, const Object& entry) {
  const auto key = reader.object_field(entry, "key");
  if (!key) return "";
  const auto constant = reader.enum_name(*key);
  return constant ? reader.text(*constant).value_or("") : key_text(reader, *key);
}

std::string field_step(const OwnedSlot& step) {
  std::string text;
  const auto& fields = step.owner.type->instance_fields;
  for (auto later = std::ranges::find(fields, step.slot.field); later != fields.end(); ++later) {
    if (*later != step.slot.field && (*later)->name == step.slot.field->name) text += ".super";
  }
  return text + "." + step.slot.field->name;
}

// Dijkstra's search. The objects of one cost are read in order of address, since a jump may cost a decompression.
class FirmSearch {
 public:
  FirmSearch(const State& state, const std::unordered_set<Address>& wanted, const std::unordered_set<Address>& avoided)
      : state_(state), reader_(state.objects()), wanted_(wanted), avoided_(avoided), seen_(state.heap_layout()) {}

  std::unordered_map<Address, LinkChain> run() {
    add_classes();
    ProgressMeter meter(state_.progress(), "finding what to watch", state_.used_bytes());
    while (!by_cost_.empty() && chains_.size() < wanted_.size()) {
      auto level = by_cost_.extract(by_cost_.begin());
      cost_ = level.key();
      std::ranges::stable_sort(level.mapped(), {}, [&](uint32_t index) { return arrivals_[index].object; });
      for (const uint32_t index : level.mapped()) meter.advance(settle(index));
    }
    return std::move(chains_);
  }

 private:
  static constexpr uint32_t kNone = UINT32_MAX;

  // One way to reach an object.
  struct Arrival {
    Address object;
    Address slot;
    uint32_t parent = kNone;
    uint8_t links = 0;    // Those inside a map do not count.
    bool in_map = false;  // It is a map's table or entry, reached from that map.
  };

  // A path names its class, so that must be the only one of its name, and have that name in another run.
  void add_classes() {
    const auto classes = state_.classes().all();
    std::unordered_map<std::string_view, uint32_t> uses;
    for (const auto* type : classes) ++uses[type->info->name];
    for (const auto* type : classes) {
      const std::string& name = type->info->name;
      if (type->info->static_fields.empty() || uses[name] > 1) continue;
      if (name.find('/') != std::string::npos || name.find("$$Lambda") != std::string::npos) continue;
      add({type->mirror}, is_program_class(state_, *type->info) ? 0 : kJdkStartCost);
    }
  }

  void add(const Arrival& arrival, uint32_t cost) {
    if (arrivals_.size() >= kMaxLinksTried && !wanted_.contains(arrival.object)) return;
    by_cost_[cost].push_back(arrivals_.size());
    arrivals_.push_back(arrival);
  }

  // Returns the object's size.
  uint64_t settle(uint32_t index) {
    const Arrival arrival = arrivals_[index];
    const auto object = seen_.contains(arrival.object) ? std::nullopt : reader_.object_at(arrival.object);
    if (!object || object->type->kind == hotspot::ClassKind::kStackChunk) return 0;
    const bool is_class = object->type->kind == hotspot::ClassKind::kMirror;
    if ((is_class && arrival.parent != kNone) || (!arrival.in_map && is_map_part(*object->type))) return 0;
    seen_.insert(arrival.object);
    if (wanted_.contains(arrival.object)) chains_[arrival.object] = chain_to(index);
    if (arrival.links == kMaxLinks) return object->size;
    reader_.for_each_reference(*object, [&](const hotspot::Reference& reference) {
      const FieldInfo* field = reference.slot.field;
      if (reference.strength != hotspot::Strength::kStrong || seen_.contains(reference.target)) return;
      if (field != nullptr && (field->injected || field->is_static() != is_class)) return;
      if (field != nullptr && holds_no_references(*field) && !wanted_.contains(reference.target)) return;
      if (!avoided_.contains(reference.slot.address)) follow(index, *object, reference);
    });
    return object->size;
  }

  void follow(uint32_t parent, const Object& owner, const hotspot::Reference& reference) {
    const FieldInfo* field = reference.slot.field;
    Arrival next{reference.target, reference.slot.address, parent, arrivals_[parent].links};
    if (arrivals_[parent].in_map) {
      next.in_map = field == nullptr || is_one_of(field->name, {"next", "first"});
      const bool is_value = field != nullptr && is_one_of(field->name, {"value", "val"});
      if (next.in_map || (is_value && !key_of_entry(reader_, owner).empty())) add(next, cost_ + kFinalCost);
      return;
    }
    ++next.links;
    if (field == nullptr) return add(next, cost_ + kChangeableCost);
    const auto [known, is_new] = costs_.try_emplace(field);
    if (is_new && !never_lasts(*field)) known->second = cost_of(*field);
    next.in_map = is_keyed_table(*field);
    if (const auto cost = known->second) add(next, cost_ + *cost);
  }

  LinkChain chain_to(uint32_t index) const {
    LinkChain chain;
    for (; arrivals_[index].parent != kNone; index = arrivals_[index].parent) {
      const auto owner = reader_.object_at(arrivals_[arrivals_[index].parent].object);
      const auto slot = owner ? reader_.slot_at(*owner, arrivals_[index].slot) : std::nullopt;
      if (owner && slot) chain.push_back({*owner, *slot});
    }
    std::ranges::reverse(chain);
    return chain;
  }

  const State& state_;
  const ObjectReader& reader_;
  const std::unordered_set<Address>& wanted_;
  const std::unordered_set<Address>& avoided_;
  hotspot::AddressBitmap seen_;
  std::vector<Arrival> arrivals_;
  std::map<uint32_t, std::vector<uint32_t>> by_cost_;
  uint32_t cost_ = 0;
  std::unordered_map<const FieldInfo*, std::optional<uint32_t>> costs_;
  std::unordered_map<Address, LinkChain> chains_;
};

}  // namespace

std::unordered_map<Address, LinkChain> find_firm_chains(const State& state, const std::unordered_set<Address>& wanted,
                                                        const std::unordered_set<Address>& avoided) {
  return FirmSearch(state, wanted, avoided).run();
}

std::optional<hotspot::Slot> value_slot_of_entry(const Object& object) {
  if (!is_map_part(*object.type)) return std::nullopt;
  for (const char* name : {"value", "val"}) {
    if (const FieldInfo* field = object.type->instance_field(name))
      return ObjectReader::slot_of(object.address, *field);
  }
  return std::nullopt;
}

std::optional<std::string> spell_steps(const ObjectReader& reader, std::span<const OwnedSlot> slots) {
  std::string text;
  for (auto step = slots.begin(); step != slots.end(); ++step) {
    const FieldInfo* field = step->slot.field;
    const auto rest = slots.end() - step;
    if (field == nullptr) {
      text += "[" + std::to_string(step->slot.index) + "]";
    } else if (is_keyed_table(*field) && rest > 2) {
      step = std::find_if(step, slots.end(), [](const OwnedSlot& each) {
        const auto value = value_slot_of_entry(each.owner);
        return value && value->address == each.slot.address;
      });
      const std::string key = step != slots.end() ? key_of_entry(reader, step->owner) : "";
      if (key.empty()) return std::nullopt;
      text += "[" + key + "]";
    } else if (field->declarer->name != "java.util.ArrayList" || field->name != "elementData" || rest == 1) {
      text += field_step(*step);
    }
  }
  return text;
}

}  // namespace heapreel::analysis
