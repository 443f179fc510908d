#include "analysis/traces/epoch_trace.h"

#include <algorithm>

namespace heapreel::analysis {
namespace {

using format::TraceChunk;
using format::TraceEntry;

// What a chunk's notes say of its entries, which must be asked for in order.
class ChunkNotes {
 public:
  explicit ChunkNotes(format::Bytes records) {
    format::for_each_record(records, [&](const format::AnyRecord& record) {
      if (record.is<format::TraceThread>()) threads_.push_back(record.as<format::TraceThread>());
      if (record.is<format::TraceCaller>()) callers_.push_back(record.as<format::TraceCaller>());
      if (record.is<format::TraceReferent>()) referents_.push_back(record.as<format::TraceReferent>());
    });
    std::ranges::stable_sort(referents_, {}, &format::TraceReferent::object);
  }

  void complete(TracedStore& store, uint32_t entry) {
    while (next_thread_ < threads_.size() && threads_[next_thread_].entry <= entry) ++next_thread_;
    while (next_caller_ < callers_.size() && callers_[next_caller_].entry < entry) ++next_caller_;
    if (next_thread_ > 0) store.thread = threads_[next_thread_ - 1].name;
    if (next_caller_ < callers_.size() && callers_[next_caller_].entry == entry)
      store.stack = callers_[next_caller_].stack;
    if (store.value_class == nullptr) return;
    const auto referent =
        std::ranges::lower_bound(referents_, store.value.address(), {}, &format::TraceReferent::object);
    if (referent != referents_.end() && referent->object == store.value.address()) store.content = *referent;
  }

