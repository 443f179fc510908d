// The object decoder and all that is built on it, over a heap, a class table and roots that may each be corrupt.

#include "analysis/leaks/path_patterns.h"
#include "analysis/objects/path.h"
#include "analysis/verify/heap_check.h"
#include "export/hprof_writer.h"
#include "fuzz/items.h"
#include "fuzz/target.h"
#include "report/diff_report.h"
#include "report/objects/biggest_report.h"
#include "report/objects/histogram_report.h"
#include "report/objects/instances_report.h"
#include "report/objects/referrers_report.h"
#include "report/objects/retention_report.h"
#include "report/objects/threads_report.h"
#include "report/objects/value_report.h"

namespace heapreel::fuzz {
namespace {

using analysis::State;
using format::Stream;

class Image final : public memory::Memory {
 public:
  explicit Image(std::span<const Item> items) { apply_heap_bytes(items, bytes_); }

  bool read(Address address, void* out, size_t size) const override {
    const uint64_t offset = address - kHeapStart;
    if (offset > bytes_.size() || size > bytes_.size() - offset) return false;
    bytes_.copy(static_cast<char*>(out), size, offset);
    return true;
  }

 private:
  std::string bytes_ = std::string(kImageSize, '\0');
};

std::unique_ptr<State> state_of(std::span<const Item> items) {
  return std::make_unique<State>(
      State::Parts{.memory = std::make_shared<Image>(items),
                   .object_layout = last_of<format::ObjectLayout>(items),
                   .heap_layout = format::HeapLayout::decode(stream_of(items, Stream::kLayout), kHeap),
                   .class_records = stream_of(items, Stream::kClasses),
                   .root_records = stream_of(items, Stream::kRoots)});
}

void compare_elements(const State& state, hotspot::Value value) {
  const analysis::ValueView view = view_of(state, value, {});
  for (const char* text : {"x < 1.5e3", "x < \"2024-02-29T01:02\""}) {
    const analysis::Literal literal = analysis::parse_comparison(text).literal;
    for (const analysis::ValueView& each : view.children) {
      analysis::compare(state.objects(), hotspot::Value::of(each.address), literal);
    }
  }
}

void ask_about(const State& state, const analysis::Path& path, report::Style style, bool raw) {
  const hotspot::Value value = evaluate(state, path).value;
  report::print_value(view_of(state, value, {.depth = 4, .limit = 40, .raw = raw}), style);
  report::print_value(view_of(state, value, {.depth = 2, .limit = 40, .start = raw ? 1U : 0U}), style);
  compare_elements(state, value);
  report::print_referrers(referrers_of(state, value.address(), 2), style, 20);
  report::print_retention(retention_of(state, require_object(state, path)), style);
}

// The earlier state lacks the last few items, which in a seed change some objects.
void diff_with_earlier(std::span<const Item> items, report::Style style, bool statics) {
  constexpr size_t kLaterItems = 6;
  const auto before = state_of(items.first(items.size() - std::min(items.size(), kLaterItems)));
  const analysis::StateDiff diff{.objects = diff_objects(*before, *state_of(items), {.statics = statics}),
                                 .census_taken = true};
  report::print_diff(diff, {.statics = statics}, style);
}

}  // namespace

void test_one(std::string_view input) {
  const std::vector<Item> items = split_items(input);
  std::unique_ptr<State> opened;
  if (!attempt([&] { opened = state_of(items); })) return;
  const State& state = *opened;
  // The size chooses among the options, so that they change as inputs do.
  const auto style = input.size() % 2 == 0 ? report::Style::kText : report::Style::kJson;
  const bool variant = input.size() / 2 % 2 == 0;

  for (const std::string& question : questions_of(items)) {
    attempt([&] { ask_about(state, analysis::Path::parse(question), style, variant); });
  }
  const auto population = variant ? analysis::Population::kAll : analysis::Population::kReachable;
  attempt([&] { report::print_histogram(histogram(state, population, analysis::Sizes::kRetained), style, 20); });
  attempt([&] { report::print_biggest(biggest_objects(state, std::nullopt, {}), style); });
  attempt([&] {
    const analysis::ObjectGraph graph(state);
    const analysis::OwnerTree tree(graph, lasting_classes(state, state));
    std::vector<analysis::PatternMatch> matches;
    analysis::PathPatterns().count(tree, matches);
    if (!tree.order().empty()) tree.path(tree.order().back());
  });
  attempt([&] { report::print_instances(instances_of(state, "Reference", true, population), {}, style, 20); });
  attempt([&] { report::print_threads(threads_of(state), style); });
  attempt([&] { check_heap(state); });
  attempt([&] {
    exports::OutputFile file("/dev/null", true);
    exports::write_hprof(file, state, {.include_dead = variant});
    file.commit();
  });
  attempt([&] { diff_with_earlier(items, style, variant); });
}

}  // namespace heapreel::fuzz
