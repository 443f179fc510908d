#include "preload/trace/class_catalog.h"

#include <algorithm>

namespace heapreel::preload {
namespace {

using hotspot::Type;

constexpr int kMostAncestors = 100;
constexpr std::array kBoxClasses = {"java/lang/Integer", "java/lang/Long",  "java/lang/Boolean", "java/lang/Character",
                                    "java/lang/Byte",    "java/lang/Short", "java/lang/Float",   "java/lang/Double"};

}  // namespace

ClassCatalog::Entry& ClassCatalog::add(Address klass, uint64_t fingerprint) {
  const auto name_of = [&](Address type) {
    std::array<char, 1024> buffer;
    hotspot::NameBuffer names(buffer);
    return std::string(vm_.metadata.symbol(vm_.metadata.class_name(type), names));
  };
  Entry& entry = entries_.emplace_back();
  entry.fingerprint = fingerprint;
  entry.name = name_of(klass);
  Address ancestor = vm_.classes.super_of(klass);
  for (int depth = 0; ancestor && depth < kMostAncestors; ++depth, ancestor = vm_.classes.super_of(ancestor))
    entry.ancestors += name_of(ancestor) + '\0';
  format::TraceClass& record = entry.record;
  record = {
      .id = static_cast<uint32_t>(entries_.size()), .klass = klass, .name = entry.name, .ancestors = entry.ancestors};

  using Scope = hotspot::ClassReader::Scope;
  if (const hotspot::Shape shape = vm_.classes.shape(klass); shape.is_array()) {
    record.element_type = static_cast<uint8_t>(shape.element);
    record.base_size = shape.base_size;
  } else if (const Address base = vm_.classes.find_ancestor(klass, "java/lang/Enum")) {
    record.is_enum = true;
    entry.content_offset = vm_.classes.field_offset(base, "name");
  } else if (std::ranges::find(kBoxClasses, entry.name) != kBoxClasses.end()) {
    const auto place =
        vm_.classes.find_field(klass, "value", Scope::kInstance, 0).value_or(hotspot::ClassReader::FieldPlace{});
    record.boxed_type = static_cast<uint8_t>(place.type);
    entry.content_offset = place.offset;
  }
  entry.has_content = record.element_type != 0 || entry.content_offset != 0 || entry.name == "java/lang/String";
  return entry;
}

const ClassCatalog::Entry& ClassCatalog::learn(Address klass) {
  const uint64_t fingerprint = vm_.classes.fingerprint(klass);
  const std::lock_guard lock(mutex_);
  Entry*& known = by_klass_[klass.value];
  if (known == nullptr || known->fingerprint != fingerprint) known = &add(klass, fingerprint);
  if (used_slots_.size() >= kSlots / 2) clear_slots();
  size_t slot = first_slot(klass);
  while (slots()[slot].entry != nullptr) slot = (slot + 1) % kSlots;
  std::atomic_ref(slots()[slot].entry).store(known, std::memory_order_release);
  used_slots_.push_back(slot);
  return *known;
}

void ClassCatalog::clear_slots() {
  for (const size_t slot : used_slots_) std::atomic_ref(slots()[slot].entry).store(nullptr);
  used_slots_.clear();
}

void ClassCatalog::doubt_all() {
  const std::lock_guard lock(mutex_);
  clear_slots();
}

bool ClassCatalog::define(uint32_t id, uint64_t epoch, format::RecordSink& sink) {
  if (id == 0) return true;
  const std::lock_guard lock(mutex_);
  Entry& entry = entries_[id - 1];
  if (entry.defined_in != epoch && sink.put(entry.record)) entry.defined_in = epoch;
  return entry.defined_in == epoch;
}

format::TraceReferent ClassCatalog::content_of(Address object, const Entry& type, TextBuffer& buffer) const {
  const memory::Memory& memory = vm_.structs.memory();
  const auto content = [&](Type as) {
    return vm_.model.read(memory, object + type.content_offset, as).value_or(hotspot::Value{});
  };
  if (type.record.element_type != 0) return {object, memory.load_or_zero<uint32_t>(object + vm_.model.header_size())};
  if (type.record.boxed_type != 0) return {object, content(static_cast<Type>(type.record.boxed_type)).bits};
  const auto text = objects_.text_of(type.record.is_enum ? content(Type::kReference).address() : object);
  // A text that cannot be read counts as one that is cut short.
  if (!text) return {object, 1};
  return {object, text->length, format::as_bytes(std::span(objects_.read(*text, buffer)))};
}

format::WatchedValue ClassCatalog::describe(hotspot::Value value, TextBuffer& buffer) {
  format::WatchedValue described{.type = static_cast<uint8_t>(value.type), .bits = value.bits};
  if (!value.is_reference() || !value.address()) return described;
  const Entry& type = entry_of(objects_.klass_of(value.address()));
  const auto content = type.has_content ? content_of(value.address(), type, buffer) : format::TraceReferent{};
  return format::describe_referent(value.address(), type.record, content);
}

}  // namespace heapreel::preload
