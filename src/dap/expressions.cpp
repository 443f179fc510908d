#include "dap/expressions.h"

#include "analysis/objects/names.h"

namespace heapreel::dap {
namespace {

using analysis::LocalVariable;
using analysis::Path;

// A path that means the same in any frame, or else a local's own value.
struct Meaning {
  Path path;
  std::optional<ValueView> local;
};

bool starts_at_class_or_address(const State& state, const Path& path) {
  for (size_t step = 1; !path.address && step <= path.steps.size(); ++step) {
    if (!analysis::classes_named(state.classes(), path.before(step)).empty()) return true;
  }
  return path.address.has_value();
}

// `rest` is the text of the steps from the local on.
Meaning from_local(const LocalVariable& local, const std::string& rest) {
  if (local.discarded) throw Error("the JIT discarded " + local.label());
  if (local.value && local.value->is_reference() && local.value->address())
    return {Path::parse(to_string(local.value->address()) + rest)};
  const ValueView* view = &local.view;
  const Path inside = Path::parse("local" + rest);
  for (size_t index = 1; index < inside.steps.size(); ++index) {
    const protocol::PathStep& step = inside.steps[index];
    if (view->address) return {Path::parse(to_string(view->address) + inside.text.substr(step.start))};
    const auto& children = view->children;
    const auto child = std::ranges::find_if(children, [&](const ValueView& each) {
      if (view->kind == ValueView::Kind::kFields) return each.label == step.field;
      return step.field.empty() && step.index.kind == analysis::Literal::Kind::kInteger &&
             step.index.number == &each - children.data();
    });
    if (child == children.end()) {
      throw Error(local.label() + inside.before(index).substr(inside.steps[1].start) +
                  (view->kind == ValueView::Kind::kNull ? " is null" : " holds no such thing"));
    }
    view = &*child;
  }
  return {.local = *view};
}

std::optional<Meaning> meaning_in_frame(const State& state, const FramePlace& place, const Path& path) {
  const std::string& name = path.steps.front().field;
  const std::string rest = path.text.substr(name.size());
  for (const LocalVariable& local : place.locals()) {
    if (local.label() == name) return from_local(local, rest);
  }
  const auto* type = place.type_in(state);
  if (type == nullptr) return std::nullopt;
  if (const hotspot::FieldInfo* field = type->info->instance_field(name)) {
    for (const LocalVariable& local : place.locals()) {
      if (!local.is_receiver) continue;
      // A subclass's field of the same name is not the one that this method sees.
      std::string way = ".";
      if (const auto self = local.value ? state.objects().object_at(local.value->address()) : std::nullopt) {
        const auto& fields = self->type->instance_fields;
        for (auto other = std::ranges::find(fields, field); other != fields.end(); ++other) {
          if (*other != field && (*other)->name == name) way += "super.";
        }
      }
      return from_local(local, way + path.text);
    }
  }
  if (type->info->static_field(name) != nullptr) return Meaning{Path::parse(type->info->name + "." + path.text)};
  return std::nullopt;
}

Meaning meaning_of(const Stop& stop, const std::optional<FramePlace>& place, const std::string& expression) {
  const State& state = *stop.state;
  Path path = Path::parse(expression);
  if (place && !path.address) {
    if (auto found = meaning_in_frame(state, *place, path)) return std::move(*found);
  }
  // analysis::evaluate() would take such a name for a local of the thread that cut the state's mark.
  const bool may_see_marked_thread = !stop.store && (!place || place->thread->view.marked);
  if (!may_see_marked_thread && !starts_at_class_or_address(state, path) && path.steps.front().field != "thread" &&
      (try_evaluate(state, path) || std::islower(static_cast<unsigned char>(path.text.front())) != 0)) {
    const bool lacks_locals = place ? place->thread->stack == ShownThread::Stack::kOfStore : stop.store.has_value();
    throw Error(path.text + (lacks_locals ? " starts with no loaded class, and locals are not logged with a store"
                                          : " starts with no loaded class, and no variable of this frame"));
  }
  return {std::move(path)};
}

}  // namespace

Evaluated evaluate_at(const Stop& stop, const std::optional<FramePlace>& place, const std::string& expression) {
  const State& state = *stop.state;
  const auto [path, local] = meaning_of(stop, place, expression);
  if (local) return {{.view = *local}, stop.store.has_value()};
  if (stop.store && starts_at_class_or_address(state, path)) {
    const auto end = try_evaluate(state, path);
    const analysis::Link* holder = end ? end->holder() : nullptr;
    if (holder != nullptr && holder->slot.address == stop.store->slot && stop.store->value)
      return {variable_at_store(state, "", *stop.store->value)};
    if (const auto logged = holder != nullptr ? logged_value_at(state, path, stop.instant) : std::nullopt)
      return {variable_at_store(state, "", view_in(state, *logged))};
  }
  return {{.view = view_at(state, path, {.limit = 0}), .path = expression}, stop.store.has_value()};
}

DataId data_id_of_expression(const Stop& stop, const std::optional<FramePlace>& place, const std::string& expression) {
  const State& state = *stop.state;
  const char* const no_history = "a local variable has no history: choose a field or an element";
  const auto [path, local] = meaning_of(stop, place, expression);
  if (local || (path.address && path.steps.empty() && path.text != expression)) throw Error(no_history);
  const auto end = try_evaluate(state, path);
  const bool is_from_local = path.address ? path.text != expression : !starts_at_class_or_address(state, path);
  if (!end || !is_from_local) return data_id_of_path(state, path.text);
  // The local is gone at other times, so the breakpoint goes on the object.
  if (end->holder() == nullptr) throw Error(no_history);
  return data_id_of_slot(state, end->holder()->owner.address, end->holder()->slot.address, "");
}

}  // namespace heapreel::dap
