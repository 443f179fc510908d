#include "sql/tables/instance_table.h"

#include <algorithm>

#include "analysis/objects/subtypes.h"
#include "sql/tables/java_cells.h"
#include "sql/tables/object_table.h"
#include "sql/tables/sql_names.h"

namespace heapreel::sql {
namespace {

using hotspot::ClassInfo;
using hotspot::FieldInfo;

// Below SQLite's limit. field() reads the rest.
constexpr size_t kMostFields = 1990;

// Each field under a name of its own. One that a subclass hides is "super.x", as in a path, and one that the table's
// own columns hide is "this.address".
std::vector<std::pair<std::string, const FieldInfo*>> labelled_fields(const ClassInfo& type) {
  std::unordered_map<std::string_view, size_t> remaining;
  for (const FieldInfo* field : type.instance_fields) ++remaining[field->name];
  std::vector<std::pair<std::string, const FieldInfo*>> fields;
  for (const FieldInfo* field : type.instance_fields) {
    std::string label = field->name;
    for (size_t hiding = --remaining[field->name]; hiding > 0; --hiding) label.insert(0, "super.");
    const std::string folded = fold_case(label);
    if (folded == "address" || folded == "epoch" || folded == "class") label.insert(0, "this.");
    if (!field->injected) fields.emplace_back(std::move(label), field);
  }
  return fields;
}

Table::Shape shape_of(const analysis::State& state, const analysis::Classes& namesakes, bool with_subclasses) {
  const ClassInfo& first = *namesakes.front()->info;
  Table::Shape shape{.name = first.name + (with_subclasses ? "+" : ""),
                     .columns = {{.name = "address", .is_address = true}, {.name = "class", .is_hidden = true}},
                     .rows = 1e5,
                     .uses_matches = true};
  if (first.is_array()) shape.columns.push_back({"length"});
  for (const auto* type : namesakes) {
    for (const auto& [label, field] : labelled_fields(*type->info)) {
      const bool is_address = holds_only_addresses(state, *field);
      const auto known = std::ranges::find(shape.columns, label, &Column::name);
      if (known != shape.columns.end()) {
        known->is_address &= is_address;
      } else if (shape.columns.size() < kMostFields) {
        shape.columns.push_back({label, is_address});
      }
    }
  }
  return shape;
}

class InstanceTable final : public ObjectTable {
 public:
  InstanceTable(Heap& heap, const analysis::Classes& namesakes, bool with_subclasses)
      : ObjectTable(heap, shape_of(heap.anchor(), namesakes, with_subclasses)),
        class_name_(namesakes.front()->info->name),
        with_subclasses_(with_subclasses || analysis::is_interface(*namesakes.front()->info)) {}

 private:
  Fields fields_of(const ClassInfo& type) const {
    const ClassInfo* named = &type;
    while (named != nullptr && named->name != class_name_) named = named->super.get();
    const auto own_columns = std::span(shape().columns).subspan(kFirstOwnColumn);
    Fields fields(own_columns.size());
    if (named == nullptr) return fields;
    for (const auto& [label, field] : labelled_fields(*named)) {
      const auto column = std::ranges::find(own_columns, label, &Column::name);
      if (column != own_columns.end()) fields[column - own_columns.begin()] = field;
    }
    return fields;
  }

  Layouts layouts_in(const analysis::State& state) const override {
    const analysis::Classes named = state.classes().named(class_name_);
    Layouts layouts;
    for (const auto* type : named) layouts[type->info->klass] = fields_of(*type->info);
    if (!with_subclasses_ || named.empty()) return layouts;
    for (const Address klass : subtypes_of(state, named))
      layouts[klass] = fields_of(*state.classes().find(klass)->info);
    return layouts;
  }

  Cell own_cell(const analysis::State& state, const hotspot::Object& object, const Fields& fields,
                size_t column) const override {
    if (object.type->is_array()) return count_cell(object.length);
    if (fields[column] == nullptr) return {};
    const hotspot::ObjectReader& reader = state.objects();
    const auto value = reader.read(hotspot::ObjectReader::slot_of(object.address, *fields[column]));
    Cell cell = cell_of(heap(), reader, value);
    // An interface can hold the program's own subclass of an atomic. SQLite would turn its number into text here.
    const bool is_number = std::holds_alternative<int64_t>(cell) || std::holds_alternative<double>(cell);
    if (is_number && value && value->is_reference() && shape().columns[kFirstOwnColumn + column].is_address)
      return value->address();
    return cell;
  }

  std::string class_name_;
  bool with_subclasses_;
};

class AllObjectsTable final : public ObjectTable {
 public:
  explicit AllObjectsTable(Heap& heap)
      : ObjectTable(heap,
                    {.name = "objects",
                     .columns = {{"address", true}, {"class"}, {"bytes"}, {"length"}, {"loader", true}, {"value"}},
                     .rows = 1e7,
                     .uses_matches = true}) {}

 private:
  enum OwnColumn : size_t { kBytes, kLength, kLoader };

  Layouts layouts_in(const analysis::State& state) const override {
    Layouts layouts;
    for (const auto* type : state.classes().all()) layouts[type->info->klass];
    return layouts;
  }

  Cell own_cell(const analysis::State& state, const hotspot::Object& object, const Fields& /*fields*/,
                size_t column) const override {
    const hotspot::ObjectReader& reader = state.objects();
    if (column == kBytes) return count_cell(object.size);
    if (column == kLength) return object.type->is_array() ? count_cell(object.length) : Cell();
    if (column != kLoader) return cell_of(heap(), reader, hotspot::Value::of(object.address));
    const auto loader = reader.loader_of(reader.class_at(object.type->klass)->mirror);
    return loader ? Cell(loader->address) : Cell();
  }
};

}  // namespace

std::unique_ptr<Table> instance_table(Heap& heap, const analysis::Classes& namesakes, bool with_subclasses) {
  return std::make_unique<InstanceTable>(heap, namesakes, with_subclasses);
}

std::unique_ptr<Table> objects_table(Heap& heap) {
  return std::make_unique<AllObjectsTable>(heap);
}

}  // namespace heapreel::sql
