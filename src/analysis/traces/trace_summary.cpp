#include "analysis/traces/trace_summary.h"

#include <algorithm>

#include "format/trace_records.h"
#include "hotspot/objects/java_text.h"

namespace heapreel::analysis {
namespace {

// A lost epoch leaves its statements in the next one, before that one's own.
std::vector<TraceSummary::Pattern> patterns_in(format::Bytes records) {
  std::vector<TraceSummary::Pattern> patterns;
  format::for_each<format::TracePattern>(records, [&](const format::TracePattern& record) {
    std::erase_if(patterns, [&](const auto& known) { return known.text == record.text; });
    if (patterns.size() > 1000) throw DamageError("an epoch lists too many traced patterns");
    patterns.push_back(
        {std::string(record.text), record.is_condition, record.since_ns, record.has_matched, record.skipped_marks});
  });
  return patterns;
}

// Nothing for a condition that is watched.
std::optional<protocol::TracePattern> parse_recorded(const TraceSummary::Pattern& pattern) {
  try {
    if (!pattern.is_condition) return protocol::TracePattern::parse(pattern.text);
    const auto condition = protocol::MarkCondition::parse(pattern.text);
    if (condition.needs_watch) return std::nullopt;
    return protocol::TracePattern::parse(condition.comparison.path.text);
  } catch (const Error& error) {
    throw DamageError(std::string("it holds a malformed pattern: ") + error.what());
  }
}

std::vector<std::string> near_names(const protocol::TracePattern& pattern, const hotspot::ClassTable& classes) {
  NearestNames nearest;
  for (const auto* type : classes.all()) {
    std::vector<std::string> fields;
    for (const hotspot::FieldInfo& field : type->info->declared_fields) fields.push_back(field.name);
    if (!type->info->is_array()) pattern.offer(type->info->name, fields, nearest);
  }
  return nearest.best();
}

}  // namespace

TraceSummary summarize_trace(const format::Recording& recording) {
  TraceSummary summary;
  for (const format::IndexEntry& entry : recording.epochs()) {
    summary.stores += entry.traced_stores;
    summary.lost_stores += entry.lost_stores;
  }
  if (recording.epochs().empty()) return summary;
  const uint64_t last = recording.epochs().back().epoch;
  const std::string records = recording.stream(last, format::Stream::kTraceNames);
  summary.patterns = patterns_in(records);
  std::shared_ptr<const hotspot::ClassTable> classes;
  for (TraceSummary::Pattern& pattern : summary.patterns) {
    const auto parsed = pattern.has_matched ? std::nullopt : parse_recorded(pattern);
    if (parsed && !classes) classes = Timeline(recording.path()).classes(last);
    if (parsed) pattern.near_names = near_names(*parsed, *classes);
  }
  std::set<std::array<format::Bytes, 4>> seen;
  format::for_each<format::UntracedMethod>(records, [&](const format::UntracedMethod& record) {
    if (!seen.insert({record.class_name, record.method, record.signature, record.reason}).second) return;
    summary.untraced.push_back({hotspot::class_display_name(record.class_name),
                                hotspot::utf8_from_modified_utf8(record.method),
                                hotspot::utf8_from_modified_utf8(record.signature), std::string(record.reason)});
  });
  return summary;
}

std::vector<std::string> fields_traced_by_name(const State& last) {
  std::vector<std::string> fields;
  for (const auto& pattern :
       patterns_in(last.timeline()->recording().stream(last.epoch(), format::Stream::kTraceNames))) {
    const auto parsed = pattern.has_matched ? parse_recorded(pattern) : std::nullopt;
    if (!parsed) continue;
    const auto has_it = [&](const hotspot::ClassInfo& type) {
      return parsed->takes_field_of(type.name) &&
             (type.instance_field(parsed->field()) != nullptr || type.static_field(parsed->field()) != nullptr);
    };
    if (!last.classes().select(has_it).empty()) fields.push_back(parsed->text());
  }
  return fields;
}

TraceCover::TraceCover(const format::Recording& recording, uint64_t epoch) {
  const bool is_first = epoch == recording.epochs().front().epoch;
  const uint64_t begin_ns = is_first ? 0 : recording.entry(epoch - 1).time_ns;
  for (const TraceSummary::Pattern& pattern : patterns_in(recording.stream(epoch, format::Stream::kTraceNames))) {
    const auto parsed = pattern.since_ns <= begin_ns ? parse_recorded(pattern) : std::nullopt;
    if (parsed) patterns_.push_back(*parsed);
  }
}

bool TraceCover::covers(const hotspot::ClassInfo& type, const hotspot::FieldInfo& field) const {
  // The VM spins these with no class file that a hook could see.
  if (field.injected || type.name.find("$$Lambda") != std::string::npos) return false;
  const bool is_inherited_from_jdk = protocol::is_jdk_class(field.declarer->name);
  return std::ranges::any_of(patterns_, [&](const protocol::TracePattern& pattern) {
    for (const hotspot::ClassInfo* named = &type; named != nullptr; named = named->super.get()) {
      const bool is_declarer = named == field.declarer;
      if (pattern.field() == field.name && pattern.takes_field_of(named->name)) return true;
      if ((is_declarer || !(pattern.is_package() || is_inherited_from_jdk)) && pattern.takes_class(named->name))
        return true;
      if (is_declarer) break;
    }
    return false;
  });
}

}  // namespace heapreel::analysis