 private:
  std::vector<format::TraceThread> threads_;
  std::vector<format::TraceCaller> callers_;
  std::vector<format::TraceReferent> referents_;
  size_t next_thread_ = 0;
  size_t next_caller_ = 0;
};

// The positions of the entries with one of these owners.
std::vector<uint32_t> positions_of(std::span<const Address> wanted, std::span<const uint64_t> owners) {
  std::vector<uint32_t> positions;
  const uint64_t lowest = wanted.front().value;
  const uint64_t spread = wanted.back() - wanted.front();
  for (uint32_t at = 0; at < owners.size(); ++at) {
    if (owners[at] - lowest <= spread && std::ranges::binary_search(wanted, Address(owners[at])))
      positions.push_back(at);
  }
  return positions;
}

}  // namespace

format::WatchedValue TracedStore::noted_value() const {
  if (value_class != nullptr) return format::describe_referent(value.address(), value_class->record, content);
  return {.type = static_cast<uint8_t>(value.type), .bits = value.bits};
}

EpochTrace::EpochTrace(const format::Recording& recording, uint64_t epoch)
    : epoch_(epoch),
      end_ns_(recording.entry(epoch).time_ns),
      compressed_oops_(recording.object_layout().compressed_oops),
      names_(std::make_shared<TraceNames>(recording, epoch)) {
  if (epoch > recording.epochs().front().epoch) begin_ns_ = std::min(recording.entry(epoch - 1).time_ns, end_ns_);
  recording.for_each_block(epoch, format::Stream::kTraceStores, [&](std::string& block) {
    format::for_each<TraceChunk>(blocks_.emplace_back(std::move(block)), [&](const TraceChunk& chunk) {
      if (chunk.collections > recording.entry(epoch).collections)
        throw DamageError("a traced store lies beyond its epoch");
      chunks_[chunk.lane].push_back({chunk});
    });
  });
  for (auto& [lane, chunks] : chunks_) put_in_order(chunks);
}

void EpochTrace::put_in_order(std::vector<Chunk>& lane) const {
  std::ranges::stable_sort(lane, {}, &TraceChunk::sequence);
  Chunk* previous = nullptr;
  for (Chunk& chunk : lane) {
    chunk.floor_ns = std::clamp(chunk.earlier_ns, previous != nullptr ? previous->floor_ns : begin_ns_, end_ns_);
    chunk.ceiling_ns = end_ns_;
    if (previous != nullptr) {
      chunk.first_ordinal = previous->first_ordinal + previous->count;
      previous->ceiling_ns = chunk.floor_ns;
    }
    previous = &chunk;
  }
}

void EpochTrace::Lane::unpack(const Chunk& chunk) {
  std::span<const Address> owners;
  if (filter_->owners) {
    const std::span<const Address> all = filter_->owners(chunk.collections);
    owners = {std::ranges::lower_bound(all, chunk.owners.begin), std::ranges::lower_bound(all, chunk.owners.end)};
    if (owners.empty()) return;
  }
  const TraceNames& names = *trace_->names_;
  const std::vector<format::EntryKind> kinds = format::ChunkDecoder::kinds_of(chunk);
  struct Meaning {
    TracedStore start;
    bool is_wanted = false;
  };
  std::vector<Meaning> meanings;
  for (const format::EntryKind& kind : kinds) {
    const TracedStore start{.site = &names.site(kind.site),
                            .owner_class = &names.type(kind.owner_class),
                            .value_class = kind.value_class == 0 ? nullptr : &names.type(kind.value_class),
                            .collections = chunk.collections,
                            .lane = chunk.lane,
                            .thread_id = chunk.thread_id};
    if (start.site->kind == format::StoreKind::kElement && start.owner_class->record.element_type == 0)
      throw DamageError("a traced store of an element names no array");
    meanings.push_back({start, !filter_->kind || filter_->kind(*start.site, *start.owner_class)});
  }
  if (std::ranges::none_of(meanings, &Meaning::is_wanted)) return;

  format::ChunkDecoder& decoder = trace_->decoder_;
  const std::span<const uint64_t> logged_owners = decoder.decode_owners(chunk);
  const std::vector<uint32_t> positions =
      owners.empty() ? std::vector<uint32_t>() : positions_of(owners, logged_owners);
  if (!owners.empty() && positions.empty()) return;
  const std::span<const TraceEntry> entries = decoder.decode_entries(chunk, kinds);
  notes_.assign(decoder.notes().begin(), decoder.notes().end());
  ChunkNotes notes({notes_.data(), notes_.size()});

  const auto in_epoch = [&](uint64_t time) { return std::clamp(time, trace_->begin_ns_, trace_->end_ns_); };
  for (size_t step = 0; step < (owners.empty() ? entries.size() : positions.size()); ++step) {
    const uint32_t at = owners.empty() ? step : positions[step];
    const Meaning& meaning = meanings[decoder.kind_at(at)];
    if (!meaning.is_wanted) continue;
    const TraceEntry& entry = entries[at];
    TracedStore& store = stores_.emplace_back(meaning.start);
    const format::TraceClass& owner_class = store.owner_class->record;
    const bool is_element = store.site->kind == format::StoreKind::kElement;
    const auto type = is_element ? static_cast<hotspot::Type>(owner_class.element_type) : store.site->type;
    store.owner = Address(entry.owner);
    store.index = entry.index;
    store.offset = is_element ? owner_class.base_size + uint64_t{entry.index} * size_of(type, trace_->compressed_oops_)
                              : store.site->offset;
    store.value = hotspot::Value::narrowed(type, entry.value);
    store.old = hotspot::Value::narrowed(type, entry.old);
    store.time_ns = in_epoch(entry.time);
    store.earlier_ns = at == 0 ? chunk.earlier_ns : entries[at - 1].time;
    store.ordinal = chunk.first_ordinal + at;
    store.order_ns = std::clamp(entry.time, chunk.floor_ns, chunk.ceiling_ns);
    notes.complete(store, at);
    if (filter_->store && !filter_->store(store)) stores_.pop_back();
  }
}

void EpochTrace::Lane::advance() {
  if (++next_ < stores_.size()) return;
  stores_.clear();
  next_ = 0;
  std::swap(notes_, earlier_notes_);
  while (stores_.empty() && next_chunk_ < chunks_.size()) unpack(chunks_[next_chunk_++]);
  if (stores_.empty()) stores_.shrink_to_fit();
}

std::vector<EpochTrace::Lane> EpochTrace::open_lanes(const StoreFilter& filter, size_t most_chunks) const {
  std::vector<Lane> lanes;
  for (const auto& [number, chunks] : chunks_) {
    lanes.emplace_back(*this, std::span(chunks).first(std::min(chunks.size(), most_chunks)), filter).advance();
    if (lanes.back().head() == nullptr) lanes.pop_back();
  }
  return lanes;
}

void EpochTrace::for_each(const StoreFilter& filter, FunctionRef<void(const TracedStore&)> visit) const {
  for (const auto& [number, chunks] : chunks_) {
    Lane lane(*this, chunks, filter);
    for (lane.advance(); lane.head() != nullptr; lane.advance()) visit(*lane.head());
  }
}

StoreMerge::StoreMerge(const EpochTrace& trace, const StoreFilter& filter) : lanes_(trace.lanes(filter)) {
  for (size_t lane = 0; lane < lanes_.size(); ++lane) waiting_.push_back(lane);
  std::ranges::make_heap(waiting_, std::bind_front(&StoreMerge::is_later, this));
}

bool StoreMerge::is_later(size_t one, size_t other) const {
  const TracedStore& first = *lanes_[one].head();
  const TracedStore& second = *lanes_[other].head();
  return std::tie(first.collections, first.order_ns, one) > std::tie(second.collections, second.order_ns, other);
}

const TracedStore* StoreMerge::next() {
  const auto order = std::bind_front(&StoreMerge::is_later, this);
  if (current_) {
    EpochTrace::Lane& lane = lanes_[*current_];
    lane.advance();
    if (lane.head() != nullptr) {
      if (waiting_.empty() || !is_later(*current_, waiting_.front())) return lane.head();
      waiting_.push_back(*current_);
      std::ranges::push_heap(waiting_, order);
    }
    current_.reset();
  }
  if (waiting_.empty()) return nullptr;
  std::ranges::pop_heap(waiting_, order);
  current_ = waiting_.back();
  waiting_.pop_back();
  return lanes_[*current_].head();
}

const TracedStore* StoreMerge::find_head(FunctionRef<bool(const TracedStore&)> wanted) const {
  for (const size_t lane : waiting_) {
    if (wanted(*lanes_[lane].head())) return lanes_[lane].head();
  }
  return nullptr;
}

bool StoreMerge::has_rival(uint64_t time_ns, FunctionRef<bool(const TracedStore&)> wanted) const {
  for (const size_t lane : waiting_) {
    for (size_t distance = 0;; ++distance) {
      const TracedStore* const store = lanes_[lane].ahead(distance);
      if (store == nullptr || store->earlier_ns > time_ns) break;
      if (wanted(*store)) return true;
    }
  }
  return false;
}

void StoreMerge::skip(const TracedStore& head) {
  const auto found = std::ranges::find_if(waiting_, [&](size_t lane) { return lanes_[lane].head() == &head; });
  lanes_[*found].advance();
  if (lanes_[*found].head() == nullptr) waiting_.erase(found);
  std::ranges::make_heap(waiting_, std::bind_front(&StoreMerge::is_later, this));
}

}  // namespace heapreel::analysis
