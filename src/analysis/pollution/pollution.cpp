#include "analysis/pollution/pollution.h"

#include <algorithm>

#include "analysis/diff/change_origins.h"
#include "analysis/pollution/jdk_settings.h"
#include "analysis/state/marks.h"

namespace heapreel::analysis {
namespace {

using LoadedType = const hotspot::ClassTable::Entry*;

// The same class in another state, or null.
LoadedType type_in(const State& state, LoadedType type) {
  const LoadedType same = state.classes().find(type->info->klass);
  return same != nullptr && same->mirror && same->info->name == type->info->name ? same : nullptr;
}

// `earlier` is null for a class that began with zeros.
void add_statics(const State& before, LoadedType earlier, LoadedType type, ContentComparer& comparer) {
  for (const hotspot::FieldInfo* field : type->info->static_fields) {
    const auto value = earlier != nullptr
                           ? before.objects().read(hotspot::ObjectReader::slot_of(earlier->mirror, *field))
                           : hotspot::Value{field->type, 0};
    if (value && (earlier != nullptr || !field->is_final() || !type->info->lacks_initialiser))
      comparer.add_static(*type, *field, *value);
  }
}

// A class that a test is the first to use is compared from the first state after its initialiser.
void compare_new_classes(const State& before, std::vector<LoadedType> waiting, ContentComparer::Work& work) {
  const format::Recording& recording = before.timeline()->recording();
  for (uint64_t epoch = before.epoch() + 1; epoch < work.after.epoch() && !waiting.empty(); ++epoch) {
    const State state(before.timeline(), epoch);
    const auto requester = requester_of(recording, epoch);
    ContentComparer comparer(state, work);
    std::erase_if(waiting, [&](LoadedType type) {
      const LoadedType earlier = type_in(state, type);
      if (earlier == nullptr || !(earlier->is_initialised || (requester && requester->subject == earlier->mirror)))
        return false;
      add_statics(state, earlier, type, comparer);
      return true;
    });
    comparer.run();
  }
}

bool is_by_initialiser(const Leftover& found) {
  const auto& writer = found.attribution.writer;
  return writer && std::ranges::count(writer->frames, "<clinit>", &StackFrame::method) > 0;
}

void find_writers_of(const State& before, const State& after, std::vector<Leftover>& leftovers) {
  std::vector<FieldChange*> changes;
  for (Leftover& found : leftovers) {
    found.attribution.reason = "no one slot shows this change";
    changes.push_back(&found);
  }
  trace_change_origins(before, after, changes);
  for (Leftover& found : leftovers) {
    const auto owner = after.objects().object_at(found.owner);
    const bool is_plain_path = found.path.find('[') == std::string::npos && !found.path.starts_with("0x");
    if (!owner || found.attribution.writer || !is_plain_path) continue;
    const hotspot::FieldInfo* const field = after.objects().slot_at(*owner, found.slot).value_or(hotspot::Slot{}).field;
    if (field != nullptr && found.path.ends_with(field->name))
      found.rerun = choose_rerun(after, found.path, Obstacle::kNotLogged, field);
  }
}

std::vector<Leftover> leftovers_between(const State& before, const State& after, StaticScope& scope,
                                        DisturbedObjects& disturbed) {
  disturbed.compare(before, after);
  ContentComparer::Work work{after, scope, disturbed};
  ContentComparer comparer(before, work);
  if (!scope.takes_all()) add_jdk_settings(before, after, comparer);
  std::vector<LoadedType> initialised_since;
  for (const LoadedType type : after.classes().all()) {
    if (!type->is_initialised || !scope.takes_statics_of(after, *type)) continue;
    const LoadedType earlier = type_in(before, type);
    if (earlier != nullptr && earlier->is_initialised) {
      if (!disturbed.is_untouched(type->mirror)) add_statics(before, earlier, type, comparer);
    } else if (type->info->lacks_initialiser || scope.takes_all()) {
      add_statics(before, nullptr, type, comparer);
    } else {
      initialised_since.push_back(type);
    }
  }
  comparer.run();
  compare_new_classes(before, std::move(initialised_since), work);

  std::vector<Leftover> leftovers = std::move(work.found);
  if (!scope.takes_all())
    std::erase_if(leftovers, [&](const Leftover& found) { return is_lazy_property(before, after, found); });
  find_writers_of(before, after, leftovers);
  if (!scope.takes_all()) std::erase_if(leftovers, is_by_initialiser);
  return leftovers;
}

[[noreturn]] void refuse_for_lack_of_tests(const format::Recording& recording) {
  const std::vector<MarkRuleSummary> rules = mark_rules_of(recording);
  const bool was_asked = std::ranges::count(rules, format::MarkRule::Kind::kTests, &MarkRuleSummary::kind) > 0;
  throw Error(recording.path() + " holds no test: " +
              (was_asked
                   ? "this JVM ran none of JUnit's or TestNG's. If a build tool forked one, read that one's recording"
                   : "record with --tests"));
}

}  // namespace

Pollution find_pollution(const std::shared_ptr<Timeline>& timeline, bool takes_all, const Progress& progress) {
  const std::vector<TestSpan> spans = test_spans(timeline->recording());
  if (spans.empty()) refuse_for_lack_of_tests(timeline->recording());
  timeline->expect_scattered_reads();
  StaticScope scope(takes_all);
  DisturbedObjects disturbed(scope);
  Pollution pollution;
  for (const TestSpan& span : spans) {
    if (progress) progress("comparing tests", &span - spans.data(), spans.size());
    pollution.tests += span.tests.size();
    if (span.tests.size() > 1) pollution.overlapping_tests += span.tests.size();
    if (!span.is_whole) {
      pollution.unjudged_tests += span.tests.size();
      continue;
    }
    const State before(timeline, span.from);
    const State after(timeline, span.to);
    std::vector<Leftover> leftovers = leftovers_between(before, after, scope, disturbed);
    if (!leftovers.empty()) pollution.spans.push_back({span, std::move(leftovers)});
  }
  return pollution;
}

}  // namespace heapreel::analysis
