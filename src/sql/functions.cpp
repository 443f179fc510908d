#include "sql/functions.h"

#include <algorithm>
#include <cmath>

#include "analysis/graph/tree_supply.h"
#include "analysis/identity/identity.h"
#include "analysis/state/state_operand.h"
#include "sql/sqlite_cells.h"
#include "sql/tables/java_cells.h"

namespace heapreel::sql {
namespace {

std::string text_argument(const Cell& cell, const char* what) {
  if (const auto* text = std::get_if<std::string>(&cell)) return *text;
  throw Error(std::string(what) + " must be a text in single quotes");
}

// As in get(0x7f3a10020).
std::string path_argument(const Cell& cell) {
  return std::holds_alternative<int64_t>(cell) ? to_string(address_in(cell)) : text_argument(cell, "a path");
}

// The item that `fits`, made from `parts` if there is none.
template <class Item, class... Parts>
Item& recent_item(std::list<Item>& items, size_t most, const auto& fits, const Parts&... parts) {
  const auto found = std::ranges::find_if(items, fits);
  if (found != items.end()) {
    items.splice(items.begin(), items, found);
    return items.front();
  }
  if (items.size() == most) items.pop_back();
  return items.emplace_front(parts...);
}

}  // namespace

struct Functions::Definition {
  const char* name;
  int arguments;
  bool takes_epoch;  // As one more.
  Cell (Functions::*body)(Arguments);
};

struct Functions::RetainedSizes {
  explicit RetainedSizes(const std::shared_ptr<OpenState>& open)
      : epoch(open->state().epoch()), tree(retained_tree(open->state(), analysis::Cache::of_user())) {}

  uint64_t epoch;
  analysis::RetainedTree tree;
};

// Between two states, in either direction.
struct Functions::Passage {
  Passage(std::shared_ptr<OpenState> first, std::shared_ptr<OpenState> second)
      : earlier(std::move(first)), later(std::move(second)), identity(earlier->state(), later->state()) {}

