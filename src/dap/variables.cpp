#include "dap/variables.h"

#include "report/text.h"
#include "report/value_text.h"

namespace heapreel::dap {
namespace {

using Kind = ValueView::Kind;

// For a client that does not ask by the page, and the most that one which does can have at once.
constexpr uint64_t kUnaskedPage = 1000;
constexpr uint64_t kLargestPage = 100'000;

bool is_indexed(const ValueView& view) {
  return view.kind == Kind::kSequence || view.kind == Kind::kMap;
}

bool is_class(const ValueView& view) {
  return view.type == "java.lang.Class";
}

bool is_plain(const ValueView& view) {
  return view.kind == Kind::kNull || view.kind == Kind::kPrimitive || view.kind == Kind::kString ||
         view.kind == Kind::kName;
}

// As in `["ann"]`, or empty if a path cannot spell the key.
std::string step_for_key(const ValueView& key) try {
  if (!is_plain(key) || key.truncated) return "";
  std::string step = "[" + report::brief_text(key) + "]";
  analysis::Path::parse("map" + step);
  return step;
} catch (const Error&) {
  return "";
}

// What an opened view holds. `path` leads to it.
std::vector<Variable> variables_in(const ValueView& view, const std::string& path, Variables::Part part) {
  std::vector<Variable> variables;
  const auto add = [&](std::string name, const ValueView& child, const std::string& step) {
    variables.push_back({.name = std::move(name),
                         .view = child,
                         .path = path.empty() || step.empty() ? "" : path + step,
                         .way = view.address && !step.empty() ? to_string(view.address) + step : ""});
  };
  if (part != Variables::Part::kIndexed) {
    for (const ValueView& field : view.own_fields) add(field.label, field, "." + field.label);
    if (view.mid_change)
      variables.push_back({.name = "(note)", .text = "it was being changed, so some may be missing"});
  }
  if (part == (is_indexed(view) ? Variables::Part::kNamed : Variables::Part::kIndexed)) return variables;

  for (size_t index = 0; index < view.children.size(); ++index) {
    const ValueView& child = view.children[index];
    if (view.kind == Kind::kFields) {
      add(child.label, child, "." + child.label);
    } else if (view.kind == Kind::kHolder) {
      add("value", child, "");
    } else if (view.kind == Kind::kSequence) {
      const std::string step = fmt::format("[{}]", view.start + index);
      add(step, child, step);
    } else if (const std::string step = step_for_key(child); !step.empty()) {
      add(step, view.children.at(++index), step);
    } else {
      // Such a key must be open to inspection too.
      ValueView entry{.kind = Kind::kFields, .children = {child, view.children.at(++index)}};
      entry.children[0].label = "key";
      entry.children[1].label = "value";
      variables.push_back({.name = fmt::format("#{}", view.start + index / 2),
                           .view = entry,
                           .text = report::brief_text(child) + " -> " + report::brief_text(entry.children[1])});
    }
  }
  return variables;
}

}  // namespace

void Variables::show(std::shared_ptr<const State> state) {
  nodes_.expire();
  state_ = std::move(state);
}

Json Variables::describe(const Variable& variable) {
  const ValueView& view = variable.view;
  Json item = {{"name", report::printable(variable.name)},
               {"value", variable.text.empty() ? report::brief_text(view) : variable.text},
               {"variablesReference", 0}};
  if (!view.type.empty()) item["type"] = report::printable(view.type);
  if (!variable.path.empty()) item["evaluateName"] = variable.path;

  const bool is_object =
      view.kind != Kind::kBroken && view.kind != Kind::kUnknown && (!is_plain(view) || is_class(view));
  if (view.kind == Kind::kHolder && view.children.empty()) return item;
  if (view.address && (is_object || view.is_mutable)) {
    const std::string path = variable.path.empty() ? to_string(view.address) : variable.path;
    item["variablesReference"] = nodes_.add({view.address, path});
    if (is_object && view.length) item["indexedVariables"] = *view.length;
  } else if (!view.children.empty()) {
    item["variablesReference"] = add_list(variables_in(view, "", Part::kAll));
  }
  return item;
}

ValueView Variables::open(const Node& node, uint64_t start, uint64_t count) const {
  const auto view = [&](bool is_raw) {
    return view_of(*state_, hotspot::Value::of(node.object), {.limit = count, .raw = is_raw, .start = start});
  };
  // An atomic number or the like is opened to its fields, so that they can have breakpoints.
  ValueView opened = view(node.is_raw);
  if (is_plain(opened)) return view(true);
  return opened;
}

Json Variables::children(uint64_t reference, Part part, uint64_t start, uint64_t count) {
  Node& node = nodes_.at(reference);
  Json items = Json::array();
  const auto add_range = [&](const std::vector<Variable>& variables) {
    for (uint64_t at = start; at < variables.size() && (count == 0 || at - start < count); ++at)
      items.push_back(describe(variables[at]));
  };
  if (!node.object) {
    if (part != Part::kIndexed) add_range(node.variables);
    return items;
  }

  const uint64_t first = part == Part::kNamed ? 0 : node.first + std::min<uint64_t>(start, UINT32_MAX);
  const uint64_t limit = part == Part::kNamed ? 0 : count == 0 ? kUnaskedPage : std::min(count, kLargestPage);
  const ValueView view = open(node, first, limit);
  const bool is_page = is_indexed(view) && part != Part::kNamed;
  const bool is_whole = count == 0 && first == 0;
  const std::vector<Variable> variables = variables_in(view, node.path, is_page && !is_whole ? Part::kIndexed : part);
  if (is_page) {
    for (const Variable& variable : variables) items.push_back(describe(variable));
  } else {
    add_range(variables);
  }
  if (is_page && view.truncated && limit != count) {
    items.push_back({{"name", "..."},
                     {"value", fmt::format("from {} on", first + limit)},
                     {"variablesReference", nodes_.add({node.object, node.path, node.is_raw, first + limit})}});
  }
  node.variables.insert(node.variables.end(), variables.begin(), variables.end());
  return items;
}

DataId Variables::data_id(uint64_t reference, const std::string& name) {
  const Node& node = nodes_.at(reference);
  const Variable* found = nullptr;
  for (const Variable& variable : node.variables) {
    if (report::printable(variable.name) != name) continue;
    if (found != nullptr && found->view.slot_address != variable.view.slot_address)
      throw Error("several values here are called " + name);
    found = &variable;
  }
  if (found != nullptr && found->view.slot_owner)
    return data_id_of_slot(*state_, found->view.slot_owner, found->view.slot_address, found->way);
  if (found != nullptr) throw Error("only a field or an element of an object in the heap has a history");
  if (!node.object) throw Error("there is no variable " + name + " here");

  // A client need not have listed it.
  const std::string way = to_string(node.object) + (name.starts_with('[') ? "" : ".") + name;
  const analysis::Destination end = evaluate(*state_, analysis::Path::parse(way));
  if (end.holder() == nullptr) throw Error(name + " never changes");
  return data_id_of_slot(*state_, end.holder()->owner.address, end.holder()->slot.address, way);
}

}  // namespace heapreel::dap
