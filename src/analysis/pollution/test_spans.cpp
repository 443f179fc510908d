#include "analysis/pollution/test_spans.h"

#include <algorithm>

#include "analysis/state/marks.h"
#include "protocol/mark_pattern.h"

namespace heapreel::analysis {
namespace {

struct OpenTest {
  size_t span;
  uint32_t thread_id;
};

// One for each test. A missing mark leaves it running for as long as it may have been.
std::vector<TestSpan> single_spans(const format::Recording& recording) {
  std::vector<TestSpan> spans;
  std::vector<OpenTest> open;
  for (const format::IndexEntry& entry : recording.epochs()) {
    const std::vector<std::string> marks = recording.marks(entry.epoch);
    const auto requester = marks.empty() ? std::nullopt : requester_of(recording, entry.epoch);
    if (!requester || !requester->bounds_test) continue;
    const std::string name = marks[0].substr(marks[0].find(':') + 1);
    const auto on_this_thread = [&](const OpenTest& test) { return test.thread_id == requester->thread_id; };
    if (marks[0].starts_with(protocol::kBeforeTestMark)) {
      // Unless its own mark comes after all, a test is over once its thread begins another.
      for (const OpenTest& test : open) {
        if (on_this_thread(test)) spans[test.span].to = std::min(spans[test.span].to, entry.epoch);
      }
      open.push_back({spans.size(), requester->thread_id});
      spans.push_back({{name}, entry.epoch, recording.epochs().back().epoch, false});
      continue;
    }
    const auto is_named = [&](const OpenTest& test) { return spans[test.span].tests[0] == name; };
    auto found =
        std::find_if(open.rbegin(), open.rend(), [&](auto& test) { return is_named(test) && on_this_thread(test); });
    if (found == open.rend()) found = std::find_if(open.rbegin(), open.rend(), is_named);
    if (found == open.rend()) {
      uint64_t from = recording.epochs().front().epoch;
      for (const TestSpan& earlier : spans) from = earlier.is_whole ? std::max(from, earlier.to) : from;
      spans.push_back({{name}, from, entry.epoch, false});
    } else {
      spans[found->span].to = entry.epoch;
      spans[found->span].is_whole = true;
      open.erase(std::next(found).base());
    }
  }
  return spans;
}

}  // namespace

std::vector<TestSpan> test_spans(const format::Recording& recording) {
  std::vector<TestSpan> singles = single_spans(recording);
  std::ranges::stable_sort(singles, {}, &TestSpan::from);
  std::vector<TestSpan> spans;
  for (TestSpan& next : singles) {
    if (spans.empty() || spans.back().to <= next.from) {
      spans.push_back(std::move(next));
      continue;
    }
    TestSpan& shared = spans.back();
    shared.tests.push_back(std::move(next.tests[0]));
    shared.to = std::max(shared.to, next.to);
    shared.is_whole &= next.is_whole;
  }
  // While the recorder was stopped, tests may have come and gone.
  for (TestSpan& span : spans) {
    for (uint64_t epoch = span.from + 1; epoch <= span.to; ++epoch)
      span.is_whole &= !recording.entry(epoch).has(format::IndexEntry::kAfterGap);
  }
  return spans;
}

}  // namespace heapreel::analysis
