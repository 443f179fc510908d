#pragma once

#include <deque>

#include "preload/marks/mark_conditions.h"
#include "preload/watch/page_heat.h"
#include "preload/watch/trapped_pages.h"
#include "preload/watch/watch.h"
#include "preload/watch/watch_logger.h"

namespace heapreel::preload {

// Logs every store to the watched paths, and to the links on the way to them. After construction it is safe in the
// handler. The closed gate is also what puts the stores of all threads in one order.
class Watcher {
 public:
  // Must be constructed on a Java thread. Throws Error.
  Watcher(const hotspot::Vm& vm, const hotspot::LiveObjects& objects, MarkConditions& conditions,
          PageProtection& protection, DirtyPages& dirty, PrivatePages& private_pages, RecordLog& log,
          uint64_t start_ns);

  // On the recorder's thread. The watch begins with the next epoch. There is room for kMaxWatches. Throws Error.
  void add(const std::string& path);

  // `signature` is as in "Lcom/acme/Config;".
  bool may_start_at(std::string_view signature) const;
  void note_class_prepared(const Gate::Closed& closed);

  // ---- Inside a safepoint

  void end_epoch(const Gate::Closed& closed);
  // Arms every watch, or states that recording has stopped.
  void begin_epoch(const Gate::Closed& closed, bool is_recording, uint64_t time);
  // The collector is left alone: no page is trapped between these two.
  void begin_pause(const Gate::Closed& closed);
  void end_pause(const Gate::Closed& closed, bool may_have_unloaded_classes);
  // As the recording counts them.
  void set_collections(const Gate::Closed& /*closed*/, uint32_t collections) { collections_ = collections; }
  // Ends the gap that an unannounced collection began.
  void catch_up(const Gate::Closed& closed);

  // ---- At any time

  // Does the store that faulted on a trapped page and steps over it, or else releases the page and begins a gap.
  format::CompareAndSet run_store(const Gate::Closed& closed, Address fault, ucontext_t& context);

  enum class Need { kNothing, kRearming, kCatchingUp };
  Need need() const { return need_; }
  void rearm(const Gate::Closed& closed);

  // The VM is about to map over the range.
  void note_remapping(const Gate::Closed& closed, AddressRange range);
  // For good, and with no record. Also for the child of the program's own fork(), which would share the pages.
  void release_all(const Gate::Closed& closed);
  bool is_broken() const { return pages_.is_broken(); }

  // Says on stderr if a path never led anywhere.
  void complain_of_unresolved(const Gate::Closed& closed) const;

 private:
  using Slots = hotspot::LivePath::Slots;
  using DeadEnd = hotspot::LivePath::DeadEnd;
  // Logs the site of the store on first use, and gives its key.
  using Site = FunctionRef<uint64_t()>;

  uint64_t time_ns() const;
  // Those that have begun.
  std::span<Watch> watches() { return {watches_.data(), begun_}; }
  std::span<const Watch> watches() const { return {watches_.data(), begun_}; }

  bool objects_are_in_place(const Gate::Closed& closed);
  void complain_of_heat(Address page) const;
  void choose_classes();
  void arm_all(const Gate::Closed& closed);
  void bind(const Gate::Closed& closed, Watch& watch, const PendingStore* store);
  void set_status(Watch& watch, format::Arming arming, DeadEnd reason, uint64_t time);
  void suspend(const Gate::Closed& closed, FunctionRef<bool(const Watch&)> affected, std::string_view why,
               uint64_t time);
  void release_unneeded_pages(const Gate::Closed& closed);
  void apply(const Gate::Closed& closed, const PendingStore& store, Site site);
  void log_stores(const Watch& watch, const PendingStore& store, Site site);
  void log_redirect(const Watch& watch, const std::optional<Slots>& old_target, const PendingStore& store, Site site);
  void log_change(const Watch& watch, format::ChangeKind kind, uint32_t element, uint64_t site,
                  std::optional<hotspot::Value> before, std::optional<hotspot::Value> after);
  void check_conditions(const Watch& watch, std::optional<hotspot::Value> before, hotspot::Value after);
  std::optional<hotspot::Value> value_at(const std::optional<Slots>& slots, uint32_t element,
                                         const PendingStore* store) const;

  const hotspot::Vm& vm_;
  MarkConditions& conditions_;
  const uint64_t start_ns_;
  const hotspot::LiveFields fields_;
  WatchLogger logger_;
  TrappedPages pages_;
  PageHeat heat_;
  Mapping code_{kPageSize};
  std::deque<std::string> paths_;
  std::vector<Watch> watches_;  // It never moves.
  std::atomic<size_t> added_ = 0;
  std::atomic<size_t> begun_ = 0;

  bool active_ = false;  // Recording, and outside a pause.
  bool classes_changed_ = true;
  std::atomic<Need> need_ = Need::kNothing;
  uint32_t collections_ = 0;
  uint32_t bound_after_ = 0;  // The VM's own count when the watches were bound.
  uint64_t in_place_at_ = 0;  // When that count was last seen to hold.
};

}  // namespace heapreel::preload
