#include "hotspot/objects/object_reader.h"

#include <algorithm>

#include "base/covering.h"
#include "hotspot/objects/java_text.h"

namespace heapreel::hotspot {
namespace {

// With five levels of page tables. Staying below it keeps sums of addresses and sizes from wrapping.
constexpr Address kAddressSpaceEnd(uint64_t{1} << 56);

uint64_t raw_at(const char* bytes, uint32_t size) {
  return size == 4 ? format::item_at<uint32_t>({bytes, 4}, 0) : format::item_at<uint64_t>({bytes, 8}, 0);
}

}  // namespace

ObjectReader::ObjectReader(const memory::Memory& memory, const format::ObjectLayout& layout,
                           const format::HeapLayout& heap, const ClassTable& classes)
    : memory_(memory), model_(layout), heap_(heap), classes_(classes) {
  if (!model_.is_possible()) throw DamageError("the object layout has an impossible alignment or shift");
  if (!heap.spaces.empty() && heap.spaces.back().range.end > kAddressSpaceEnd) {
    throw DamageError("the heap lies outside a process's address space");
  }
}

const format::Space* ObjectReader::space_of(Address address) const {
  if (recent_space_ == nullptr || !recent_space_->range.contains(address)) {
    recent_space_ = covering(heap_.spaces, address);
  }
  return recent_space_;
}

bool ObjectReader::is_used(Address address) const {
  const format::Space* const space = space_of(address);
  return space != nullptr && covering(heap_.gaps, address) == nullptr &&
         !(space->kind == format::SpaceKind::kEden && memory_.is_left_out(address));
}

const ClassTable::Entry* ObjectReader::class_at(Address klass) const {
  auto& [recent, entry] = recent_classes_[klass.hash_byte()];
  if (entry == nullptr || recent != klass) entry = classes_.find(recent = klass);
  return entry;
}

std::optional<Object> ObjectReader::object_at(Address address) const {
  const format::Space* space = space_of(address);
  if (space == nullptr || (address.value & (layout().alignment - 1)) != 0) return std::nullopt;
  const ClassTable::Entry* entry = class_at(model_.klass_of(memory_, address));
  if (entry == nullptr) return std::nullopt;
  const ClassInfo* type = entry->info.get();
  const auto [size, length] = model_.measure(memory_, address, type->shape());
  if (size == 0 || size > space->range.end - address) return std::nullopt;
  return Object{address, type, size, length};
}

std::optional<uint32_t> ObjectReader::identity_hash(Address object) const {
  return model_.identity_hash(memory_.load_or_zero<uint64_t>(object));
}

const ClassTable::Entry* ObjectReader::mirrored_class(const Object& mirror) const {
  if (mirror.type->kind != ClassKind::kMirror) return nullptr;
  const ClassTable::Entry* entry = classes_.find(memory_.pointer(mirror.address + layout().mirror_klass_offset));
  // A dead mirror can name an address that another class has taken since.
  return entry != nullptr && entry->mirror == mirror.address ? entry : nullptr;
}

Slot ObjectReader::element(const Object& array, uint32_t index) const {
  const Type type = array.type->element_type;
  return {array.address + array.type->base_size + uint64_t{index} * size_of(type), type, nullptr, index};
}

std::optional<Slot> ObjectReader::slot_at(const Object& object, Address inside) const {
  const uint64_t offset = inside - object.address;
  if (object.type->is_array()) {
    const uint64_t index = (offset - object.type->base_size) / size_of(object.type->element_type);
    if (offset < object.type->base_size || index >= object.length) return std::nullopt;
    return element(object, index);
  }
  std::optional<Slot> found;
  for_each_slot(object, [&](const Slot& slot) {
    if (inside - slot.address < size_of(slot.type)) found = slot;
  });
  return found;
}

std::optional<Value> ObjectReader::field(const Object& object, std::string_view name) const {
  const FieldInfo* found = object.type->instance_field(name);
  return found == nullptr ? std::nullopt : read(slot_of(object.address, *found));
}

std::optional<Object> ObjectReader::object_field(const Object& object, std::string_view name) const {
  const auto value = field(object, name);
  return value && value->is_reference() ? object_at(value->address()) : std::nullopt;
}

std::optional<Object> ObjectReader::loader_of(Address mirror) const {
  const auto type = object_at(mirror);
  return type ? object_field(*type, "classLoader") : std::nullopt;
}

int64_t ObjectReader::integer_field(const Object& object, std::string_view name) const {
  return field(object, name).value_or(Value{}).integer();
}

void ObjectReader::for_each_slot(const Object& object, FunctionRef<void(const Slot&)> visit) const {
  for (uint32_t index = 0; index < object.length; ++index) visit(element(object, index));
  for (const FieldInfo* each : object.type->instance_fields) visit(slot_of(object.address, *each));
  if (const ClassTable::Entry* mirrored = mirrored_class(object)) {
    for (const FieldInfo* each : mirrored->info->static_fields) visit(slot_of(object.address, *each));
  }
}

void ObjectReader::visit_fields(const Object& object, std::span<const FieldInfo* const> fields,
                                FunctionRef<void(const Reference&)> visit) const {
  if (fields.empty()) return;
  // One read for the usual small object.
  std::array<char, 256> start;
  const uint64_t wanted = std::min<uint64_t>(object.size, start.size());
  const uint64_t held = memory_.read(object.address, start.data(), wanted) ? wanted : 0;
  const uint32_t width = size_of(Type::kReference);
  for (const FieldInfo* each : fields) {
    const uint64_t end = uint64_t{each->offset} + width;
    if (each->type != Type::kReference || end > object.size) continue;
    Reference reference{slot_of(object.address, *each)};
    const Value value = end <= held ? decode(Type::kReference, raw_at(&start[each->offset], width))
                                    : read(reference.slot).value_or(Value{});
    if (value.bits == 0) continue;
    reference.target = value.address();
    if (object.type->kind == ClassKind::kReference && each->declarer->name == "java.lang.ref.Reference") {
      if (each->name == "referent") reference.strength = object.type->referent_strength;
      if (each->name == "discovered") reference.strength = Strength::kSoft;  // The collector's own list.
    }
    visit(reference);
  }
}

void ObjectReader::visit_elements(const Object& array, FunctionRef<void(const Reference&)> visit) const {
  const uint32_t width = size_of(Type::kReference);
  std::array<char, kPageSize> page;
  for (uint32_t first = 0, count = 0; first < array.length; first += count) {
    const Address address = element(array, first).address;
    count = std::clamp<uint64_t>((kPageSize - address.page_offset()) / width, 1, array.length - first);
    if (!memory_.read(address, page.data(), size_t{count} * width)) continue;
    for (uint32_t index = 0; index < count; ++index) {
      if (const uint64_t raw = raw_at(&page[size_t{index} * width], width)) {
        visit({element(array, first + index), decode(Type::kReference, raw).address()});
      }
    }
  }
}

void ObjectReader::visit_stack(const Object& chunk, FunctionRef<void(const Reference&)> visit) const {
  const Address stack = chunk.address + chunk.type->base_size;
  const uint64_t end = model_.stack_words(memory_, chunk.address) * kWordSize;
  const uint32_t width = size_of(Type::kReference);
  // The first collection that meets a chunk compresses its references and marks them in the bitmap.
  const bool has_bitmap = (integer_field(chunk, "flags") & chunk_has_bitmap_) != 0;
  for (uint64_t offset = static_cast<uint32_t>(integer_field(chunk, "sp")) * kWordSize; offset < end; offset += width) {
    const Slot slot{stack + offset, Type::kReference, nullptr, static_cast<uint32_t>(offset / kWordSize)};
    const uint64_t bit = offset / width;
    if (has_bitmap && (memory_.load_or_zero<uint8_t>(stack + end + bit / 8) >> bit % 8 & 1) == 0) continue;
    Address target = read(slot).value_or(Value{}).address();
    if (!has_bitmap && offset % kWordSize == 0 && object_at(memory_.pointer(slot.address))) {
      target = memory_.pointer(slot.address);
    }
    if (has_bitmap ? static_cast<bool>(target) : object_at(target).has_value()) {
      visit({slot, target, Strength::kStrong, !has_bitmap});
    }
  }
}

void ObjectReader::for_each_reference(const Object& object, FunctionRef<void(const Reference&)> visit) const {
  if (object.type->is_array()) {
    if (object.type->element_type == Type::kReference) visit_elements(object, visit);
    return;
  }
  if (const ClassTable::Entry* mirrored = mirrored_class(object)) {
    visit_fields(object, mirrored->info->static_fields, visit);
  }
  visit_fields(object, object.type->reference_fields, visit);
  if (object.type->kind == ClassKind::kStackChunk) visit_stack(object, visit);
}

std::optional<std::u16string> ObjectReader::string_units(const Object& string, size_t max_length) const {
  if (string.type->kind != ClassKind::kString) return std::nullopt;
  const auto array = object_field(string, "value");
  const auto text =
      array ? Text::of(array->address, array->type->shape(), array->length, integer_field(string, "coder") != 0)
            : std::nullopt;
  return text ? units_of(*text, max_length) : std::nullopt;
}

std::optional<std::u16string> ObjectReader::units_of(const Text& text, size_t max_length) const {
  const size_t length = std::min<size_t>(text.length, max_length);

  // A piece at a time, as the length is only a claim until the bytes have been found.
  constexpr size_t kUnitsPerRead = 1 << 16;
  std::u16string units;
  for (size_t done = 0; done < length; done = units.size()) {
    units.resize(std::min(length, done + kUnitsPerRead));
    if (!text.read(memory_, done, std::span(units).subspan(done))) return std::nullopt;
  }
  return units;
}

std::optional<std::string> ObjectReader::text(const Object& string, size_t max_length) const {
  const auto units = string_units(string, max_length);
  return units ? std::optional(utf8_from_utf16(*units)) : std::nullopt;
}

std::optional<Value> ObjectReader::unbox(const Object& box) const {
  const auto value = box.type->kind == ClassKind::kBox ? field(box, "value") : std::nullopt;
  return value && !value->is_reference() ? value : std::nullopt;
}

std::optional<Object> ObjectReader::enum_name(const Object& constant) const {
  // Enum's own field comes first. Many an enum has another of that name.
  const auto& fields = constant.type->reference_fields;
  if (constant.type->kind != ClassKind::kEnum || fields.empty()) return std::nullopt;
  return object_at(read(slot_of(constant.address, *fields.front())).value_or(Value{}).address());
}

}  // namespace heapreel::hotspot
