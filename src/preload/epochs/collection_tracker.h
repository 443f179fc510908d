#pragma once

#include <vector>

#include "format/moves.h"
#include "hotspot/live/live_objects.h"
#include "preload/stores/record_log.h"
#include "preload/trace/named_objects.h"
#include "snapshot/garbage/left_out.h"

namespace heapreel::preload {

// Records what each pause of the collector did: which ranges it emptied, and where their objects went. Runs on the VM
// thread, inside the pause, while the forwarding pointers are still there to read.
class CollectionTracker {
 public:
  using Spaces = std::span<const format::Space>;

  CollectionTracker(const hotspot::Vm& vm, const hotspot::LiveObjects& objects, const snapshot::LeftOut& left_out,
                    RecordLog& collections, RecordLog& moves)
      : vm_(vm), objects_(objects), left_out_(left_out), collections_(collections), moves_(moves) {}

  // Objects in these spaces are part of a state, so their moves matter from now on.
  void note_state(Spaces spaces);
  void begin_pause(Spaces before, uint64_t time_ns);
  // The next end_pause() counts how many of these young addresses were in objects that it saw move. They are in order.
  void follow_sample(std::vector<Address> addresses);
  size_t sampled_survivors() const { return sampled_survivors_; }
  // `writes` are those logged since the last pause or state. `named` is null if nothing is traced. Returns what kind of
  // pause it was.
  format::CollectionKind end_pause(Spaces before, Spaces after, format::Bytes writes, NamedObjects* named,
                                   uint64_t time_ns);

 private:
  void note_unannounced_frees(Spaces now);
  format::CollectionKind classify(Spaces before, Spaces after) const;
  bool survives_in_place(const format::Space& space, Spaces after) const;
  void track(const format::Space& space, Spaces after, format::CollectionKind kind);
  bool read_forwarding_pointers(AddressRange range);
  hotspot::Shape shape_of(Address klass);
  std::optional<format::Move> whereabouts(Address object);
  uint64_t plain_size(const char* object, bool forwarded);
  void follow_stored_newborns(format::Bytes writes, std::span<const Address> named, Spaces after);
  void follow_through_full_collection(const NamedObjects& named);
  bool add_move(format::Move move);
  bool flush_moves();
  void vacate(AddressRange range, format::Tracking tracking);

  const hotspot::Vm& vm_;
  const hotspot::ObjectModel model_ = vm_.model;
  const hotspot::LiveObjects& objects_;
  const snapshot::LeftOut& left_out_;
  RecordLog& collections_;
  RecordLog& moves_;
  std::vector<format::Space> known_;  // As of the last state or moving collection.
  std::vector<format::Space> last_seen_;
  std::vector<format::Space> newborn_;  // What this pause emptied without a walk.
  std::vector<format::Move> newborn_moves_;
  std::vector<Address> sample_;  // The highest first, less those that the walk has passed.
  size_t sampled_survivors_ = 0;
  format::Collection collection_;
  uint32_t collections_before_ = 0;
  uint32_t full_collections_before_ = 0;
  std::vector<char> move_buffer_ = std::vector<char>(64 << 10);
  format::MoveEncoder move_encoder_{move_buffer_};
  std::array<std::pair<Address, hotspot::Shape>, 1024> shapes_;  // A cache, good for one pause.
};

}  // namespace heapreel::preload
