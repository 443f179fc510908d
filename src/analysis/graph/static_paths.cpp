#include "analysis/graph/static_paths.h"

#include <algorithm>
#include <numeric>

#include "analysis/state/reachability.h"

namespace heapreel::analysis {
namespace {

using hotspot::ClassInfo;
using hotspot::ClassKind;
using hotspot::Object;
using hotspot::ObjectReader;

// A longer path, as down a linked list, starts from an address instead.
constexpr size_t kMaxSteps = 16;
constexpr size_t kMaxKeyLength = 60;

// If the steps start by going through a list's or a map's insides to an element, writes that as a subscript. Returns
// how many steps that took.
size_t append_subscript(const ObjectReader& reader, std::string& path, std::span<const OwnedSlot> steps) {
  const OwnedSlot& first = steps.front();
  if (steps.size() < 2 || first.slot.field == nullptr || first.slot.field->is_static()) return 0;
  const std::string& declarer = first.slot.field->declarer->name;
  if (declarer == "java.util.ArrayList" && steps[1].slot.index < reader.integer_field(first.owner, "size")) {
    path += "[" + std::to_string(steps[1].slot.index) + "]";
    return 2;
  }
  if (declarer != "java.util.HashMap" && declarer != "java.util.LinkedHashMap" &&
      declarer != "java.util.concurrent.ConcurrentHashMap") {
    return 0;
  }
  for (size_t index = 1; index < steps.size() && is_map_part(*steps[index].owner.type); ++index) {
    const hotspot::FieldInfo* field = steps[index].slot.field;
    if (field == nullptr || (field->name != "value" && field->name != "val")) continue;
    const auto key = reader.object_field(steps[index].owner, "key");
    const std::string text = key ? key_text(reader, *key) : "";
    if (text.empty()) break;
    path += "[" + text + "]";
    return index + 1;
  }
  return 0;
}

}  // namespace

bool is_map_part(const ClassInfo& type) {
  return type.name.starts_with("java.util.HashMap$") || type.name.starts_with("java.util.LinkedHashMap$") ||
         type.name.starts_with("java.util.concurrent.ConcurrentHashMap$");
}

std::string key_text(const ObjectReader& reader, const Object& key) {
  if (key.type->name == "java.lang.Integer" || key.type->name == "java.lang.Long") {
    return std::to_string(reader.unbox(key).value_or(hotspot::Value{}).integer());
  }
  const auto text = reader.text(key, kMaxKeyLength + 1);
  const auto is_plain = [](char each) { return each >= ' ' && each <= '~' && each != '"' && each != '\\'; };
  return text && text->size() <= kMaxKeyLength && std::all_of(text->begin(), text->end(), is_plain) ? '"' + *text + '"'
                                                                                                    : "";
}

std::string path_through(const State& state, std::span<const OwnedSlot> steps) {
  const ObjectReader& reader = state.objects();
  const auto* start = reader.mirrored_class(steps.front().owner);
  std::string path = start != nullptr ? start->info->name : to_string(steps.front().owner.address);
  for (size_t index = 0; index < steps.size();) {
    if (const size_t taken = append_subscript(reader, path, steps.subspan(index))) {
      index += taken;
      continue;
    }
    const hotspot::Slot& next = steps[index++].slot;
    path += next.field != nullptr ? "." + next.field->name : "[" + std::to_string(next.index) + "]";
  }
  return path;
}

bool is_program_class(const State& state, const ClassInfo& type) {
  const auto* entry = state.classes().find(type.klass);
  const auto loader = entry != nullptr ? state.objects().loader_of(entry->mirror) : std::nullopt;
  if (!loader) return false;
  // The JDK also has modules in the application's loader, and loaders of its own for reflection.
  for (const std::string_view prefix : {"java.", "jdk.", "sun.", "com.sun.tools."}) {
    if (type.name.starts_with(prefix)) return false;
  }
  return !loader->type->name.ends_with("$PlatformClassLoader") && !loader->type->name.ends_with("$ExtClassLoader");
}

StaticPaths::StaticPaths(const State& state, const hotspot::AddressBitmap& wanted)
    : state_(state),
      wanted_(wanted),
      seen_(state.heap_layout()),
      classes_(state.heap_layout()),
      meter_(state.progress(), "naming changes", state.used_bytes()) {
  wanted.for_each([&](Address) { ++unfound_; });
  const auto classes = state.classes().all();
  for (const auto* type : classes) {
    in_program_[type->info.get()] = is_program_class(state, *type->info);
    classes_.insert(type->mirror);
  }

  for (const bool program : {true, false}) {
    const size_t first = nodes_.size();
    for (const auto* type : classes) {
      if (in_program_[type->info.get()] == program) add({type->mirror});
    }
    std::vector<Node> children;
    std::sort(put_off_.begin(), put_off_.end());
    for (const uint32_t index : std::exchange(put_off_, {})) {
      if (const auto object = state.objects().object_at(nodes_[index].object)) find_children(index, *object, children);
    }
    for (const Node& child : children) add(child);
    search(first, program);
  }
  size_t first = nodes_.size();
  for (const Root& root : roots_of(state)) add({root.object});
  search(first, false);
  first = nodes_.size();
  wanted.for_each([&](Address object) { add({object}); });
  search(first, false);
}

void StaticPaths::add(const Node& node) {
  if (!seen_.insert(node.object)) return;
  if (nodes_.size() == kNone) throw Error("cannot compare states of more than 4 billion objects");
  if (wanted_.contains(node.object)) --unfound_;
  nodes_.push_back(node);
}

// Until this, a node has its parent's holder.
std::optional<Object> StaticPaths::open(uint32_t index) {
  Node& node = nodes_[index];
  const auto object = state_.objects().object_at(node.object);
  if (!object) return std::nullopt;
  meter_.advance(object->size);
  const auto* mirrored = state_.objects().mirrored_class(*object);
  const ClassInfo* type = mirrored != nullptr ? mirrored->info.get() : object->type;
  if (in_program_[type] && (!type->is_array() || node.holder == nullptr)) node.holder = type;
  return object;
}

// Much of the JDK can be reached through these, and is not the program's for that.
bool StaticPaths::leads_into_jdk(const ClassInfo& type) {
  const auto [leads, is_new] = leads_into_jdk_.try_emplace(&type);
  if (is_new) {
    leads->second = !in_program_[&type] && (type.kind == ClassKind::kLoader || type.extends("java.lang.Thread") ||
                                            type.extends("java.lang.ThreadGroup") || type.name == "java.lang.Module");
  }
  return leads->second;
}

void StaticPaths::find_children(uint32_t index, const Object& object, std::vector<Node>& children) const {
  if (object.type->kind == ClassKind::kStackChunk) return;
  state_.objects().for_each_reference(object, [&](const hotspot::Reference& reference) {
    const hotspot::FieldInfo* field = reference.slot.field;
    const uint64_t slot = (reference.slot.address - object.address) / 4;
    if (reference.strength != hotspot::Strength::kStrong || slot > UINT32_MAX) return;
    if (field != nullptr && (field->injected || (object.type->kind == ClassKind::kMirror && !field->is_static())))
      return;
    // A class is a start, never a step.
    if (seen_.contains(reference.target) || classes_.contains(reference.target)) return;
    children.push_back({reference.target, nodes_[index].holder, index, static_cast<uint32_t>(slot)});
  });
}

// Breadth first. Each level is read in order of address, since a jump may cost a decompression.
void StaticPaths::search(size_t first, bool stay_in_program) {
  std::vector<uint32_t> level;
  std::vector<Node> children;
  while (first < nodes_.size()) {
    level.resize(nodes_.size() - first);
    std::iota(level.begin(), level.end(), std::exchange(first, nodes_.size()));
    if (unfound_ == 0) std::erase_if(level, [&](uint32_t index) { return !wanted_.contains(nodes_[index].object); });
    std::ranges::sort(level, {}, [&](uint32_t index) { return nodes_[index].object; });
    children.clear();
    for (const uint32_t index : level) {
      const auto object = open(index);
      if (object && stay_in_program && leads_into_jdk(*object->type)) {
        nodes_[index].holder = nullptr;
        put_off_.push_back(index);
      } else if (object && unfound_ > 0) {
        find_children(index, *object, children);
      }
    }
    std::ranges::stable_sort(children, {}, &Node::parent);
    for (const Node& child : children) add(child);
  }
}

void StaticPaths::for_each(FunctionRef<void(const Found&)> visit) const {
  for (uint32_t index = 0; index < nodes_.size(); ++index) {
    if (wanted_.contains(nodes_[index].object)) visit({nodes_[index].object, nodes_[index].holder, index});
  }
}

std::string StaticPaths::path(const Found& found, const OwnedSlot& last) const {
  const ObjectReader& reader = state_.objects();
  std::vector<OwnedSlot> steps = {last};
  for (const Node* node = &nodes_[found.node]; node->parent != kNone && steps.size() <= kMaxSteps;
       node = &nodes_[node->parent]) {
    const auto owner = reader.object_at(nodes_[node->parent].object);
    const auto held_in = owner ? reader.slot_at(*owner, owner->address + uint64_t{node->slot} * 4) : std::nullopt;
    if (!owner || !held_in) break;
    steps.push_back({*owner, *held_in});
  }
  if (steps.size() > kMaxSteps) steps.resize(1);
  std::reverse(steps.begin(), steps.end());
  return path_through(state_, steps);
}

}  // namespace heapreel::analysis
