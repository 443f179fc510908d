#include "analysis/traces/store_order.h"

namespace heapreel::analysis {

std::optional<Instant> StoreOrder::next_in(const Chunk& chunk, const Instant& from, Direction direction,
                                           const StoreFilter& filter) const {
  std::optional<Instant> nearest;
  EpochTrace::Lane stores(trace_, {&chunk, 1}, filter);
  for (stores.advance(); stores.head() != nullptr; stores.advance()) {
    const Instant instant = stores.head()->instant(trace_.epoch());
    if (!comes_first(direction, from, instant)) continue;
    nearest = instant;
    if (direction == Direction::kForwards) break;
  }
  return nearest;
}

const TracedStore* StoreOrder::next(const Instant& from, Direction direction, const StoreFilter& filter) {
  const bool forwards = direction == Direction::kForwards;
  std::optional<Instant> nearest;
  const Chunk* nearest_chunk = nullptr;
  for (const auto& [lane, chunks] : trace_.chunks()) {
    for (size_t step = 0; step < chunks.size(); ++step) {
      const Chunk& chunk = chunks[forwards ? step : chunks.size() - 1 - step];
      const Instant earliest{trace_.epoch(), chunk.collections, chunk.floor_ns, lane, chunk.first_ordinal};
      const Instant latest{trace_.epoch(), chunk.collections, chunk.ceiling_ns, lane,
                           chunk.first_ordinal + chunk.count - 1};
      if (!comes_first(direction, from, forwards ? latest : earliest)) continue;
      if (nearest && comes_first(direction, *nearest, forwards ? earliest : latest)) break;
      const std::optional<Instant> found = next_in(chunk, from, direction, filter);
      if (!found) continue;
      if (!nearest || comes_first(direction, *found, *nearest)) {
        nearest = found;
        nearest_chunk = &chunk;
      }
      break;
    }
  }
  if (!nearest) return nullptr;
  only_found_.store = [ordinal = nearest->ordinal](const TracedStore& store) { return store.ordinal == ordinal; };
  found_.emplace(trace_, std::span(nearest_chunk, 1), only_found_).advance();
  return found_->head();
}

}  // namespace heapreel::analysis
