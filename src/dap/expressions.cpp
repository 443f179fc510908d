#include "dap/expressions.h"

#include "analysis/objects/local_path.h"
#include "analysis/objects/names.h"

namespace heapreel::dap {
namespace {

using analysis::LocalVariable;
using analysis::Path;

bool starts_at_class_or_address(const State& state, const Path& path) {
  for (size_t step = 1; !path.address && step <= path.steps.size(); ++step) {
    if (!analysis::classes_named(state.classes(), path.before(step)).empty()) return true;
  }
  return path.address.has_value();
}

const LocalVariable* local_called(const std::optional<FramePlace>& place, const std::string& name) {
  if (!place) return nullptr;
  const auto found = std::ranges::find(place->locals(), name, &LocalVariable::label);
  return found != place->locals().end() ? &*found : nullptr;
}

std::optional<Path> path_in_frame(const State& state, const FramePlace& place, const Path& path) {
  const std::string& name = path.steps.front().field;
  const std::string frame = fmt::format("thread[{}][{}].", to_string(place.thread->view.object), place.depth);
  if (local_called(place, name) != nullptr) return Path::parse(frame + path.text);
  const auto* type = place.type_in(state);
  if (type == nullptr) return std::nullopt;
  const hotspot::FieldInfo* field = type->info->instance_field(name);
  if (const LocalVariable* self = local_called(place, "this"); self != nullptr && field != nullptr) {
    const auto object = state.objects().object_at(self->view.address);
    const std::string step = object ? step_to(*object, hotspot::ObjectReader::slot_of({}, *field)) : "." + name;
    return Path::parse(frame + "this" + step + path.text.substr(name.size()));
  }
  if (type->info->static_field(name) != nullptr) return Path::parse(type->info->name + "." + path.text);
  return std::nullopt;
}

// One that means the same in any frame.
Path path_of(const Stop& stop, const std::optional<FramePlace>& place, const std::string& expression) {
  const State& state = *stop.state;
  Path path = Path::parse(expression);
  if (path.address || analysis::names_thread(path)) return path;
  if (auto found = place ? path_in_frame(state, *place, path) : std::nullopt) return std::move(*found);
  // Any other name would be taken for a local of the thread that cut the state's mark.
  const bool sees_marked_thread =
      place ? place->thread->view.marked && path.steps.front().field == "exception" : !stop.store;
  const bool is_capitalised = std::isupper(static_cast<unsigned char>(path.text.front())) != 0;
  if (sees_marked_thread || try_evaluate(state, path)) return path;
  if ((is_capitalised || starts_at_class_or_address(state, path)) && !find_local_start(state, path)) return path;
  const bool is_of_store = place ? place->thread->stack == ShownThread::Stack::kOfStore : stop.store.has_value();
  throw Error(fmt::format("{} starts with no loaded class, and {}", path.text,
                          is_of_store ? "locals are not logged with a store" : "no variable of this frame"));
}

}  // namespace

Evaluated evaluate_at(const Stop& stop, const std::optional<FramePlace>& place, const std::string& expression) {
  const State& state = *stop.state;
  if (const LocalVariable* local = local_called(place, expression))
    return {variable_of(*local), stop.store.has_value()};
  const Path path = path_of(stop, place, expression);
  const auto end = stop.store ? try_evaluate(state, path) : std::nullopt;
  if (stop.store && end && end->holder() != nullptr) {
    if (end->holder()->slot.address == stop.store->slot && stop.store->value)
      return {variable_at_store(state, "", *stop.store->value)};
    if (const auto logged = logged_value_at(state, path, stop.instant))
      return {variable_at_store(state, "", view_in(state, *logged))};
  }
  return {{.view = view_at(state, path, {.limit = 0}), .path = expression}, stop.store.has_value()};
}

DataId data_id_of_expression(const Stop& stop, const std::optional<FramePlace>& place, const std::string& expression) {
  const State& state = *stop.state;
  const Path path = path_of(stop, place, expression);
  if (try_evaluate(state, path) || !find_local_start(state, path)) return data_id_of_path(state, path.text);
  // The local is gone at other times, so the breakpoint goes on the object.
  const analysis::Destination end = evaluate(state, path);
  if (end.holder() == nullptr) throw Error("a local variable has no history: choose a field or an element");
  return data_id_of_slot(state, end.holder()->owner.address, end.holder()->slot.address, "");
}

}  // namespace heapreel::dap
