// Seeded properties of the recorder's bookkeeping.

#include <random>

#include "base/page_bitmap.h"
#include "preload/epochs/epoch_clock.h"
#include "preload/faults/fault_budget.h"
#include "preload/stores/record_log.h"
#include "support/catch.h"

namespace heapreel::test {
namespace {

TEST_CASE("a page bitmap's runs are those of a plain array") {
  const uint64_t pages = GENERATE(1, 64, 200, 256);
  std::mt19937_64 random(pages);
  const Address start(0x10000000);
  PageBitmap bitmap({start, start + pages * kPageSize});
  std::vector<bool> model(pages);
  for (int round = 0; round < 500; ++round) {
    const auto pick = [&] {
      const uint64_t first = random() % pages;
      return AddressRange{start + first * kPageSize, start + (first + random() % (pages - first + 1)) * kPageSize};
    };
    const AddressRange changed = pick();
    const bool value = random() % 2 == 0;
    if (value) {
      bitmap.set(changed);
    } else {
      bitmap.clear(changed);
    }
    for (Address page = changed.begin; page < changed.end; page += kPageSize) model[(page - start) / kPageSize] = value;

    const AddressRange within = pick();
    std::vector<AddressRange> expected;
    for (Address page = within.begin; page < within.end; page += kPageSize) {
      if (!model[(page - start) / kPageSize]) continue;
      if (expected.empty() || expected.back().end != page) expected.push_back({page, page});
      expected.back().end += kPageSize;
    }
    std::vector<AddressRange> runs;
    bitmap.for_each_run(bitmap, within, [&](AddressRange run) { runs.push_back(run); });
    REQUIRE(runs == expected);
  }
}

TEST_CASE("epochs keep their mean length, and follow collections that come often enough") {
  constexpr uint64_t kInterval = 1000;
  constexpr uint64_t kDuration = 200 * kInterval;
  const uint64_t period = GENERATE(30, 400, 900, 1700, 5000, 1'000'000);
  CAPTURE(period);
  preload::EpochClock clock(kInterval);
  clock.note_other_cut(0);
  uint64_t after_collection = 0;
  uint64_t on_clock = 0;
  uint64_t last_cut = 0;
  uint64_t eden_saved = 0;
  for (uint64_t now = 1; now <= kDuration; ++now) {
    const bool collected = now % period == 0;
    const double eden_fill = static_cast<double>(now % period) / static_cast<double>(period);
    if (collected) clock.note_collection(now);
    if (collected ? !clock.is_due_after_collection(now)
                  : now < clock.deadline() || clock.awaits_collection(now, eden_fill))
      continue;
    REQUIRE(now - last_cut >= kInterval / 4);
    REQUIRE(now - last_cut <= 3 * kInterval);
    ++(collected ? after_collection : on_clock);
    eden_saved += std::min(now % period, now - last_cut);
    last_cut = now;
    clock.note_scheduled_cut(now);
  }
  CHECK(after_collection + on_clock == Approx(200).margin(2));
  if (period < kInterval) CHECK(on_clock <= 2);
  if (period < 2 * kInterval) CHECK(eden_saved < kDuration / 5);
}

TEST_CASE("a log hands over all that it took, however many children are lost") {
  const size_t capacity = GENERATE(10'000, 6 << 20);
  std::mt19937 random(capacity);
  preload::RecordLog log(capacity);
  std::string uncommitted;
  int refusals = 0;
  for (int epoch = 0; epoch < 24; ++epoch) {
    for (int record = 0; record < 6; ++record) {
      const std::string bytes(random() % (capacity / 4), static_cast<char>(random()));
      const bool fits = bytes.size() <= log.room();
      char* const room = log.reserve(bytes.size());
      REQUIRE((room != nullptr) == fits);
      if (fits) uncommitted.append(room, bytes.copy(room, bytes.size()));
      refusals += fits ? 0 : 1;
    }
    REQUIRE((log.hand_over() == uncommitted));
    if (epoch % 6 != 5) continue;
    log.drop_committed();
    uncommitted.clear();
  }
  CHECK(refusals > 0);
}

constexpr uint64_t kBudgetSecond = 1'000'000'000;

// A thread does nothing but fault from `now` on. Returns how many faults come before the windows widen.
uint64_t faults_within_budget(preload::FaultBudget& budget, uint64_t now, uint64_t ns_each) {
  uint64_t faults = 0;
  for (; budget.window_pages(now + faults * ns_each) == 1; ++faults) budget.note_fault(ns_each);
  return faults;
}

TEST_CASE("the fault budget leaves a thread with little CPU time to run") {
  constexpr uint64_t kPreemptedFaultNs = 2'000'000;
  preload::FaultBudget budget(kBudgetSecond, 1);
  CHECK(faults_within_budget(budget, 1, kPreemptedFaultNs) * kPreemptedFaultNs < kBudgetSecond / 2);
}

TEST_CASE("the fault budget shrinks only while nearly all writers are lost anyway") {
  preload::FaultBudget budget(kBudgetSecond, 2);
  uint64_t now = 2;
  const auto run_epoch = [&](uint32_t opened_pages, uint32_t changed_pages) {
    const uint64_t faults = faults_within_budget(budget, now, 10'000);
    budget.note_given_up(opened_pages);
    budget.end_epoch(now += kBudgetSecond);
    budget.note_saved({.dirty_pages = opened_pages, .stored_pages = changed_pages});
    return faults;
  };
  const uint64_t usual = run_epoch(200'000, 20'000);
  CHECK(run_epoch(200'000, 200'000) == usual);
  CHECK(run_epoch(200'000, 200'000) < usual / 4);
  CHECK(run_epoch(200'000, 20'000) < usual / 4);
  CHECK(run_epoch(0, 0) == usual);
}

}  // namespace
}  // namespace heapreel::test