  std::shared_ptr<OpenState> earlier;
  std::shared_ptr<OpenState> later;
  analysis::Identity identity;
};

Functions::Functions(Heap& heap) : heap_(heap), paths_(heap) {}

Functions::~Functions() = default;

std::span<const Functions::Definition> Functions::definitions() {
  static constexpr std::array<Definition, 6> kDefinitions = {{{"get", 1, true, &Functions::get},
                                                              {"address_of", 1, true, &Functions::address_of},
                                                              {"field", 2, true, &Functions::field},
                                                              {"retained", 1, true, &Functions::retained},
                                                              {"follow", 3, false, &Functions::follow},
                                                              {"epoch_of", 1, false, &Functions::epoch_of}}};
  return kDefinitions;
}

std::vector<std::string> Functions::names() {
  std::vector<std::string> all;
  for (const Definition& definition : definitions()) all.emplace_back(definition.name);
  return all;
}

void Functions::add_to(sqlite3* connection) {
  using Binding = std::pair<Functions*, const Definition*>;
  for (const Definition& definition : definitions()) {
    for (int count = definition.arguments; count <= definition.arguments + (definition.takes_epoch ? 1 : 0); ++count) {
      sqlite3_create_function_v2(connection, definition.name, count, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                                 new Binding(this, &definition), &call, nullptr, nullptr,
                                 [](void* binding) { delete static_cast<Binding*>(binding); });
    }
  }
}

void Functions::call(sqlite3_context* context, int count, sqlite3_value** values) {
  const auto [self, definition] = *static_cast<std::pair<Functions*, const Definition*>*>(sqlite3_user_data(context));
  try {
    std::array<Cell, 3> cells;
    std::transform(values, values + count, cells.begin(), &cell_from);
    const Arguments arguments(cells.data(), count);
    if (std::ranges::any_of(arguments, &is_null)) return;
    Heap::Remarks& remarks = self->heap_.remarks();
    if (definition->takes_epoch && count == definition->arguments) remarks.without_epoch.insert(definition->name);
    const Cell result = (self->*definition->body)(arguments);
    remarks.gave_plain_address |= std::holds_alternative<Address>(result);
    set_result(context, result);
  } catch (const std::exception& error) {
    sqlite3_result_error(context, error.what(), -1);
  }
}

std::optional<uint64_t> Functions::epoch_in(const Cell& cell) const {
  if (const auto* time = std::get_if<std::string>(&cell))
    return analysis::resolve_time(heap_.require_recording("times").recording(), *time);
  const auto* whole = std::get_if<int64_t>(&cell);
  const double epoch = whole != nullptr ? static_cast<double>(*whole) : std::get<double>(cell);
  const bool exists = epoch == std::trunc(epoch) && epoch >= static_cast<double>(heap_.first_epoch()) &&
                      epoch <= static_cast<double>(heap_.last_epoch());
  return exists ? std::optional(static_cast<uint64_t>(epoch)) : std::nullopt;
}

std::shared_ptr<OpenState> Functions::state_in(Arguments arguments, size_t position) {
  const auto epoch = position < arguments.size() ? epoch_in(arguments[position]) : heap_.anchor().epoch();
  return epoch ? heap_.open(*epoch) : nullptr;
}

Cell Functions::get(Arguments arguments) {
  const auto open = state_in(arguments, 1);
  const auto value = open ? paths_.at_path(open->state(), path_argument(arguments[0])) : std::nullopt;
  return value ? cell_of(heap_, open->state().objects(), *value) : Cell();
}

Cell Functions::address_of(Arguments arguments) {
  const auto open = state_in(arguments, 1);
  const auto value = open ? paths_.at_path(open->state(), path_argument(arguments[0])) : std::nullopt;
  return value && value->is_reference() ? address_or_null(value->address()) : Cell();
}

Cell Functions::field(Arguments arguments) {
  const auto open = state_in(arguments, 2);
  const std::string name = text_argument(arguments[1], "a field's name");
  const auto value = open ? paths_.in_object(open->state(), address_in(arguments[0]), name) : std::nullopt;
  return value ? cell_of(heap_, open->state().objects(), *value) : Cell();
}

Cell Functions::retained(Arguments arguments) {
  const auto open = state_in(arguments, 1);
  const Address address = address_in(arguments[0]);
  if (!open || !address) return {};
  const auto fits = [&](const RetainedSizes& each) { return each.epoch == open->state().epoch(); };
  const RetainedSizes& sizes = recent_item(retained_, 2, fits, open);
  const analysis::NodeId node = sizes.tree.index.find(address);
  return node != analysis::kNoNode ? count_cell(sizes.tree.retained_bytes[node]) : Cell();
}

Cell Functions::follow(Arguments arguments) {
  const auto from = state_in(arguments, 1);
  const auto to = state_in(arguments, 2);
  const Address address = address_in(arguments[0]);
  if (!from || !to || !from->state().objects().object_at(address)) return {};
  if (from == to) return address;
  const bool is_forward = from->state().epoch() < to->state().epoch();
  const auto& earlier = is_forward ? from : to;
  const auto& later = is_forward ? to : from;
  const auto fits = [&](const Passage& each) {
    return each.earlier->state().epoch() == earlier->state().epoch() &&
           each.later->state().epoch() == later->state().epoch();
  };
  const analysis::Identity& identity = recent_item(passages_, 4, fits, earlier, later).identity;
  const analysis::Counterpart found = is_forward ? identity.forward(address) : identity.backward(address);
  if (found.address && found.evidence == analysis::Evidence::kShape)
    heap_.warn("follow() matched objects across a full collection by their contents, so some may be look-alikes");
  return address_or_null(found.address);
}

Cell Functions::epoch_of(Arguments arguments) {
  const auto epoch = epoch_in(arguments[0]);
  return epoch ? count_cell(*epoch) : Cell();
}

}  // namespace heapreel::sql
