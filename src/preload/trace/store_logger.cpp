#include "preload/trace/store_logger.h"

#include <unistd.h>

#include "base/utf16.h"
#include "preload/pages/raw_syscall.h"
#include "preload/rewriting/class_finder.h"
#include "preload/rewriting/handles.h"
#include "preload/trace/trace_rules.h"

namespace heapreel::preload {
namespace {

using format::TraceEntry;
using memory::LiveMemory;

uint64_t bits_of(jlong primitive) {
  return primitive;
}

uint64_t bits_of(jobject reference) {
  return address_in(reference).value;
}

uint32_t position_in_chunk(const Lane& lane) {
  return lane.next - lane.chunk->entries.get();
}

void add_note(Lane& lane, const auto& note) {
  lane.chunk->notes.put(note);
  if (lane.chunk->notes.bytes().size() > format::kMaxNotesSize / 2) lane.end = lane.next + 1;
}

class Inside {
 public:
  Inside(const Lanes& lanes, Lane& lane) : turn(lanes.enter(lane)), lane_(lane) {}
  Inside(const Inside&) = delete;
  ~Inside() { Lanes::leave(lane_); }

  const uint32_t turn;

 private:
  Lane& lane_;
};

}  // namespace

StoreLogger::StoreLogger(JNIEnv* env, const hotspot::Vm& vm, const hotspot::LiveObjects& objects, RecordingState& state,
                         MarkConditions& conditions, SiteTable& sites, ClassCatalog& classes, TraceClock& clock,
                         ChunkPacker& packer, StackSampler& stacks, NamedObjects& named, Lanes& lanes)
    : vm_(vm),
      objects_(objects),
      state_(state),
      conditions_(conditions),
      sites_(sites),
      classes_(classes),
      clock_(clock),
      packer_(packer),
      stacks_(stacks),
      named_(named),
      lanes_(lanes),
      vm_collections_(*static_cast<uint32_t*>(memory::as_pointer(vm.heap.moving_collections_address()))) {
  constexpr uint64_t kLargestThread = 16 << 10;
  vm.threads.for_each([&](Address thread) {
    if (vm.threads.kernel_id(thread) == static_cast<uint32_t>(own_thread_id())) env_offset_ = Address::of(env) - thread;
  });
  if (env_offset_ == 0 || env_offset_ > kLargestThread) throw Error("this JVM keeps its JNIEnv apart from its thread");
}

// A collection that JVMTI does not announce can run beside a probe, and even give the memory back. So the heap is read
// with a guard, and nothing that was read counts if the VM's count of collections has changed by the end.
inline const ClassCatalog::Entry& StoreLogger::class_of(Address object) {
  return classes_.entry_of(model_.klass_from(LiveMemory::word_at(object + model_.klass_word_offset())));
}

[[gnu::noinline]] void StoreLogger::note_actor(Lane& lane) const {
  std::array<char, 256> name;
  add_note(lane, format::TraceThread{position_in_chunk(lane), objects_.thread_name(Address(lane.actor), name)});
}

// A virtual thread may have been mounted, or the thread renamed.
inline void StoreLogger::check_actor(JNIEnv* env, Lane& lane) const {
  const auto word_in_vm = [](uint64_t address) {
    return *static_cast<const volatile uint64_t*>(memory::as_pointer(Address(address)));
  };
  uint64_t actor = word_in_vm(Address::of(env).value - env_offset_ + actor_offset_);
  if (thread_is_in_handle_ && actor != 0) actor = word_in_vm(actor);
  const uint64_t name = actor == 0 ? 0 : LiveMemory::word_at(Address(actor + name_offset_)) & name_mask_;
  if (actor == lane.actor && name == lane.actor_name) [[likely]]
    return;
  lane.actor = actor;
  lane.actor_name = name;
  note_actor(lane);
}

void StoreLogger::note_referent(Lane& lane, Address object, const ClassCatalog::Entry& type) const {
  Address& noted = lane.noted_referents[object.value * 0x9e3779b97f4a7c15 >> 58];
  if (std::exchange(noted, object) == object) return;
  ClassCatalog::TextBuffer text;
  add_note(lane, classes_.content_of(object, type, text));
}

[[gnu::noinline]] void StoreLogger::note_stack(Lane& lane) const {
  if (const uint64_t key = stacks_.take(); key != 0) add_note(lane, format::TraceCaller{position_in_chunk(lane), key});
}

[[gnu::noinline]] const Condition* StoreLogger::condition_made_true(const TraceEntry& entry,
                                                                    const SiteTable::Hot& site) {
  std::array<ClassCatalog::TextBuffer, 2> texts;
  const format::WatchedValue before = classes_.describe(hotspot::Value::narrowed(site.type, entry.old), texts[0]);
  const format::WatchedValue after = classes_.describe(hotspot::Value::narrowed(site.type, entry.value), texts[1]);
  // A condition that names an inherited field through a subclass is about that subclass alone.
  const auto is_about_owner = [&](const Condition& condition) {
    if (site.mirror != nullptr) return true;
    const protocol::Path& path = condition.parsed.comparison.path;
    const std::string named = modified_utf8_from_utf8(path.before(path.steps.size() - 1));
    const ClassCatalog::Entry& type = class_of(Address(entry.owner));
    const std::string lineage = dotted(type.name + '\0' + type.ancestors);
    for (size_t start = 0; start < lineage.size(); start = lineage.find('\0', start) + 1) {
      if (protocol::names_class(named, &lineage[start])) return true;
    }
    return false;
  };
  for (const Condition* condition : *site.conditions) {
    if (condition->is_made_true(&before, after) && is_about_owner(*condition)) return condition;
  }
  return nullptr;
}

template <class Operand>
[[gnu::always_inline]] inline StoreLogger::Outcome StoreLogger::try_log(JNIEnv* env, Lane& lane, jobject owner,
                                                                        Operand old, Operand value, jlong place) {
  const Inside inside(lanes_, lane);
  if (inside.turn != lane.turn || lane.next == lane.end) [[unlikely]]
    return Outcome::kNeedsChunk;
  TraceEntry& entry = *lane.next;
  // The fence with which a native method returns would wait for the line, which the packer's core has.
  asm("prefetchw 768(%0)" : : "r"(&entry));
  entry.time = clock_.stamp(lane.stamps);
  entry.site = static_cast<uint32_t>(place);
  entry.index = static_cast<uint64_t>(place) >> 32;
  const SiteTable::Hot& site = sites_.hot(entry.site);
  const Address object = address_in(owner != nullptr ? owner : site.mirror);
  entry.owner = object.value;
  entry.old = bits_of(old);
  entry.value = bits_of(value);
  entry.owner_class = class_of(object).record.id;
  entry.value_class = 0;
  named_.add(object);
  if (const Address referent(entry.value); std::is_pointer_v<Operand> && referent) {
    const ClassCatalog::Entry& type = class_of(referent);
    entry.value_class = type.record.id;
    named_.add(referent);
    if (type.has_content) note_referent(lane, referent, type);
  }
  check_actor(env, lane);
  const Condition* const met = site.conditions == nullptr ? nullptr : condition_made_true(entry, site);
  if (vm_collections() != lane.vm_collections) [[unlikely]]
    return Outcome::kNeedsChunk;

  const bool makes_mark = met != nullptr && conditions_.admit(*met);
  if (makes_mark || stacks_.wants(entry.site, entry.time, lane.stack_counts)) [[unlikely]]
    note_stack(lane);
  ++lane.next;
  return makes_mark ? Outcome::kMakesMark : Outcome::kLogged;
}

void StoreLogger::begin_chunk(JNIEnv* env, Lane& lane, uint32_t collections) {
  // A watch's stores must stay in order with these.
  const bool is_in_burst = !has_watches_ && lane.chunk && position_in_chunk(lane) == format::kMaxChunkEntries &&
                           clock_.tick() - lane.chunk->entries[0].time < clock_.ticks_in(TraceClock::kLongestSoloNs);
  lanes_.seal(lane);
  if (is_in_burst) {
    packer_.begin_solo(lane.stamps);
  } else {
    clock_.end_solo();
  }
  lane.chunk = packer_.fresh_chunk(lane.capacity);
  lane.chunk->header = {.thread_id = vm_.threads.kernel_id(Address::of(env) - env_offset_), .collections = collections};
  lane.next = lane.chunk->entries.get();
  lane.end = lane.next + lane.capacity;
  lane.actor = lane.actor_name = UINT64_MAX;
  lane.noted_referents = {};
}

// False if nothing is being recorded.
[[gnu::noinline]] bool StoreLogger::prepare_lane(JNIEnv* env) {
  while (state_.is_recording()) {
    Lane& lane = Lanes::own() != nullptr ? *Lanes::own() : lanes_.make_own();
    const uint32_t settled = vm_collections();
    outwait_safepoint(env);
    if (const Inside inside(lanes_, lane); inside.turn % 2 == 0 && state_.is_recording()) {
      const uint32_t collections = state_.collections().counted() + state_.collections().unannounced();
      if (vm_collections() != settled) continue;
      if (classes_trusted_at_ != settled) {
        classes_.doubt_all();
        classes_trusted_at_ = settled;
      }
      begin_chunk(env, lane, collections);
      lane.turn = inside.turn;
      lane.vm_collections = settled;
      return true;
    }
    sched_yield();
  }
  if (state_.has_ended()) sites_.set_switch(false);
  return false;
}

void StoreLogger::give_up(const char* why) noexcept {
  const Gate::Closed closed(state_.gate());
  state_.end(closed, why);
}

template <class Operand>
inline bool StoreLogger::log_until_done(JNIEnv* env, jobject owner, Operand old, Operand value, jlong place) noexcept {
  if (sites_.is_retired(static_cast<uint32_t>(place))) [[unlikely]]
    return false;
  try {
    do {
      Lane* const lane = Lanes::own();
      const Outcome outcome = lane == nullptr ? Outcome::kNeedsChunk : try_log(env, *lane, owner, old, value, place);
      if (outcome != Outcome::kNeedsChunk) [[likely]]
        return outcome == Outcome::kMakesMark;
    } while (prepare_lane(env));
  } catch (const std::exception&) {
    give_up("no memory is left for traced stores");
  }
  return false;
}

bool StoreLogger::log(JNIEnv* env, jobject owner, jlong old, jlong value, jlong place) noexcept {
  return log_until_done(env, owner, old, value, place);
}

bool StoreLogger::log(JNIEnv* env, jobject owner, jobject old, jobject value, jlong place) noexcept {
  return log_until_done(env, owner, old, value, place);
}

}  // namespace heapreel::preload
