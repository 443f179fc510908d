#include <random>

#include "preload/epochs/overhead_budget.h"
#include "preload/faults/touch_yield.h"
#include "support/catch.h"

namespace heapreel::test {
namespace {

using preload::OverheadBudget;
using preload::TouchYield;

TEST_CASE("the overhead budget is kept and used, whatever cuts and faults really cost") {
  constexpr uint64_t kStepNs = 250'000'000;
  constexpr uint64_t kSteps = 4000;
  std::mt19937_64 random(3);
  for (int round = 0; round < 50; ++round) {
    const uint32_t share_ppm = 10'000 + random() % 90'000;
    const uint64_t page_ns = 3'000 + random() % 20'000;
    const uint64_t most_pages = 20'000 + random() % 30'000;
    preload::FaultBudget faults(1'000'000'000, 1);
    OverheadBudget::Usage usage;
    OverheadBudget budget(share_ppm, false, faults, usage);
    uint64_t cost_ns = 0;
    OverheadBudget::Pages dirty;
    for (uint64_t now = kStepNs; now <= kSteps * kStepNs; now += kStepNs) {
      const uint64_t faults_before = faults.total_ns();
      for (int fault = 0; fault < 500 && faults.window_pages(now) == 1; ++fault) faults.note_fault(15'000);
      usage.cpu_ns += kStepNs + faults.total_ns() - faults_before;
      dirty.all = std::min(dirty.all + 5'000, most_pages);
      budget.update(usage);
      if (!budget.affords(dirty, now)) continue;
      format::IndexEntry entry{.pause_ns = 5'000'000, .child_cpu_ns = dirty.all * page_ns};
      budget.note_cut(std::exchange(dirty, {}), true, now, entry);
      faults.end_epoch(now);
      budget.note_saved(entry);
      cost_ns += entry.pause_ns + entry.child_cpu_ns;
    }
    const uint64_t spent_ppm = (cost_ns + faults.total_ns()) / (kSteps * kStepNs / 1'000'000);
    CAPTURE(share_ppm, page_ns, most_pages);
    CHECK(spent_ppm <= share_ppm * 1.02);
    CHECK(spent_ppm >= share_ppm * 0.75);
    CHECK(!budget.take_overrun());
  }
}

TEST_CASE("first touches count as barren only while nearly none can name a writer") {
  std::vector<uint64_t> slots(3000);
  TouchYield yield;
  // Every `period`th store lasts. The others are overwritten, or change nothing.
  const auto touch_all = [&](size_t count, size_t period) {
    for (size_t index = 0; index < count; ++index) {
      uint64_t& slot = slots[index];
      const bool lasts = index % period == 0;
      const uint64_t stored = lasts || index % 2 == 0 ? slot + 1 : slot;
      yield.note({Address::of(&slot), 4, slot, stored});
      slot = lasts || stored == slot ? stored : stored + 1;
    }
  };
  touch_all(slots.size(), 10);
  CHECK(!yield.is_barren());
  touch_all(slots.size(), 200);
  CHECK(yield.is_barren());
  yield.start_over();
  touch_all(500, 200);
  CHECK(!yield.is_barren());

  touch_all(slots.size(), 1);
  const size_t asked = yield.lasting_addresses().size();
  yield.note_survivors(asked / 2, asked);
  CHECK(!yield.is_barren());
  yield.note_survivors(1, asked);
  CHECK(yield.is_barren());
}

}  // namespace
}  // namespace heapreel::test
