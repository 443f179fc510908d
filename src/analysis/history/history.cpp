#include "analysis/history/history.h"

#include <algorithm>

#include "analysis/history/instance_steps.h"
#include "analysis/history/path_steps.h"

namespace heapreel::analysis {
namespace {

// One of the histories that are merged.
struct Strand {
  const HistorySubject* subject = nullptr;
  std::unique_ptr<HistorySteps> steps;  // Null at its end.
  const HistoryEntry* store = nullptr;  // Its next in the epoch.
};

std::unique_ptr<HistorySteps> steps_of(const State& anchor, const HistorySubject& subject) {
  if (subject.field) return std::make_unique<InstanceSteps>(anchor, *subject.field);
  return std::make_unique<PathSteps>(anchor, subject.path);
}

bool ever_leads_anywhere(const State& anchor, const protocol::WatchPath& subject) {
  if (try_evaluate(anchor, subject.path)) return true;
  for (PathSteps steps(anchor, subject); steps.advance();) {
    if (steps.next_store() != nullptr || steps.tracker().now.destination) return true;
  }
  return false;
}

// Passes on the entries of the strands in order of time, each with the gaps since the one before.
class Merger {
 public:
  Merger(const Timeline& timeline, MergedVisitor visit) : timeline_(timeline), visit_(visit) {}

  // The strands are all at one epoch.
  void merge(const std::vector<Strand*>& strands) {
    std::vector<UnwatchedSpan> spans;
    for (Strand* strand : strands) {
      std::ranges::copy(strand->steps->unwatched(), std::back_inserter(spans));
      strand->store = strand->steps->next_store();
    }
    std::ranges::stable_sort(spans, {}, &UnwatchedSpan::begin_ns);

    auto span = spans.begin();
    const auto is_earlier = [](const Strand* one, const Strand* other) {
      return one->store != nullptr && (other->store == nullptr || one->store->time_ns < other->store->time_ns);
    };
    for (Strand* first = std::ranges::min(strands, is_earlier); first->store != nullptr;
         first = std::ranges::min(strands, is_earlier)) {
      for (; span != spans.end() && span->begin_ns < first->store->time_ns; ++span) end_.gaps.add(*span);
      pass_on(*first->store, *first->subject);
      first->store = first->steps->next_store();
    }
    for (; span != spans.end(); ++span) end_.gaps.add(*span);
    for (const Strand* strand : strands) {
      strand->steps->visit_state_changes([&](const HistoryEntry& entry) { pass_on(entry, *strand->subject); });
    }
  }

  bool is_empty() const { return !previous_epoch_; }

  HistoryEnd finish() {
    if (previous_epoch_) end_.gaps.add_stops(timeline_.recording(), *previous_epoch_ + 1, timeline_.last_epoch());
    return std::move(end_);
  }

 private:
  void pass_on(const HistoryEntry& entry, const HistorySubject& subject) {
    if (previous_epoch_) end_.gaps.add_stops(timeline_.recording(), *previous_epoch_ + 1, entry.epoch);
    previous_epoch_ = entry.epoch;
    end_.advice.add(entry.rerun);
    visit_(std::exchange(end_.gaps, {}), entry, subject);
  }

  const Timeline& timeline_;
  MergedVisitor visit_;
  HistoryEnd end_;
  std::optional<uint64_t> previous_epoch_;
};

}  // namespace

protocol::WatchPath parse_history_path(std::string_view text) {
  const size_t bracket = text.rfind('[');
  const bool is_range = bracket != std::string_view::npos && text.ends_with(']') &&
                        text.find("..", bracket) != std::string_view::npos &&
                        text.find_first_not_of("0123456789.", bracket + 1) == text.size() - 1;
  if (is_range && text.starts_with("0x"))
    throw Error("a range needs a path from a static field: give the array's bare address");
  return is_range ? protocol::WatchPath::parse(text) : protocol::WatchPath{Path::parse(text)};
}

HistorySubject find_history_subject(const State& anchor, const std::string& text) {
  HistorySubject subject{text, parse_history_path(text)};
  subject.path.path = from_address(anchor, subject.path.path);
  subject.field = find_instance_field(anchor, subject.path.path);
  return subject;
}

HistoryEnd history(const State& anchor, std::span<const HistorySubject> subjects, MergedVisitor visit) {
  if (!anchor.timeline()) throw Error("a core file has no history: give a recording");
  // Evaluating such a path throws. Among others, it would go unnoticed until all of theirs had been printed.
  for (const HistorySubject& subject : subjects) {
    if (subjects.size() > 1 && !subject.field && !ever_leads_anywhere(anchor, subject.path))
      evaluate(anchor, subject.path.path);
  }
  const auto advance = [](Strand& strand) {
    if (!strand.steps->advance()) strand.steps.reset();
  };
  std::vector<Strand> strands;
  for (const HistorySubject& subject : subjects)
    advance(strands.emplace_back(Strand{&subject, steps_of(anchor, subject)}));

  const Timeline& timeline = *anchor.timeline();
  Merger merger(timeline, visit);
  for (uint64_t epoch = timeline.first_epoch(); epoch <= timeline.last_epoch(); ++epoch) {
    std::vector<Strand*> present;
    for (Strand& strand : strands) {
      if (strand.steps && strand.steps->epoch() == epoch) present.push_back(&strand);
    }
    if (!present.empty()) merger.merge(present);
    for (Strand* strand : present) advance(*strand);
  }
  if (merger.is_empty() && !subjects.front().field) evaluate(anchor, subjects.front().path.path);  // For its error.
  return merger.finish();
}

}  // namespace heapreel::analysis
