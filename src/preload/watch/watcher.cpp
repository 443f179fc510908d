#include "preload/watch/watcher.h"

#include <sys/mman.h>

#include "base/clock.h"
#include "preload/pages/complain.h"
#include "preload/x86/store_replay.h"
#include "protocol/recorder_options.h"

namespace heapreel::preload {
namespace {

using format::Arming;
using format::ChangeKind;
using hotspot::Value;

constexpr std::string_view kLogIsFull = "the epoch's log was full; a shorter --interval helps";

using ClassName = std::array<char, 512>;

std::string_view with_dots(std::string_view vm_name, ClassName& buffer) {
  const std::string_view kept = vm_name.substr(0, buffer.size());
  return {buffer.data(), std::ranges::replace_copy(kept, buffer.data(), '/', '.').out};
}

constexpr auto kEveryWatch = [](const Watch& /*watch*/) { return true; };

}  // namespace

Watcher::Watcher(const hotspot::Vm& vm, const hotspot::LiveObjects& objects, MarkConditions& conditions,
                 PageProtection& protection, DirtyPages& dirty, PrivatePages& private_pages, RecordLog& log,
                 uint64_t start_ns)
    : vm_(vm),
      conditions_(conditions),
      start_ns_(start_ns),
      fields_(vm, objects),
      logger_(vm, objects, fields_, log),
      pages_(protection, dirty, private_pages) {
  if (mprotect(code_.as<char>().data(), kPageSize, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) {
    throw Error(std::string("cannot watch, as executable memory is refused: ") + std::strerror(errno));
  }
  watches_.reserve(protocol::kMaxWatches);
}

void Watcher::add(const std::string& path) {
  watches_.push_back(
      {static_cast<uint32_t>(watches_.size()), paths_.emplace_back(path), {fields_, protocol::WatchPath::parse(path)}});
  ++added_;
}

uint64_t Watcher::time_ns() const {
  return now_ns() - start_ns_;
}

bool Watcher::may_start_at(std::string_view signature) const {
  if (signature.size() < 2) return false;
  ClassName buffer;
  const std::string_view name = with_dots(signature.substr(1, signature.size() - 2), buffer);
  return std::ranges::any_of(watches(), [&](const Watch& watch) { return watch.path.may_start_at(name); });
}

void Watcher::note_class_prepared(const Gate::Closed& closed) {
  classes_changed_ = true;
  rearm(closed);
}

// A watch stays with its class for as long as that is among the best matches.
void Watcher::choose_classes() {
  std::array<Address, protocol::kMaxWatches> earlier;
  for (Watch& watch : watches()) {
    earlier[watch.number] = std::exchange(watch.klass, Address());
    watch.is_ambiguous = false;
  }
  vm_.classes.for_each([&](Address klass) {
    ClassName buffer;
    hotspot::NameBuffer names(buffer);
    const std::string_view name = with_dots(vm_.metadata.symbol(vm_.metadata.class_name(klass), names), buffer);
    for (Watch& watch : watches()) {
      const auto start = watch.path.start_at(klass, name);
      if (!start || (watch.klass && *start > watch.start)) continue;
      const bool is_tie = watch.klass && *start == watch.start;
      if (is_tie && watch.klass == earlier[watch.number]) continue;
      watch.is_ambiguous = is_tie && klass != earlier[watch.number];
      watch.klass = klass;
      watch.start = *start;
    }
  });
  for (Watch& watch : watches()) {
    if (watch.is_ambiguous) watch.klass = {};
    if (watch.klass == earlier[watch.number]) continue;
    // What follows is another variable, whose first value is no store.
    watch.is_stated = false;
    watch.arming = Arming::kGap;
  }
}

void Watcher::set_status(Watch& watch, Arming arming, DeadEnd reason, uint64_t time) {
  watch.was_ever_armed |= arming == Arming::kArmed;
  if (arming == Arming::kGap) watch.route = {};
  if (watch.is_stated && watch.arming == arming && watch.reason == reason) return;
  watch.is_stated = true;
  watch.arming = arming;
  watch.reason = reason;
  logger_.log_status({.watch = watch.number,
                      .time_ns = time,
                      .arming = arming,
                      .klass = watch.klass,
                      .class_steps = watch.klass ? watch.start.steps : 0},
                     reason);
}

// Each link is trapped before it is read, so no other thread can change it unseen.
void Watcher::bind(const Gate::Closed& closed, Watch& watch, const PendingStore* store) {
  const std::optional<Slots> old_target = std::exchange(watch.route, {}).target;
  if (watch.is_ambiguous) {
    return set_status(watch, Arming::kGap, {{}, "several loaded classes match; give the package"}, time_ns());
  }
  if (!watch.klass) {
    return set_status(watch, Arming::kWaiting, {{}, "no loaded class has that name and static field"}, time_ns());
  }
  std::string_view trouble;
  const auto trap = [&](AddressRange slots) {
    for (Address page = slots.begin.page_floor(); page < slots.end && trouble.empty(); page += kPageSize) {
      if (!vm_.heap.reserved().contains(page)) {
        trouble = "a reference on the way points outside the heap";
      } else if (!pages_.trap(closed, page)) {
        trouble = "its pages could not be trapped; all watches together may have 1,024";
      }
    }
    return trouble.empty();
  };
  const auto end = watch.path.follow(watch.klass, watch.start, [&](const Slots& link) {
    if (!watch.route.add_link(link.range())) trouble = "it goes through more than 64 links";
    return trap(link.range()) ? value_at(link, 0, store) : std::nullopt;
  });
  if (end.slots) trap(end.slots->range());
  watch.route.target = end.slots;
  if (old_target && end.slots && old_target->owner != end.slots->owner) watch.is_stated = false;
  if (!trouble.empty()) return set_status(watch, Arming::kGap, {{}, trouble}, time_ns());
  set_status(watch, end.slots ? Arming::kArmed : Arming::kWaiting, end.dead_end, time_ns());
}

void Watcher::arm_all(const Gate::Closed& closed) {
  need_ = Need::kNothing;
  if (logger_.is_full()) return suspend(closed, kEveryWatch, kLogIsFull, time_ns());
  if (std::exchange(classes_changed_, false)) choose_classes();
  for (Watch& watch : watches()) {
    const bool was_armed = watch.arming == Arming::kArmed;
    bind(closed, watch, nullptr);
    const std::optional<Slots>& target = watch.route.target;
    for (uint32_t element = 0; !was_armed && target && element < target->count; ++element) {
      log_change(watch, ChangeKind::kArming, element, 0, std::nullopt, value_at(target, element, nullptr));
    }
  }
  release_unneeded_pages(closed);
}

void Watcher::release_unneeded_pages(const Gate::Closed& closed) {
  pages_.release_unless(closed, [&](Address page) {
    return std::ranges::any_of(watches(), [&](const Watch& watch) { return watch.route.touches(page); });
  });
}

void Watcher::suspend(const Gate::Closed& closed, FunctionRef<bool(const Watch&)> affected, std::string_view why,
                      uint64_t time) {
  for (Watch& watch : watches()) {
    if (affected(watch)) set_status(watch, Arming::kGap, {{}, why}, time);
  }
  release_unneeded_pages(closed);
}

bool Watcher::objects_are_in_place(const Gate::Closed& closed) {
  if (vm_.heap.moving_collections() == bound_after_) {
    in_place_at_ = time_ns();
    return true;
  }
  suspend(closed, kEveryWatch, "the VM collected without announcing it", in_place_at_);
  classes_changed_ = true;
  need_ = Need::kCatchingUp;
  return false;
}

void Watcher::catch_up(const Gate::Closed& closed) {
  if (!active_) return;
  objects_are_in_place(closed);
  bound_after_ = vm_.heap.moving_collections();
  rearm(closed);
}

void Watcher::rearm(const Gate::Closed& closed) {
  if (active_ && objects_are_in_place(closed)) arm_all(closed);
}

void Watcher::begin_epoch(const Gate::Closed& closed, bool is_recording, uint64_t time) {
  logger_.sites().begin_epoch();
  if (const size_t added = added_; begun_.exchange(added) != added) classes_changed_ = true;
  for (Watch& watch : watches()) watch.is_stated = false;
  in_place_at_ = time;
  if (is_recording && !active_) {
    classes_changed_ = true;
    bound_after_ = vm_.heap.moving_collections();
  }
  active_ = is_recording;
  if (is_recording) {
    catch_up(closed);
  } else {
    suspend(closed, kEveryWatch, "the recorder was stopped", time);
  }
}

void Watcher::end_epoch(const Gate::Closed& closed) {
  if (active_) objects_are_in_place(closed);
}

void Watcher::begin_pause(const Gate::Closed& closed) {
  if (active_) objects_are_in_place(closed);
  release_all(closed);
}

void Watcher::end_pause(const Gate::Closed& closed, bool may_have_unloaded_classes) {
  logger_.sites().forget_frames();
  classes_changed_ |= may_have_unloaded_classes;
  bound_after_ = vm_.heap.moving_collections();
  active_ = true;
  rearm(closed);
}

void Watcher::note_remapping(const Gate::Closed& closed, AddressRange range) {
  const auto is_inside = [&](const Watch& watch) {
    return watch.route.any_slots([&](AddressRange slots) { return slots.overlaps(range); });
  };
  if (active_ && objects_are_in_place(closed)) suspend(closed, is_inside, "the VM mapped over its page", time_ns());
}

void Watcher::release_all(const Gate::Closed& closed) {
  active_ = false;
  need_ = Need::kNothing;
  for (Watch& watch : watches()) watch.route = {};
  release_unneeded_pages(closed);
}

void Watcher::complain_of_unresolved(const Gate::Closed& /*closed*/) const {
  const auto watch = std::ranges::find(watches(), false, &Watch::was_ever_armed);
  if (watch == watches().end() || !watch->is_stated) return;
  const bool is_alone = std::ranges::count(watches(), false, &Watch::was_ever_armed) == 1;
  complain({"--watch ", watch->text, " never resolved: ", watch->reason.so_far, watch->reason.why,
            is_alone ? "" : "; 'heapreel info' lists more such paths"});
}

std::optional<Value> Watcher::value_at(const std::optional<Slots>& slots, uint32_t element,
                                       const PendingStore* store) const {
  if (!slots || element >= slots->count) return std::nullopt;
  if (store != nullptr) return fields_.decode(slots->type, store->read(slots->at(element)).value_or(0));
  Slots one = *slots;
  one.first = slots->at(element).begin;
  return fields_.read(one);
}

void Watcher::log_change(const Watch& watch, ChangeKind kind, uint32_t element, uint64_t site,
                         std::optional<Value> before, std::optional<Value> after) {
  format::WatchedChange change{watch.number, element, kind, time_ns(), collections_, site};
  if (after && watch.route.target) {
    change.owner = watch.route.target->owner;
    change.slot = watch.route.target->at(element).begin;
  }
  logger_.log_change(change, before, after);
  if (after && kind != ChangeKind::kArming) check_conditions(watch, before, *after);
}

void Watcher::check_conditions(const Watch& watch, std::optional<Value> before, Value after) {
  for (const auto& condition : conditions_.all()) {
    if (condition->parsed.comparison.path.text != watch.text) continue;
    std::array<hotspot::LiveFields::Scratch, 2> scratch;
    const format::WatchedValue earlier = fields_.describe(before.value_or(Value{}), scratch[0]);
    if (condition->is_made_true(before ? &earlier : nullptr, fields_.describe(after, scratch[1])) &&
        conditions_.admit(*condition))
      conditions_.request_mark();
  }
}

void Watcher::log_stores(const Watch& watch, const PendingStore& store, Site site) {
  const std::optional<Slots>& target = watch.route.target;
  if (!target || !store.writes(target->range())) return;
  const uint32_t first = (std::max(store.begin, target->first) - target->first) / target->size;
  for (uint32_t element = first; element < target->count && target->at(element).begin < store.range().end; ++element) {
    const AddressRange slot = target->at(element);
    // The JDK updates a byte or a short atomically by swapping the whole word around it.
    const bool is_bystander = store.is_atomic && store.written.count() > slot.size() && !store.changes(slot);
    if (!store.writes(slot) || is_bystander) continue;
    log_change(watch, ChangeKind::kStore, element, site(), value_at(target, element, nullptr),
               value_at(target, element, &store));
  }
}

void Watcher::log_redirect(const Watch& watch, const std::optional<Slots>& old_target, const PendingStore& store,
                           Site site) {
  for (uint32_t element = 0;; ++element) {
    const std::optional<Value> before = value_at(old_target, element, nullptr);
    const std::optional<Value> after = value_at(watch.route.target, element, &store);
    if (!before && !after) return;
    if (before != after) log_change(watch, ChangeKind::kRedirect, element, site(), before, after);
  }
}

// A watch moves before the store that moves it is visible, so nothing can be written to the new place unseen.
void Watcher::apply(const Gate::Closed& closed, const PendingStore& store, Site site) {
  bool rebound = false;
  for (Watch& watch : watches()) {
    const std::optional<Slots> old_target = watch.route.target;
    if (watch.route.is_redirected_by(store)) {
      bind(closed, watch, &store);
      rebound = true;
    }
    if (watch.arming == Arming::kGap) continue;
    if (watch.route.target == old_target) {
      log_stores(watch, store, site);
    } else {
      log_redirect(watch, old_target, store, site);
    }
  }
  // Binding may have protected a page that the store reaches into, and then failed to trap it.
  if (rebound) pages_.prepare(closed, store);
  pages_.commit(closed, store);
  if (rebound) release_unneeded_pages(closed);
}

void Watcher::complain_of_heat(Address page) const {
  const auto watch = std::ranges::find_if(watches(), [&](const Watch& each) { return each.route.touches(page); });
  if (watch == watches().end()) return;
  const std::string_view field = watch->path.last_field();
  const bool is_field = watch->route.target && !field.empty();
  ClassName raw;
  ClassName dotted;
  hotspot::NameBuffer names(raw);
  const std::string_view declarer =
      is_field ? with_dots(vm_.metadata.symbol(vm_.metadata.class_name(watch->route.target->declarer), names), dotted)
               : "";
  // The line is for pasting into a shell.
  const std::string_view quote = declarer.find('$') != std::string_view::npos ? "'" : "";
  complain({"--watch ", watch->text, " slows the program, as it must trap every store to a busy page; --trace ", quote,
            is_field ? declarer : "with the class whose code writes it", is_field ? "." : "", is_field ? field : "",
            quote, " is cheap, but does not see Unsafe or JNI"});
}

format::CompareAndSet Watcher::run_store(const Gate::Closed& closed, Address fault, ucontext_t& context) {
  if (!objects_are_in_place(closed)) return {};
  if (heat_.note_store(in_place_at_)) complain_of_heat(fault.page_floor());
  StoreReplay replay(context, fault, code_.as<uint8_t>().first<StoreReplay::kCodeSize>());
  uint64_t site = 0;
  do {
    const std::optional<PendingStore> store = replay.next();
    if (!store || !pages_.prepare(closed, *store)) {
      suspend(
          closed, [&](const Watch& watch) { return watch.route.touches(fault.page_floor()); },
          "an instruction that a watch cannot handle wrote to its page", time_ns());
      need_ = Need::kRearming;
      return {};
    }
    apply(closed, *store, [&] {
      const format::Write write{.time_ns = in_place_at_, .address = fault, .collections = collections_};
      return site != 0 ? site : site = logger_.sites().log_site(write, context);
    });
  } while (replay.advance());
  if (logger_.is_full()) suspend(closed, kEveryWatch, kLogIsFull, in_place_at_);
  return replay.compare_and_set();
}

}  // namespace heapreel::preload
