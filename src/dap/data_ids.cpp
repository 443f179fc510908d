#include "dap/data_ids.h"

#include <fmt/format.h>

#include "analysis/history/watch_log.h"
#include "analysis/objects/local_path.h"
#include "analysis/objects/names.h"
#include "base/number_text.h"
#include "report/text.h"

namespace heapreel::dap {
namespace {

using analysis::Link;
using analysis::Path;

std::optional<Link> holder_of(const State& state, const Path& path) {
  const auto end = try_evaluate(state, path);
  return end && end->holder() != nullptr ? std::optional(*end->holder()) : std::nullopt;
}

bool leads_to_slot(const State& state, const std::string& text, Address slot) try {
  const auto holder = holder_of(state, Path::parse(text));
  return holder && holder->slot.address == slot;
} catch (const Error&) {
  return false;  // Not every field's name can be spelled.
}

DataId anchored(const State& state, const Path& path) {
  if (!path.address) return {path.text, report::printable(path.text)};
  const auto object = state.objects().object_at(*path.address);
  return {fmt::format("@{} {}", state.epoch(), path.text),
          report::printable((object ? object->type->name + "@" : "") + path.text)};
}

bool is_known_in_any_state(const State& state, const Path& path) {
  const analysis::Timeline& timeline = *state.timeline();
  for (const std::string& watch : analysis::watched_paths(timeline.recording())) {
    if (protocol::names_class(path.text, watch) || protocol::names_class(watch, path.text)) return true;
  }
  for (uint64_t epoch = timeline.last_epoch() + 1; epoch-- > timeline.first_epoch();) {
    if (holder_of(State(state.timeline(), epoch), path)) return true;
  }
  return false;
}

// Whether the left side of a condition is the value that the breakpoint is on.
bool names_subject(const State& anchor, const Path& left, const analysis::HistorySubject& subject) {
  const std::string& whole = subject.path.path.text;
  if (whole == left.text || whole.ends_with("." + left.text)) return true;
  const auto field = find_instance_field(anchor, left);
  if (subject.field) return field && field->text() == subject.field->text();
  const auto holder = holder_of(anchor, subject.path.path);
  if (!holder) return false;
  return field ? holder->slot.field != nullptr && field->in(*holder->owner.type) == holder->slot.field
               : leads_to_slot(anchor, from_address(anchor, left).text, holder->slot.address);
}

// A slot may hold another kind of object at other times, so only a type that it is declared with is refused.
void require_comparable(const State& anchor, const analysis::HistorySubject& subject,
                        const analysis::Literal& literal) {
  const auto refuse = [&](const std::string& type) {
    throw Error(fmt::format("{} is of type {}, which cannot be compared with that value", subject.text, type));
  };
  std::optional<hotspot::Type> type;
  if (subject.field) {
    for (const auto* each : anchor.classes().named(subject.field->class_name)) {
      if (const hotspot::FieldInfo* field = subject.field->in(*each->info)) type = field->type;
    }
  } else if (const auto holder = holder_of(anchor, subject.path.path)) {
    type = holder->slot.type;
    const std::string declared = view_of(anchor, hotspot::Value::of({}), {}, &holder->slot).type;
    const bool is_as_declared = declared != "java.lang.Object" && brief_view(anchor, holder->value).type == declared;
    if (is_as_declared && !analysis::compare(anchor.objects(), holder->value, literal)) refuse(declared);
  }
  if (type && *type != hotspot::Type::kReference && !analysis::compare_primitive({*type, 0}, literal))
    refuse(name_of(*type));
}

analysis::Comparison condition_on(const State& anchor, const analysis::HistorySubject& subject,
                                  const std::string& text) {
  const bool lacks_left = std::string_view("<>=!").find(text[text.find_first_not_of(' ')]) != std::string_view::npos;
  analysis::Comparison condition = analysis::parse_comparison(lacks_left ? subject.text + " " + text : text);
  if (!lacks_left && !names_subject(anchor, condition.path, subject)) {
    throw Error(
        fmt::format("a condition can only test the new value of {}, as in '< 0': nothing else is logged with a store",
                    subject.text));
  }
  require_comparable(anchor, subject, condition.literal);
  return condition;
}

}  // namespace

std::string step_to(const hotspot::Object& owner, const hotspot::Slot& slot) {
  std::string step = slot.field != nullptr ? "." : "";
  const auto& fields = owner.type->instance_fields;
  for (auto field = std::ranges::find(fields, slot.field); field != fields.end(); ++field) {
    if (*field != slot.field && (*field)->name == slot.field->name) step += "super.";
  }
  return step + analysis::slot_name(owner, slot);
}

DataId data_id_of_slot(const State& state, Address owner, Address slot, const std::string& way) {
  const auto object = state.objects().object_at(owner);
  const auto place = object ? state.objects().slot_at(*object, slot) : std::nullopt;
  if (!object || !place) throw Error("no field or element holds this value");

  // A path from a class needs no matching across a full collection, and a watched one has every store.
  std::vector<std::string> paths = analysis::watched_paths(state.timeline()->recording());
  if (analysis::is_static_slot(*place)) paths.push_back(place->field->declarer->name + "." + place->field->name);
  paths.push_back(way);
  paths.push_back(to_string(owner) + step_to(*object, *place));
  for (const std::string& path : paths) {
    if (leads_to_slot(state, path, slot)) return anchored(state, Path::parse(path));
  }
  throw Error("no path can spell this field's name");
}

DataId data_id_of_path(const State& state, const std::string& text) {
  const Path path = Path::parse(text);
  if (const auto field = find_instance_field(state, path))
    return {field->text(), report::printable(field->text()) + " of every instance"};
  if (holder_of(state, path) || (!path.address && is_known_in_any_state(state, path))) return anchored(state, path);
  evaluate(state, path);  // For its error.
  throw Error(text + " is no field or element that a class or an address leads to");
}

analysis::ChangeQuery query_of(const State& current, const std::string& id, const std::string& condition) {
  const size_t space = id.starts_with('@') ? id.find(' ') : std::string::npos;
  const bool is_anchored = space != std::string::npos;
  const std::string text = is_anchored ? id.substr(space + 1) : id;
  const uint64_t epoch = is_anchored ? parse_number(id.substr(1, space - 1), "epoch") : current.epoch();
  const State anchor(current.timeline(), current.timeline()->recording().entry(epoch).epoch);
  data_id_of_path(anchor, text);  // A client may have kept the id from another recording.

  analysis::ChangeQuery query{analysis::find_history_subject(anchor, text), epoch};
  if (condition.find_first_not_of(' ') != std::string::npos)
    query.condition = condition_on(anchor, query.subject, condition);
  return query;
}

}  // namespace heapreel::dap
