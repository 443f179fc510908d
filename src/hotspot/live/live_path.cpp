#include "hotspot/live/live_path.h"

#include <algorithm>

#include "base/utf16.h"

namespace heapreel::hotspot {
namespace {

constexpr format::Bytes kListClass = "java/util/ArrayList";
constexpr format::Bytes kMapClass = "java/util/HashMap";
constexpr format::Bytes kConcurrentMapClass = "java/util/concurrent/ConcurrentHashMap";
constexpr format::Bytes kForwardingNodeClass = "java/util/concurrent/ConcurrentHashMap$ForwardingNode";
constexpr format::Bytes kTreeBinClass = "java/util/concurrent/ConcurrentHashMap$TreeBin";

Address follow_link(const std::optional<LivePath::Slots>& link, LivePath::LinkReader read_link) {
  return link ? read_link(*link).value_or(Value{}).address() : Address();
}

LivePath::Slots part_of(LivePath::Slots all, uint32_t first, uint32_t count) {
  all.first = all.at(first).begin;
  all.count = count;
  return all;
}

}  // namespace

LivePath::LivePath(const LiveFields& fields, protocol::WatchPath watch) : fields_(fields), watch_(std::move(watch)) {
  for (protocol::PathStep& step : watch_.path.steps) {
    step.field = modified_utf8_from_utf8(step.field);
    class_names_.push_back(modified_utf8_from_utf8(text_before(class_names_.size())));
    hash_codes_.push_back(step.index.hash_codes());
  }
}

std::string_view LivePath::text_before(size_t step) const {
  const auto& steps = watch_.path.steps;
  return std::string_view(watch_.path.text).substr(0, step < steps.size() ? steps[step].start : std::string::npos);
}

bool LivePath::may_start_at(std::string_view class_name) const {
  for (size_t step = 1; step < watch_.path.steps.size(); ++step) {
    if (protocol::names_class(class_names_[step], class_name)) return true;
  }
  return false;
}

std::optional<LivePath::Start> LivePath::start_at(Address klass, std::string_view class_name) const {
  const auto& steps = watch_.path.steps;
  for (uint32_t step = 1; step < steps.size() && !steps[step].field.empty(); ++step) {
    if (protocol::names_class(class_names_[step], class_name) && fields_.static_field(klass, steps[step].field)) {
      return Start{step, class_names_[step] != class_name};
    }
  }
  return std::nullopt;
}

LivePath::End LivePath::follow(Address klass, Start start, LinkReader read_link) const {
  const auto& steps = watch_.path.steps;
  std::optional<Slots> slots = fields_.static_field(klass, steps[start.steps].field);
  if (!slots) return {{}, {text_before(start.steps), " is no longer loaded"}};
  for (size_t step = start.steps + 1; step < steps.size(); ++step) {
    const std::string_view so_far = text_before(step);
    if (slots->type != Type::kReference) return {{}, {so_far, " is a primitive, and holds nothing"}};
    const Address object = follow_link(slots, read_link);
    if (!object) return {{}, {so_far, " is null"}};

    if (steps[step].field.empty()) {
      slots = take_index(object, step, read_link);
      if (!slots) return {{}, {text_before(step + 1), ": there is no such index or key"}};
      continue;
    }
    size_t hidden = 0;
    for (; steps[step].field == "super" && step + 1 < steps.size(); ++step) ++hidden;
    slots = fields_.field(object, steps[step].field, hidden);
    if (!slots) return {{}, {text_before(step + 1), ": there is no such field"}};
  }
  return {slots};
}

std::optional<LivePath::Slots> LivePath::take_index(Address object, size_t step, LinkReader read_link) const {
  const uint32_t wanted = step + 1 == watch_.path.steps.size() ? watch_.elements : 1;
  for (const format::Bytes map : {kMapClass, kConcurrentMapClass}) {
    const auto table = fields_.field_of(map, object, "table");
    if (table) return wanted == 1 ? take_key(*table, step, read_link) : std::nullopt;
  }
  std::optional<Slots> all = fields_.elements(object);
  if (const auto size = all ? std::nullopt : fields_.field_of(kListClass, object, "size")) {
    all = fields_.elements(follow_link(fields_.field_of(kListClass, object, "elementData"), read_link));
    if (all) all->count = std::clamp<int64_t>(read_link(*size).value_or(Value{}).integer(), 0, all->count);
  }
  const protocol::Literal& index = watch_.path.steps[step].index;
  if (!all || index.kind != protocol::Literal::Kind::kInteger || index.number < 0 || index.number >= all->count) {
    return std::nullopt;
  }
  const auto first = static_cast<uint32_t>(index.number);
  return part_of(*all, first, std::min(wanted, all->count - first));
}

std::optional<LivePath::Slots> LivePath::take_key(const Slots& table_field, size_t step, LinkReader read_link) const {
  const Address table = follow_link(table_field, read_link);
  for (const uint32_t hash : hash_codes_[step]) {
    if (const auto value = search_bucket(table, hash ^ hash >> 16, step, read_link)) return value;
  }
  const auto buckets = fields_.elements(table);
  if (!hash_codes_[step].empty() || !buckets) return std::nullopt;

  // An enum constant's hash cannot be told from its name, so any bucket may come to hold it.
  if (!read_link(*buckets)) return std::nullopt;
  for (uint32_t index = 0; index < buckets->count; ++index) {
    if (const auto value = search_bucket(table, index, step, read_link)) return value;
  }
  return std::nullopt;
}

std::optional<LivePath::Slots> LivePath::search_bucket(Address table, uint32_t hash, size_t step,
                                                       LinkReader read_link) const {
  const auto buckets = fields_.elements(table);
  if (!buckets || buckets->count == 0 || buckets->type != Type::kReference) return std::nullopt;
  const Address head = follow_link(part_of(*buckets, hash & (buckets->count - 1), 1), read_link);
  if (const auto first = fields_.field_of(kTreeBinClass, head, "first")) {
    return search_chain(follow_link(first, read_link), step, read_link);
  }
  const Address larger = fields_.read(fields_.field_of(kForwardingNodeClass, head, "nextTable")).address();
  if (!larger) return search_chain(head, step, read_link);
  const auto larger_buckets = fields_.elements(larger);
  if (!larger_buckets || larger_buckets->count <= buckets->count) return std::nullopt;
  const auto value = search_bucket(larger, hash, step, read_link);
  return value || !hash_codes_[step].empty() ? value : search_bucket(larger, hash + buckets->count, step, read_link);
}

std::optional<LivePath::Slots> LivePath::search_chain(Address node, size_t step, LinkReader read_link) const {
  // Threads that share a map without a lock can tie a chain into a loop.
  constexpr int kLongestChain = 1 << 16;
  for (int length = 0; node && length < kLongestChain; ++length) {
    const auto key = fields_.field(node, "key");
    if (key && is_key(fields_.read(key).address(), watch_.path.steps[step].index)) {
      const auto value = fields_.field(node, "value");
      return value ? value : fields_.field(node, "val");
    }
    node = follow_link(fields_.field(node, "next"), read_link);
  }
  return std::nullopt;
}

bool LivePath::is_key(Address object, const protocol::Literal& key) const {
  using Kind = protocol::Literal::Kind;
  if (!object || key.kind == Kind::kNull) return !object && key.kind == Kind::kNull;
  const bool is_textual = key.kind == Kind::kString || key.kind == Kind::kCharacter || key.kind == Kind::kName;
  if (key.kind == Kind::kName) return fields_.has_text(fields_.enum_name(object), key.units);
  if (is_textual && fields_.has_text(object, key.units)) return true;
  const auto boxed = key.kind == Kind::kString ? std::nullopt : fields_.unbox(object);
  return boxed && !boxed->is_floating() && (boxed->type == Type::kBoolean) == (key.kind == Kind::kBoolean) &&
         static_cast<long double>(boxed->integer()) == key.number;
}

}  // namespace heapreel::hotspot
