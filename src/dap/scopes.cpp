#include "dap/scopes.h"

#include "report/text.h"
#include "report/time_units.h"
#include "report/value_text.h"

namespace heapreel::dap {
namespace {

std::vector<Variable> variables_of_store(const State& state, const ShownStore& store) {
  std::vector<Variable> variables;
  if (store.value) {
    ValueView& view = variables.emplace_back(variable_at_store(state, store.name, *store.value)).view;
    view.slot_owner = store.slot ? store.owner : Address();
    view.slot_address = store.slot;
  } else {
    variables.push_back({.name = store.name, .text = "gone"});
  }
  if (store.old) variables.push_back(variable_at_store(state, "(was)", *store.old));
  if (!store.owner && !store.is_static && !store.owner_type.empty())
    variables.push_back(
        variable_at_store(state, "(object)", {.kind = ValueView::Kind::kUnopened, .type = store.owner_type}));
  variables.push_back({.name = "(time)", .text = fmt::format("{:.6f}s", report::in_seconds(store.writer.time_ns))});
  return variables;
}

std::vector<Variable> variables_of_locals(const FramePlace& place) {
  std::vector<Variable> variables;
  std::ranges::transform(place.locals(), std::back_inserter(variables), variable_of);
  if (!variables.empty() || place.frame() == nullptr) return variables;
  for (const analysis::HeldObject& held : place.thread->view.frame_objects[place.depth]) {
    const char* kind = held.conservative ? "perhaps held" : "held";
    variables.push_back(
        {held.slot >= 0 ? fmt::format("local{}", held.slot) : fmt::format("({} {})", kind, variables.size()),
         held.value});
  }
  return variables;
}

std::vector<Variable> variables_of_exceptions(const State& state, const analysis::ThreadView& thread) {
  std::vector<Variable> variables;
  for (const analysis::ThrownException& exception : thread.exceptions) {
    const size_t depth = variables.size();
    variables.push_back(
        {.name = depth == 0   ? "exception"
                 : depth == 1 ? "cause"
                              : fmt::format("cause {}", depth),
         .view = brief_view(state, hotspot::Value::of(exception.object)),
         .text = report::printable(exception.type + (exception.message ? ": " + *exception.message : ""))});
  }
  return variables;
}

}  // namespace

const hotspot::ClassTable::Entry* FramePlace::type_in(const State& state) const {
  if (frame() == nullptr || !frame()->is_java) return nullptr;
  const auto types = state.classes().named(frame()->class_name);
  return types.size() == 1 ? types.front() : nullptr;
}

Variable variable_of(const analysis::LocalVariable& local) {
  Variable variable{local.label(), local.view, local.label(), local.discarded ? "(discarded by the JIT)" : ""};
  if (variable.view.type.empty() || variable.view.kind == ValueView::Kind::kNull) variable.view.type = local.type;
  return variable;
}

Variable variable_at_store(const State& state, std::string name, const ValueView& view) {
  Variable variable{std::move(name), view};
  if (view.kind == ValueView::Kind::kUnopened) {
    variable.text = fmt::format("{} ({} state {})", report::brief_text(view),
                                view.address ? "contents of" : "not found in", state.epoch());
  }
  return variable;
}

Json scopes_of(const Stop& stop, const FramePlace& place, Variables& variables) {
  const State& state = *stop.state;
  const ShownThread& thread = *place.thread;
  const std::string time = stop.store ? fmt::format(" (state {})", state.epoch()) : "";
  Json scopes = Json::array();
  const auto add = [&](const std::string& name, uint64_t reference) -> Json& {
    return scopes.emplace_back(Json{{"name", name}, {"variablesReference", reference}, {"expensive", false}});
  };

  if (stop.store && thread.stack == ShownThread::Stack::kOfStore) {
    const ShownStore& store = *stop.store;
    add("Store (this instant)", variables.add_list(variables_of_store(state, store)));
    if (store.owner && !store.is_static) {
      Json& scope = add("Object" + time, variables.add_object(store.owner, to_string(store.owner), true));
      const auto owner = state.objects().object_at(store.owner);
      if (owner && owner->type->is_array()) scope["indexedVariables"] = owner->length;
    }
  } else if (thread.stack == ShownThread::Stack::kOfState) {
    add("Locals" + time, variables.add_list(variables_of_locals(place)))["presentationHint"] = "locals";
  }
  if (!thread.view.exceptions.empty())
    add("Exception" + time, variables.add_list(variables_of_exceptions(state, thread.view)));
  if (const auto* type = place.type_in(state); type != nullptr && !type->info->static_fields.empty())
    add("Statics" + time, variables.add_object(type->mirror, type->info->name));
  return scopes;
}

}  // namespace heapreel::dap
