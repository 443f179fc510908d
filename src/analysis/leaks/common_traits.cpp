#include "analysis/leaks/common_traits.h"

#include <fmt/format.h>

#include <algorithm>

#include "protocol/trace_pattern.h"

namespace heapreel::analysis {
namespace {

constexpr size_t kFewestToJudge = 5;
constexpr double kLeastShare = 0.8;
constexpr double kLeastContrast = 0.4;
constexpr int kTraitLevels = 2;

struct TraitCount {
  ValueView value;
  uint64_t piled = 0;
  uint64_t others = 0;
};

using TraitVisitor = FunctionRef<void(const std::string& field, const ValueView& value)>;

// Its own plain values, and those of the program's objects that it holds, as in "customer.region".
void for_each_trait(const State& state, Address address, const std::string& prefix, int levels, TraitVisitor visit) {
  const auto object = state.objects().object_at(address);
  if (!object) return;
  for (const hotspot::FieldInfo* field : object->type->instance_fields) {
    const auto value = state.objects().read(hotspot::ObjectReader::slot_of(address, *field));
    if (!value || field->injected || object->type->instance_field(field->name) != field) continue;
    const ValueView view = brief_view(state, *value);
    using enum ValueView::Kind;
    if (view.kind == kNull || view.kind == kPrimitive || view.kind == kString || view.kind == kName) {
      visit(prefix + field->name, view);
    } else if (view.kind == kUnopened && levels > 1 && !view.length && !protocol::is_jdk_class(view.type)) {
      for_each_trait(state, view.address, prefix + field->name + ".", levels - 1, visit);
    }
  }
}

bool is_default(const ValueView& value) {
  return value.kind == ValueView::Kind::kNull ||
         (value.kind == ValueView::Kind::kPrimitive && value.primitive.bits == 0);
}

}  // namespace

std::vector<CommonTrait> common_traits(const State& state, std::span<const Address> piled,
                                       std::span<const Address> others) {
  if (piled.size() < kFewestToJudge) return {};
  std::map<std::pair<std::string, std::string>, TraitCount> counts;
  const auto key_of = [](const std::string& field, const ValueView& value) {
    return std::pair(field, fmt::format("{} {} {}", static_cast<int>(value.kind), value.primitive.bits, value.text));
  };
  for (const Address address : piled) {
    for_each_trait(state, address, "", kTraitLevels, [&](const std::string& field, const ValueView& value) {
      TraitCount& count = counts[key_of(field, value)];
      if (count.piled++ == 0) count.value = value;
    });
  }
  for (const Address address : others) {
    for_each_trait(state, address, "", kTraitLevels, [&](const std::string& field, const ValueView& value) {
      if (const auto count = counts.find(key_of(field, value)); count != counts.end()) ++count->second.others;
    });
  }

  std::vector<CommonTrait> traits;
  const std::string& class_name = state.objects().object_at(piled[0]).value().type->name;
  for (const auto& [key, count] : counts) {
    CommonTrait trait{class_name, key.first, count.value,
                      static_cast<double>(count.piled) / static_cast<double>(piled.size())};
    if (!others.empty()) trait.others_share = static_cast<double>(count.others) / static_cast<double>(others.size());
    // With nothing to hold them against, only what somebody has set is worth a word.
    const bool stands_out =
        trait.others_share ? trait.share - *trait.others_share >= kLeastContrast : !is_default(count.value);
    if (trait.share >= kLeastShare && stands_out) traits.push_back(std::move(trait));
  }
  std::ranges::stable_sort(traits, std::greater(),
                           [](const CommonTrait& each) { return each.share - each.others_share.value_or(0); });
  return traits;
}

}  // namespace heapreel::analysis
