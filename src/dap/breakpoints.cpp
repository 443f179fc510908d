#include "dap/breakpoints.h"

#include "dap/data_ids.h"
#include "dap/sources.h"
#include "report/text.h"

namespace heapreel::dap {
namespace {

// An address would be wrong in other states, so its object's class stands for it.
std::string name_at_any_time(const SharedTimeline& timeline, const analysis::ChangeQuery& query) {
  const analysis::Path& path = query.subject.path.path;
  if (!path.address) return path.text;
  const State anchor(timeline, query.anchor_epoch);
  return "(" + brief_view(anchor, hotspot::Value::of(*path.address)).type + ")" +
         path.text.substr(path.before(0).size());
}

}  // namespace

Json Breakpoints::set(Kind kind, const Arguments& request, const State* state, int line_base) {
  const std::string file = kind == Kind::kLine ? request.object("source").text("path", "") : "";
  std::vector<Breakpoint> asked;
  for (const Arguments& each : request.objects("breakpoints")) {
    asked.push_back({.id = ++last_id_,
                     .kind = kind,
                     .target = kind == Kind::kLine ? file : each.text(kind == Kind::kData ? "dataId" : "name"),
                     .line = kind == Kind::kLine ? each.number("line") + 1 - line_base : 0,
                     .condition = each.text("condition", ""),
                     .has_extras = !each.text("hitCondition", "").empty() || !each.text("logMessage", "").empty()});
    if (each.text("accessType", "write") != "write")
      throw Error("a recording has no reads: 'accessType' must be write");
  }
  std::erase_if(breakpoints_, [&](const Breakpoint& each) {
    return each.kind == kind && (kind != Kind::kLine || each.target == file);
  });
  Json statuses = Json::array();
  for (Breakpoint& breakpoint : asked) {
    if (state != nullptr) resolve(breakpoint, *state);
    statuses.push_back(status_of(breakpoints_.emplace_back(std::move(breakpoint)), line_base));
  }
  return statuses;
}

Json Breakpoints::resolve_all(const State& state, int line_base) {
  Json statuses = Json::array();
  for (Breakpoint& breakpoint : breakpoints_) {
    resolve(breakpoint, state);
    statuses.push_back(status_of(breakpoint, line_base));
  }
  return statuses;
}

void Breakpoints::resolve(Breakpoint& breakpoint, const State& state) try {
  if (breakpoint.has_extras) throw Error("hit counts and log messages are not supported");
  const std::string& target = breakpoint.target;
  if (breakpoint.kind == Kind::kLine) {
    find_sites(breakpoint, state.timeline()->recording());
  } else if (breakpoint.kind == Kind::kData) {
    breakpoint.query = query_of(state, target, breakpoint.condition);
  } else {
    // A key may hold these signs too.
    const size_t key_end = target.rfind(']') == std::string::npos ? 0 : target.rfind(']');
    const bool compares = target.ends_with('"') || target.find_first_of("<>=!", key_end) != std::string::npos;
    if (compares && !breakpoint.condition.empty()) throw Error("give one comparison, not two");
    breakpoint.query = compares ? query_of(state, analysis::Comparison::parse(target).path.text, target)
                                : query_of(state, target, breakpoint.condition);
  }
  breakpoint.problem.clear();
} catch (const Error& error) {
  breakpoint.problem = report::printable(error.what());
}

void Breakpoints::find_sites(Breakpoint& breakpoint, const format::Recording& recording) {
  if (!breakpoint.condition.empty()) throw Error("locals are not logged with a store: put the condition on a field");
  if (!traced_lines_) {
    decltype(traced_lines_)::value_type lines;
    for (const format::IndexEntry& entry : recording.epochs()) {
      if (!entry.has(format::Stream::kTraceStores)) continue;
      const analysis::TraceNames names(recording, entry.epoch);
      for (const auto& [number, site] : names.sites())
        lines[{site.frame.file, site.frame.line}].try_emplace(site.frame.class_name, site.frame);
    }
    traced_lines_ = std::move(lines);
  }
  const std::filesystem::path file = breakpoint.target;
  const auto line = traced_lines_->find({file.filename(), std::min<uint64_t>(breakpoint.line, INT_MAX)});
  if (line != traced_lines_->end()) {
    for (const auto& [name, frame] : line->second) {
      if (is_source_of(file, frame)) breakpoint.sites.push_back(frame);
    }
  }
  if (breakpoint.sites.empty())
    throw Error("a recording can stop on a line only at a store that --trace logged, and this line made none");
}

Json Breakpoints::status_of(const Breakpoint& breakpoint, int line_base) {
  Json status = {{"id", breakpoint.id}, {"verified", breakpoint.problem.empty()}};
  if (!breakpoint.problem.empty()) status["message"] = breakpoint.problem;
  if (breakpoint.kind == Kind::kLine) status["line"] = breakpoint.line - 1 + line_base;
  return status;
}

bool Breakpoints::has_any_verified() const {
  return std::ranges::any_of(breakpoints_, [](const Breakpoint& each) { return each.problem.empty(); });
}

std::optional<Stop> Breakpoints::next_stop(const Breakpoint& breakpoint, const Stop& from, Direction direction,
                                           uint64_t last_epoch, Steps& steps) {
  if (const auto& query = breakpoint.query) {
    const SharedTimeline& timeline = from.state->timeline();
    const auto change = find_change(timeline, *query, from.instant, direction, last_epoch);
    return change ? std::optional(stop_at_change(timeline, *change, name_at_any_time(timeline, *query))) : std::nullopt;
  }
  const auto is_on_line = [&](const analysis::TracedSite& site, const analysis::TracedClass&) {
    return std::ranges::any_of(breakpoint.sites, [&](const analysis::StackFrame& frame) {
      return site.frame.line == frame.line && site.frame.class_name == frame.class_name;
    });
  };
  return steps.to_traced_store(from, direction, last_epoch, {.kind = is_on_line});
}

std::optional<Breakpoints::Hit> Breakpoints::next_hit(const Stop& from, Direction direction, Steps& steps) const {
  std::optional<Hit> nearest;
  for (const Breakpoint& breakpoint : breakpoints_) {
    if (!breakpoint.problem.empty()) continue;
    const uint64_t last_epoch = nearest ? nearest->stop.instant.epoch : steps.end_towards(direction);
    std::optional<Stop> stop = next_stop(breakpoint, from, direction, last_epoch, steps);
    if (!stop) continue;
    if (!nearest || comes_first(direction, stop->instant, nearest->stop.instant)) {
      nearest = Hit{std::move(*stop), {breakpoint.id}, breakpoint.kind == Kind::kLine};
    } else if (stop->instant == nearest->stop.instant) {
      nearest->ids.push_back(breakpoint.id);
      if (stop->headline != nearest->stop.headline) nearest->stop.notes.push_back("also " + stop->headline);
    }
  }
  return nearest;
}

}  // namespace heapreel::dap
