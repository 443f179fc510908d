#include "analysis/traces/store_order.h"

#include <random>

#include "analysis/state/relocations.h"
#include "support/catch.h"
#include "support/jvm.h"

namespace heapreel::test {
namespace {

using analysis::Direction;
using analysis::Instant;

TEST_CASE("a step from any traced store of four threads leads to its neighbour, and few lookups answer as many do") {
  const Scratch scratch;
  run_expecting(0,
                default_jvm().record(scratch / "run.reel", {"--interval", "0", "--trace", "TracedOrders.Order.total"},
                                     {"-Xmx64m", "-Xmn4m", "TracedOrders", "1000", "40000", scratch.path()}));
  const format::Recording recording(scratch / "run.reel");
  std::mt19937_64 random(1);
  size_t total = 0;
  size_t moved = 0;
  for (const format::IndexEntry& entry : recording.epochs()) {
    if (!entry.has(format::Stream::kTraceStores)) continue;
    analysis::StoreOrder order(recording, entry.epoch);
    const analysis::Relocations many(recording, entry.epoch);
    const analysis::Relocations few(recording, entry.epoch, analysis::Relocations::Lookups::kFew);
    const analysis::StoreFilter all;
    std::vector<Instant> instants = {{entry.epoch}};
    analysis::StoreMerge merge(order.trace(), all);
    while (const analysis::TracedStore* store = merge.next()) {
      instants.push_back(store->instant(entry.epoch));
      if (random() % 500 != 0) continue;
      const Address later = many.forward(store->owner, store->collections).address;
      moved += later != store->owner ? 1 : 0;
      CHECK(few.forward(store->owner, store->collections).address == later);
      CHECK(few.backward(store->owner, store->collections).address ==
            many.backward(store->owner, store->collections).address);
    }
    instants.push_back(Instant::of_state(entry.epoch));
    total += instants.size() - 2;
    REQUIRE(std::ranges::adjacent_find(instants, std::greater_equal()) == instants.end());

    const auto step = [&](size_t from, Direction direction) {
      const analysis::TracedStore* store = order.next(instants[from], direction);
      return store != nullptr                    ? store->instant(entry.epoch)
             : direction == Direction::kForwards ? instants.back()
                                                 : instants[0];
    };
    for (size_t at = 0; at + 1 < instants.size(); ++at) {
      const bool is_at_edge = instants[at + 1].ordinal % format::kMaxChunkEntries == 0;
      if (!is_at_edge && random() % 1000 != 0) continue;
      CHECK(step(at, Direction::kForwards) == instants[at + 1]);
      CHECK(step(at + 1, Direction::kBackwards) == instants[at]);
    }
  }
  CHECK(total >= 40'000);
  CHECK(moved > 0);
}

}  // namespace
}  // namespace heapreel::test
