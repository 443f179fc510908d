#pragma once

#include "analysis/state/object_edges.h"

namespace heapreel::analysis {

// Gives what ObjectReader::object_at() and for_each_edge() do, several times as fast, to a caller that stays in a few
// pages for a while. It reads the usual object from a copy of its page, and leaves the others to those two.
class ObjectScanner {
 public:
  explicit ObjectScanner(const State& state);

  // Calls `on_object(object, type_number)`, and then `on_edge(reference)` for each edge. False if no object is there.
  template <class OnObject, class OnEdge>
  bool scan(Address address, const OnObject& on_object, const OnEdge& on_edge) {
    const char* const bytes = bytes_at(address);
    const Plan* const plan = bytes != nullptr ? plan_for(model_.klass_at(bytes)) : nullptr;
    if (plan != nullptr && plan->is_usual && scan_usual(address, bytes, *plan, on_object, on_edge)) return true;
    return scan_any(address, on_object, on_edge);
  }

  // The classes that it has met, by type number.
  const std::vector<const hotspot::ClassInfo*>& types() const { return types_; }

 private:
  // A page is copied only once it has been asked for so often, so that a scattered list costs no copies.
  static constexpr uint32_t kVisitsBeforeCopy = 2;
  static constexpr size_t kPagesKept = 64;

  struct Plan {
    const hotspot::ClassInfo* type = nullptr;
    uint32_t number = 0;
    bool is_usual = false;  // An array, or an instance with just its fields' strong references.
    hotspot::Shape shape;
    Address mirror;
    std::vector<std::pair<uint32_t, const hotspot::FieldInfo*>> fields;  // The references, with their offsets.
  };

  struct Page {
    Address address;
    uint32_t visits = 0;
    bool is_copied = false;
  };

  const char* bytes_at(Address address) {
    const size_t index = address.value / kPageSize % kPagesKept;
    const Page& page = pages_[index];
    if ((page.address != address.page_floor() || !page.is_copied || !space_.contains(address)) && !copy_page(address))
      return nullptr;
    const bool has_header = address.page_offset() <= kPageSize - hotspot::ObjectModel::kLargestHeader;
    const bool is_aligned = (address.value & (model_.layout().alignment - 1)) == 0;
    return has_header && is_aligned ? &copies_[index * kPageSize + address.page_offset()] : nullptr;
  }
  [[gnu::noinline]] bool copy_page(Address address);

  // Null if no class is loaded there.
  const Plan* plan_for(Address klass) {
    auto& [recent, plan] = recent_plans_[klass.hash_byte()];
    if (plan == nullptr || recent != klass) plan = find_plan(recent = klass);
    return plan;
  }
  [[gnu::noinline]] const Plan* find_plan(Address klass);

  [[gnu::noinline]] bool scan_any(Address address, FunctionRef<void(const hotspot::Object&, uint32_t)> on_object,
                                  FunctionRef<void(const hotspot::Reference&)> on_edge);

  Address reference_at(const char* slot) const {
    return model_.layout().compressed_oops ? model_.decompress(format::item_at<uint32_t>({slot, 4}, 0))
                                           : Address(format::item_at<uint64_t>({slot, 8}, 0));
  }

  // False, with nothing visited, if the page does not tell all.
  template <class OnObject, class OnEdge>
  bool scan_usual(Address address, const char* bytes, const Plan& plan, const OnObject& on_object,
                  const OnEdge& on_edge) const {
    using hotspot::Type;
    const uint64_t size = model_.size_at(bytes, plan.shape);
    const int32_t length = plan.shape.is_array() ? format::item_at<int32_t>({bytes + model_.header_size(), 4}, 0) : 0;
    // A length of 0 may be a word that was left out.
    if ((plan.shape.is_array() && length <= 0) || size > space_.end - address) return false;
    const bool has_references = plan.shape.is_reference_array() || !plan.fields.empty();
    if (has_references && size > kPageSize - address.page_offset()) return false;

    on_object(hotspot::Object{address, plan.type, size, static_cast<uint32_t>(length)}, plan.number);
    for (const auto& [offset, field] : plan.fields) {
      if (const Address target = reference_at(bytes + offset))
        on_edge(hotspot::Reference{{address + offset, Type::kReference, field}, target});
    }
    const uint32_t elements = plan.shape.is_reference_array() ? length : 0;
    for (uint32_t index = 0, offset = plan.shape.base_size; index < elements; ++index, offset += reference_size_) {
      if (const Address target = reference_at(bytes + offset))
        on_edge(hotspot::Reference{{address + offset, Type::kReference, nullptr, index}, target});
    }
    if (plan.mirror) on_edge(hotspot::Reference{{.type = Type::kReference, .index = kClassEdge}, plan.mirror});
    return true;
  }

  const State& state_;
  hotspot::ObjectModel model_;
  uint32_t reference_size_;
  AddressRange space_;  // Of the last object.
  std::array<Page, kPagesKept> pages_{};
  std::vector<char> copies_;
  std::unordered_map<Address, Plan> plans_;
  std::array<std::pair<Address, const Plan*>, 256> recent_plans_{};
  std::vector<const hotspot::ClassInfo*> types_;
};

}  // namespace heapreel::analysis
