#include "hotspot/objects/class_table.h"

#include <algorithm>

#include "hotspot/objects/java_text.h"

namespace heapreel::hotspot {
namespace {

// These bound the work on a corrupt table. Real hierarchies are a few dozen deep, and a class declares at most 65,535
// fields.
constexpr size_t kMaxDepth = 1000;
constexpr uint32_t kMaxInstanceSize = 64 << 20;
constexpr uint64_t kMaxFields = 1 << 26;

void classify(ClassInfo& info) {
  static const std::unordered_map<std::string_view, ClassKind> kKinds = {
      {"java.lang.Class", ClassKind::kMirror},       {"jdk.internal.vm.StackChunk", ClassKind::kStackChunk},
      {"java.lang.String", ClassKind::kString},      {"java.lang.Boolean", ClassKind::kBox},
      {"java.lang.Character", ClassKind::kBox},      {"java.lang.Byte", ClassKind::kBox},
      {"java.lang.Short", ClassKind::kBox},          {"java.lang.Integer", ClassKind::kBox},
      {"java.lang.Long", ClassKind::kBox},           {"java.lang.Float", ClassKind::kBox},
      {"java.lang.Double", ClassKind::kBox},         {"java.lang.Enum", ClassKind::kEnum},
      {"java.lang.ClassLoader", ClassKind::kLoader}, {"java.lang.ref.Reference", ClassKind::kReference}};
  if (info.super && !info.super->is_array()) {
    info.kind = info.super->kind;
    info.referent_strength = info.super->referent_strength;
  }
  if (const auto known = kKinds.find(info.name); known != kKinds.end()) info.kind = known->second;
  if (info.name == "java.lang.ref.Reference") info.referent_strength = Strength::kWeak;
  if (info.name == "java.lang.ref.SoftReference" || info.name == "java.lang.ref.FinalReference") {
    info.referent_strength = Strength::kSoft;
  }
}

void add_fields(ClassInfo& info, format::Bytes records) {
  format::for_each<format::Field>(records, [&](const format::Field& field) {
    if (const auto type = type_of_signature(field.signature)) {
      info.declared_fields.push_back({utf8_from_modified_utf8(field.name), std::string(field.signature), *type,
                                      field.offset, field.access_flags, field.injected, &info});
    }
  });
  if (info.super) info.instance_fields = info.super->instance_fields;
  for (const FieldInfo& field : info.declared_fields) {
    (field.is_static() ? info.static_fields : info.instance_fields).push_back(&field);
  }
  for (const FieldInfo* field : info.instance_fields) {
    if (field->type == Type::kReference) info.reference_fields.push_back(field);
  }
}

std::shared_ptr<const ClassInfo> build(const format::Class& record, std::shared_ptr<const ClassInfo> super) {
  auto info = std::make_shared<ClassInfo>();
  info->klass = record.klass;
  info->vm_name = record.name;
  info->name = class_display_name(record.name);
  info->super = std::move(super);
  info->access_flags = record.access_flags;
  info->loader_data = record.loader_data;
  info->element_klass = record.element;
  info->lacks_initialiser = record.lacks_initialiser;
  const Shape shape = Shape::of(record.layout_helper);
  info->base_size = shape.base_size <= kMaxInstanceSize ? shape.base_size : 0;
  info->element_type = shape.element;
  if (shape.is_array()) {
    info->kind = ClassKind::kArray;
  } else {
    classify(*info);
    add_fields(*info, record.field_records);
  }
  return info;
}

size_t depth_of(const ClassInfo* info) {
  size_t depth = 0;
  for (; info != nullptr; info = info->super.get()) ++depth;
  return depth;
}

// Each class lists its inherited fields too, so a few bytes of records can stand for very many.
void check_field_count(std::span<const format::Class> superclasses_first, const ClassTable& table) {
  std::unordered_map<Address, uint64_t> counts;
  uint64_t total = 0;
  for (const format::Class& record : superclasses_first) {
    const ClassTable::Entry* built = table.find(record.super);
    uint64_t count = built != nullptr && built->info ? built->info->instance_fields.size() : counts[record.super];
    format::for_each<format::Field>(record.field_records,
                                    [&](const format::Field& field) { count += field.is_static() ? 0 : 1; });
    total += counts[record.klass] = count;
    if (total > kMaxFields) throw DamageError("the class table has more than the limit of 67,108,864 fields");
  }
}

}  // namespace

bool ClassInfo::extends(std::string_view class_name) const {
  for (const ClassInfo* each = this; each != nullptr; each = each->super.get()) {
    if (each->name == class_name) return true;
  }
  return false;
}

const FieldInfo* ClassInfo::instance_field(std::string_view field_name) const {
  const auto found = std::find_if(instance_fields.rbegin(), instance_fields.rend(),
                                  [&](const FieldInfo* field) { return field->name == field_name; });
  return found == instance_fields.rend() ? nullptr : *found;
}

const FieldInfo* ClassInfo::static_field(std::string_view field_name) const {
  for (const ClassInfo* each = this; each != nullptr; each = each->super.get()) {
    for (const FieldInfo* field : each->static_fields) {
      if (field->name == field_name) return field;
    }
  }
  return nullptr;
}

void ClassTable::apply(format::Bytes records) {
  // A class may come before its superclass, so building waits until all have been seen.
  std::unordered_map<Address, format::Class> unbuilt;
  format::for_each_record(records, [&](const format::AnyRecord& record) {
    if (record.is<format::ClassReset>()) {
      entries_.clear();
      unbuilt.clear();
    } else if (record.is<format::Class>()) {
      const auto loaded = record.as<format::Class>();
      unbuilt[loaded.klass] = loaded;
      entries_[loaded.klass].info = nullptr;
    } else if (record.is<format::ClassAnchors>()) {
      const auto anchors = record.as<format::ClassAnchors>();
      if (const auto entry = entries_.find(anchors.klass); entry != entries_.end()) {
        entry->second.mirror = anchors.mirror;
        entry->second.constants = anchors.constants;
        entry->second.is_initialised = anchors.is_initialised;
      }
    } else if (record.is<format::ClassGone>()) {
      entries_.erase(record.as<format::ClassGone>().klass);
      unbuilt.erase(record.as<format::ClassGone>().klass);
    }
  });

  std::vector<format::Class> superclasses_first;
  while (!unbuilt.empty()) {
    std::vector<format::Class> lineage;
    for (auto next = unbuilt.begin(); next != unbuilt.end(); next = unbuilt.find(lineage.back().super)) {
      lineage.push_back(next->second);
      unbuilt.erase(next);
    }
    superclasses_first.insert(superclasses_first.end(), lineage.rbegin(), lineage.rend());
  }
  check_field_count(superclasses_first, *this);
  for (const format::Class& record : superclasses_first) {
    const Entry* super = find(record.super);
    if (super != nullptr && depth_of(super->info.get()) >= kMaxDepth) {
      throw DamageError("the class table has a hierarchy over 1000 classes deep");
    }
    entries_[record.klass].info = build(record, super != nullptr ? super->info : nullptr);
  }
}

const ClassTable::Entry* ClassTable::find(Address klass) const {
  const auto entry = entries_.find(klass);
  return entry == entries_.end() ? nullptr : &entry->second;
}

std::vector<const ClassTable::Entry*> ClassTable::select(FunctionRef<bool(const ClassInfo&)> wanted) const {
  std::vector<const Entry*> found;
  for (const auto& [klass, entry] : entries_) {
    if (wanted(*entry.info)) found.push_back(&entry);
  }
  std::sort(found.begin(), found.end(), [](auto* a, auto* b) { return a->info->klass < b->info->klass; });
  return found;
}

std::vector<const ClassTable::Entry*> ClassTable::named(std::string_view display_name) const {
  return select([&](const ClassInfo& type) { return type.name == display_name; });
}

std::vector<const ClassTable::Entry*> ClassTable::all() const {
  return select([](const ClassInfo&) { return true; });
}

}  // namespace heapreel::hotspot
