#include "hotspot/objects/element_walk.h"

namespace heapreel::hotspot {
namespace {

// The nodes before a loop and in it, given the node where Floyd's two runners met.
uint64_t distinct_nodes(JdkObject first, JdkObject meeting, JdkName link) {
  uint64_t count = 1;
  for (; first.address() != meeting.address(); ++count) {
    first = first.field(link);
    meeting = meeting.field(link);
  }
  for (JdkObject node = first.field(link); node.address() != first.address(); node = node.field(link)) ++count;
  return count;
}

}  // namespace

Element ElementWalk::element(const JdkObject& owner, const std::optional<Slot>& slot) {
  const auto value = slot ? owner.reader().read(*slot) : std::nullopt;
  return {.value = value.value_or(Value{}), .owner = owner.object(), .slot = slot, .is_missing = !value};
}

Element ElementWalk::entry(const JdkObject& node, JdkName key, JdkName value) {
  Element result = element(node, node.slot(value));
  result.key = node.value(key);
  result.key_slot = node.slot(key);
  return result;
}

bool ElementWalk::give(const Element& element) {
  // Such a node is of another class than belongs here.
  if (!expect(element.slot || !element.is_missing)) return true;
  if (start_ > count_++) return true;
  has_stopped_ = !visit_(element);
  return !has_stopped_;
}

bool ElementWalk::follow(const JdkObject& first, JdkName link, FunctionRef<bool(const JdkObject&)> visit) {
  JdkObject node = first;
  JdkObject hare = first;
  uint64_t limit = UINT64_MAX;
  for (uint64_t visited = 0; node && visited < limit; ++visited) {
    if (!visit(node)) return false;
    node = node.field(link);
    if (!hare || limit != UINT64_MAX) continue;
    hare = (visited == 0 ? node : hare.field(link)).field(link);
    if (hare && hare.address() == node.address()) limit = distinct_nodes(first, node, link);
  }
  expect(!node.address());
  return true;
}

}  // namespace heapreel::hotspot
