#include "hotspot/vm/class_reader.h"

#include <bit>

#include "base/hash.h"
#include "hotspot/compressed_stream.h"

namespace heapreel::hotspot {
namespace {

// These bound the work on corrupt or half-linked structures.
constexpr uint64_t kMaxSteps = 8'000'000;
constexpr uint32_t kMaxFields = 1 << 17;
constexpr int kMaxDimensions = 255;
constexpr int kMaxAncestors = 1000;

constexpr size_t kMaxSymbolSize = 1 << 16;
constexpr size_t kMaxInterfacesSize = kWordSize << 16;

}  // namespace

void ClassReader::for_each(FunctionRef<void(Address)> visit) const {
  uint64_t steps = 0;
  const auto visit_dimensions = [&](Address array) {
    for (int dimension = 0; array && dimension < kMaxDimensions; ++dimension, ++steps) {
      visit(array);
      array = memory_.pointer(array + higher_dimension_);
    }
  };

  // Arrays of references hang off their element class. Of the arrays in the tree only the primitive ones are new.
  const Address root = memory_.pointer(object_klass_);
  for (Address klass = root; klass && ++steps < kMaxSteps;) {
    const Shape own = shape(klass);
    if (!own.is_array()) {
      visit(klass);
      visit_dimensions(memory_.pointer(klass + array_classes_));
    } else if (!own.is_reference_array()) {
      visit_dimensions(klass);
    }

    Address next = own.is_array() ? Address() : memory_.pointer(klass + subclass_);
    for (; !next && klass && klass != root && ++steps < kMaxSteps; klass = memory_.pointer(klass + super_)) {
      next = memory_.pointer(klass + sibling_);
    }
    klass = next;
  }
}

void ClassReader::read_field_array(Address array, FunctionRef<void(const FieldInfo&)> visit) const {
  struct Entry {
    uint16_t flags, name, signature, initial_value, offset_low, offset_high;
  };
  constexpr uint32_t kSlots = sizeof(Entry) / 2;

  uint32_t end = std::min(memory_.load_or_zero<uint32_t>(array), kMaxFields * kSlots);
  for (uint32_t slot = 0; slot + kSlots <= end; slot += kSlots) {
    const auto entry = memory_.load<Entry>(array + array_data_ + slot * 2);
    if (!entry) return;
    if ((entry->flags & private_.entry_has_generic_signature) != 0) --end;
    visit({.name = entry->name,
           .signature = entry->signature,
           .offset = (uint32_t{entry->offset_high} << 16 | entry->offset_low) >> 2,
           .access_flags = entry->flags & 0x50dfU,
           .injected = (entry->flags & private_.entry_is_injected) != 0});
  }
}

void ClassReader::read_field_stream(Address array, FunctionRef<void(const FieldInfo&)> visit) const {
  CompressedStream stream(vm_, array + array_data_);
  uint32_t count = stream.number();
  count += stream.number();
  for (uint32_t index = 0; index < std::min(count, kMaxFields); ++index) {
    FieldInfo field{stream.number(), stream.number(), stream.number(), stream.number()};
    const uint32_t flags = stream.number();
    for (int extra = std::popcount(flags & private_.streamed_flags_with_values); extra > 0; --extra) stream.number();
    field.injected = (flags & private_.streamed_is_injected) != 0;
    if (!stream.ok()) return;
    visit(field);
  }
}

void ClassReader::for_each_field(Address klass, FunctionRef<void(const FieldInfo&)> visit) const {
  const Address array = memory_.pointer(klass + fields_);
  if (has_field_stream_) {
    read_field_stream(array, visit);
  } else {
    read_field_array(array, visit);
  }
}

Address ClassReader::field_symbol(Address klass, const FieldInfo& field, uint32_t index) const {
  return field.injected ? memory_.pointer(vm_symbols_ + index * kWordSize)
                        : metadata_.pool_symbol(metadata_.class_pool(klass), index);
}

std::optional<format::Bytes> ClassReader::interfaces(Address klass, std::span<char> room) const {
  if (!interfaces_) return std::nullopt;
  // An Array<Klass*> has its length, then its elements from the next word on.
  const Address array = memory_.pointer(klass + *interfaces_);
  const size_t size = array ? memory_.load_or_zero<uint32_t>(array) * size_t{kWordSize} : 0;
  if (size > room.size() || (size > 0 && !memory_.read(array + kWordSize, room.data(), size))) return std::nullopt;
  return format::Bytes(room.data(), size);
}

bool ClassReader::has_initialiser(Address klass) const {
  const Address methods = memory_.pointer(klass + methods_);
  for (uint32_t index = memory_.load_or_zero<uint16_t>(methods); index > 0; --index) {
    if (metadata_.symbol_equals(metadata_.method_name(memory_.pointer(methods + index * kWordSize)), "<clinit>"))
      return true;
  }
  return false;
}

format::Class ClassReader::describe(Address klass, std::span<char> scratch) const {
  NameBuffer class_name(scratch.first(kMaxSymbolSize));
  const std::span<char> field_names = scratch.subspan(kMaxSymbolSize, 2 * kMaxSymbolSize);
  const std::span<char> interface_room = scratch.subspan(3 * kMaxSymbolSize, kMaxInterfacesSize);
  format::BufferSink fields(scratch.subspan(3 * kMaxSymbolSize + kMaxInterfacesSize));

  format::Class description{.klass = klass,
                            .name = metadata_.symbol(metadata_.class_name(klass), class_name),
                            .super = memory_.pointer(klass + super_),
                            .layout_helper = layout_helper(klass),
                            .loader_data = memory_.pointer(klass + loader_data_)};
  if (arrays_have_flags_ || !shape(klass).is_array()) {
    description.access_flags = memory_.load_or_zero<uint16_t>(klass + access_flags_);
  }
  if (shape(klass).is_reference_array()) description.element = memory_.pointer(klass + element_);
  if (shape(klass).is_array()) return description;

  bool has_static_variables = false;
  for_each_field(klass, [&](const FieldInfo& field) {
    constexpr uint32_t kStatic = 0x8;
    constexpr uint32_t kFinal = 0x10;
    has_static_variables |= (field.access_flags & (kStatic | kFinal)) == kStatic;
    NameBuffer names(field_names);
    fields.put(format::Field{.name = metadata_.symbol(field_symbol(klass, field, field.name), names),
                             .signature = metadata_.symbol(field_symbol(klass, field, field.signature), names),
                             .offset = field.offset,
                             .access_flags = field.access_flags,
                             .injected = field.injected});
  });
  description.field_records = fields.bytes();
  description.lacks_initialiser = has_static_variables && !has_initialiser(klass);
  if (const auto list = interfaces(klass, interface_room)) {
    description.lists_interfaces = true;
    description.interfaces = *list;
  }
  return description;
}

format::ClassAnchors ClassReader::anchors(Address klass) const {
  const Address mirror = memory_.pointer(klass + mirror_);
  format::ClassAnchors anchors{.klass = klass,
                               .mirror = vm_.release().objects.mirror_is_in_handle ? memory_.pointer(mirror) : mirror};
  if (!shape(klass).is_array()) {
    const Address pool = metadata_.class_pool(klass);
    const Address handle =
        cache_constants_ ? memory_.pointer(pool + pool_cache_) + *cache_constants_ : pool + pool_constants_;
    anchors.constants = memory_.pointer(memory_.pointer(handle));
    anchors.is_initialised = memory_.load<uint8_t>(klass + init_state_) == initialised_;
  }
  return anchors;
}

uint64_t ClassReader::fingerprint(Address klass) const {
  // Addresses alone will not do: a loader's successor is often given the very same ones.
  std::array<char, 256> buffer;
  NameBuffer names(buffer);
  const int32_t helper = layout_helper(klass);
  const std::array<uint64_t, 5> parts = {metadata_.class_name(klass).value, memory_.pointer(klass + super_).value,
                                         memory_.pointer(klass + loader_data_).value, static_cast<uint64_t>(helper),
                                         Shape::of(helper).is_array() ? 0 : memory_.pointer(klass + fields_).value};
  return heapreel::hash(metadata_.symbol(metadata_.class_name(klass), names),
                        heapreel::hash(format::as_bytes(std::span(parts))));
}

Address ClassReader::find(format::Bytes name) const {
  Address found;
  for_each([&](Address klass) {
    if (!found && is_named(klass, name)) found = klass;
  });
  return found;
}

Address ClassReader::find_ancestor(Address klass, format::Bytes name) const {
  for (int depth = 0; klass && depth < kMaxAncestors; ++depth, klass = memory_.pointer(klass + super_)) {
    if (is_named(klass, name)) return klass;
  }
  return {};
}

std::optional<ClassReader::FieldPlace> ClassReader::find_field(Address klass, format::Bytes name, Scope scope,
                                                               size_t hidden) const {
  std::optional<FieldPlace> found;
  for (int depth = 0; !found && klass && layout_helper(klass) > 0 && depth < kMaxAncestors; ++depth) {
    for_each_field(klass, [&](const FieldInfo& field) {
      const bool is_static = format::Field{.access_flags = field.access_flags}.is_static();
      if (found || is_static != (scope == Scope::kStatic)) return;
      if (!metadata_.symbol_equals(field_symbol(klass, field, field.name), name) || hidden-- > 0) return;
      std::array<char, 1> letter;
      NameBuffer names(letter);
      const auto type = type_of_signature(metadata_.symbol(field_symbol(klass, field, field.signature), names));
      if (type) found = {klass, field.offset, *type};
    });
    klass = memory_.pointer(klass + super_);
  }
  return found;
}

uint32_t ClassReader::field_offset(Address klass, format::Bytes name) const {
  uint32_t offset = 0;
  for_each_field(klass, [&](const FieldInfo& field) {
    if (metadata_.symbol_equals(field_symbol(klass, field, field.name), name)) offset = field.offset;
  });
  return offset;
}

}  // namespace heapreel::hotspot
