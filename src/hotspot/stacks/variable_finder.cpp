#include "hotspot/stacks/variable_finder.h"

#include "hotspot/code/method_descriptor.h"

namespace heapreel::hotspot {
namespace {

format::Bytes signature_of(Type type) {
  if (type == Type::kReference) return "Ljava/lang/Object;";
  return type == Type::kLong ? "J" : type == Type::kFloat ? "F" : type == Type::kDouble ? "D" : "I";
}

}  // namespace

void VariableFinder::for_each_parameter(const MethodTables::Tables& tables, ParameterVisitor visit) {
  NameBuffer names(names_);
  const format::Bytes descriptor = metadata_.symbol(metadata_.pool_symbol(tables.pool, tables.signature), names);
  uint32_t slot = 0;
  if (!tables.is_static) visit(slot++, {});
  for (size_t begin = 1, end = 0; begin < descriptor.size() && descriptor[begin] != ')'; begin = end + 1) {
    for (end = begin; end + 1 < descriptor.size() && descriptor[end] == '[';) ++end;
    if (descriptor[end] == 'L') end = std::min(descriptor.find(';', end), descriptor.size() - 1);
    visit(slot, {&descriptor[begin], end + 1 - begin});
    slot += slots_of(descriptor[begin]);
  }
}

void VariableFinder::add_named(const MethodTables::Tables& tables, const Slots& slots, int32_t bci,
                               format::RecordSink& sink) {
  for (Address at = tables.variables.begin; at < tables.variables.end; at += sizeof(MethodTables::Variable)) {
    const auto entry = memory_.load_or_zero<MethodTables::Variable>(at);
    if (!slots.has(entry.slot) || bci < entry.start || bci >= entry.start + entry.length) continue;
    NameBuffer names(names_);
    const format::Variable variable{
        .slot = entry.slot,
        .name = metadata_.symbol(metadata_.pool_symbol(tables.pool, entry.name), names),
        .signature = metadata_.symbol(metadata_.pool_symbol(tables.pool, entry.descriptor), names),
        .is_receiver = entry.slot == 0 && !tables.is_static,
        .is_read_later = slots.is_set(slots.read_later, entry.slot)};
    const std::optional<Type> type = type_of_signature(variable.signature);
    if (type && (!slots.facts || slots.facts->type_of(entry.slot - slots.first) == widened(*type))) sink.put(variable);
  }
}

void VariableFinder::add_unnamed(const MethodTables::Tables& tables, const Slots& slots, format::RecordSink& sink) {
  if (!slots.facts) return;
  const auto add = [&](uint32_t slot, format::Bytes signature) {
    sink.put(format::Variable{.slot = slot,
                              .signature = signature.empty() ? signature_of(Type::kReference) : signature,
                              .is_receiver = signature.empty(),
                              .is_read_later = slots.is_set(slots.read_later, slot)});
  };
  // A slot that has been stored to may since serve a variable of another type.
  for_each_parameter(tables, [&](uint32_t slot, format::Bytes signature) {
    if (slots.has(slot) && slots.is_set(slots.facts->is_argument, slot)) add(slot, signature);
  });
  for (uint32_t slot = slots.first; slots.has(slot); ++slot) {
    const std::optional<Type> type = slots.facts->type_of(slot - slots.first);
    if (type && !slots.is_set(slots.facts->is_argument, slot)) add(slot, signature_of(*type));
  }
}

format::Bytes VariableFinder::variables_at(Address method, int32_t bci) {
  const AddressRange code = metadata_.bytecodes(method).value_or(AddressRange{});
  const MethodTables::Tables tables = tables_.of(method);
  if (bci < 0 || code.empty() || !memory_.read(code.begin, code_.data(), code.size())) return {};
  if (!tables.handlers.empty() && !memory_.read(tables.handlers.begin, handlers_.data(), tables.handlers.size()))
    return {};

  format::BufferSink sink(records_);
  const uint32_t slot_count = std::min(metadata_.max_locals(method), format::kMaxLocalSlots - 1);
  for (Slots slots; slots.first < slot_count; slots.first += SlotFlow::kSlots) {
    const SlotFlow::Method flowing{BytecodeReader({code_.data(), code.size()}),
                                   {handlers_.data(), tables.handlers.size() / sizeof(SlotFlow::Handler)},
                                   slots.first};
    SlotFlow::Facts on_entry{};
    for_each_parameter(tables, [&](uint32_t slot, format::Bytes signature) {
      if (slots.has(slot))
        on_entry.add_argument(slot - slots.first, type_of_signature(signature).value_or(Type::kReference));
    });
    slots.facts = flow_.facts_at(flowing, on_entry, bci);
    slots.read_later = slots.facts ? flow_.read_later(flowing, bci) : 0;
    if (tables.variables.empty()) {
      add_unnamed(tables, slots, sink);
    } else {
      add_named(tables, slots, bci, sink);
    }
  }
  return sink.bytes();
}

}  // namespace heapreel::hotspot
