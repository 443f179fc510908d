#include "analysis/state/object_scanner.h"

namespace heapreel::analysis {

ObjectScanner::ObjectScanner(const State& state)
    : state_(state),
      model_(state.objects().model()),
      reference_size_(model_.size_of(hotspot::Type::kReference)),
      copies_(kPagesKept * kPageSize) {}

bool ObjectScanner::copy_page(Address address) {
  const format::Space* const space = state_.objects().space_of(address);
  if (space == nullptr) return false;
  space_ = space->range;
  const size_t index = address.value / kPageSize % kPagesKept;
  Page& page = pages_[index];
  if (page.address != address.page_floor()) page = {address.page_floor()};
  if (page.visits++ == kVisitsBeforeCopy && !page.is_copied) {
    PageMask left_out;
    page.is_copied = state_.memory().read_page(page.address, &copies_[index * kPageSize], left_out);
  }
  return page.is_copied;
}

bool ObjectScanner::scan_any(Address address, FunctionRef<void(const hotspot::Object&, uint32_t)> on_object,
                             FunctionRef<void(const hotspot::Reference&)> on_edge) {
  const auto object = state_.objects().object_at(address);
  if (!object) return false;
  on_object(*object, plan_for(object->type->klass)->number);
  for_each_edge(state_, *object, on_edge);
  return true;
}

const ObjectScanner::Plan* ObjectScanner::find_plan(Address klass) {
  using hotspot::ClassKind;
  if (const auto known = plans_.find(klass); known != plans_.end()) return &known->second;
  const auto* entry = state_.classes().find(klass);
  if (entry == nullptr) return nullptr;
  const hotspot::ClassInfo& type = *entry->info;
  const bool is_special =
      type.kind == ClassKind::kMirror || type.kind == ClassKind::kStackChunk || type.kind == ClassKind::kReference;
  Plan plan{&type, static_cast<uint32_t>(types_.size()), klass && !is_special && type.base_size >= model_.header_size(),
            type.shape(), entry->mirror};
  types_.push_back(&type);
  for (const hotspot::FieldInfo* field : type.reference_fields) {
    const bool fits = uint64_t{field->offset} + reference_size_ <= type.base_size;
    plan.is_usual &= fits && field->type == hotspot::Type::kReference && !type.is_array();
    plan.fields.emplace_back(field->offset, field);
  }
  return &plans_.emplace(klass, std::move(plan)).first->second;
}

}  // namespace heapreel::analysis
