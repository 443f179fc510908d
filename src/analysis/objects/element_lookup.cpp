#include "analysis/objects/element_lookup.h"

#include <fmt/format.h>

#include "analysis/objects/thread_locals.h"
#include "analysis/objects/value_order.h"
#include "hotspot/objects/java_text.h"
#include "hotspot/objects/plain_values.h"

namespace heapreel::analysis {
namespace {

using hotspot::Container;
using hotspot::Element;
using hotspot::ObjectReader;
using hotspot::Value;
using protocol::Literal;

constexpr const char* kMidChangeFailure = "not found, but the container is in the middle of a change, or damaged";

Lookup look_up_position(const Container& sequence, const Literal& index) {
  Lookup result{.is_usual = true};
  if (index.kind == Literal::Kind::kInteger && index.number >= 0 && index.number <= INT32_MAX) {
    const auto take = [&](const Element& element) {
      result.found = element;
      return false;
    };
    const auto condition = sequence.for_each(take, static_cast<uint64_t>(index.number));
    if (result.found) return result;
    if (condition == Container::Condition::kMidChange) return {.failure = kMidChangeFailure};
  }
  return {.failure = fmt::format("no such index, as the length is {}", sequence.size())};
}

class KeySearch {
 public:
  KeySearch(const ObjectReader& reader, const Container& container, const Literal& key, std::string_view typed)
      : reader_(reader),
        container_(container),
        is_map_(container.kind() == Container::Kind::kMap),
        key_(key),
        text_(key.kind == Literal::Kind::kString ? hotspot::utf8_from_utf16(key.units) : std::string(typed)),
        is_address_(typed.starts_with("0x")) {}

  Lookup run(bool is_thorough) {
    const auto look = [&](const Element& element) { return !is_match(element); };
    const std::vector<int32_t> hashes = key_.hash_codes();
    bool was_hashed = false;
    for (const int32_t hash : hashes) {
      if (!found_) was_hashed = container_.for_each_near(hash, look);
    }
    if (!found_) container_.descend([&](Value key) { return order_of(key); }, look);
    if (found_) return {.found = found_, .is_usual = true};

    auto condition = Container::Condition::kWhole;
    std::optional<Element> by_text;
    if (is_thorough || !was_hashed || is_address_ || !is_large_and_simple()) {
      condition = container_.for_each([&](const Element& element) {
        if (!by_text && has_text(key_of(element))) by_text = element;
        return look(element);
      });
    }
    if (found_) return {.found = found_, .is_usual = hashes.empty()};
    if (by_text) return {.found = by_text};
    return {.failure = condition == Container::Condition::kMidChange ? kMidChangeFailure
                       : is_map_                                     ? "the map has no such key"
                                                                     : "the set has no such element"};
  }

 private:
  Value key_of(const Element& element) const { return is_map_ ? element.key : element.value; }

  std::partial_ordering order_of(Value key) const {
    return compare(reader_, key, key_, Contents::kSimple).value_or(std::partial_ordering::unordered);
  }

  bool is_match(const Element& element) {
    if (std::is_eq(order_of(key_of(element)))) found_ = element;
    return found_.has_value();
  }

  // By its text and not its number, since the BigDecimals 1.0 and 1.00 are two keys.
  bool has_text(Value key) const {
    const auto object = reader_.object_at(key.address());
    const auto plain = object ? plain_value(reader_, *object, 0) : std::nullopt;
    return plain && plain->form != hotspot::PlainValue::Form::kText && plain->text == text_;
  }

  bool is_large_and_simple() const {
    constexpr uint64_t kSmallTable = 256;
    if (container_.size() <= kSmallTable) return false;
    std::optional<hotspot::Object> first;
    container_.for_each([&](const Element& element) {
      first = reader_.object_at(key_of(element).address());
      return !first;
    });
    return first && (first->type->kind == hotspot::ClassKind::kString || first->type->kind == hotspot::ClassKind::kBox);
  }

  const ObjectReader& reader_;
  const Container& container_;
  bool is_map_;
  const Literal& key_;
  std::string text_;
  bool is_address_;
  std::optional<Element> found_;
};

}  // namespace

Lookup look_up(const ObjectReader& reader, const Container& container, const Literal& index, std::string_view typed,
               bool is_thorough) {
  if (container.kind() == Container::Kind::kSequence) return look_up_position(container, index);
  return KeySearch(reader, container, index, typed).run(is_thorough);
}

Lookup look_up_thread(const State& state, const hotspot::Object& thread_local_object, const Literal& index) {
  const std::string name = hotspot::utf8_from_utf16(index.units);
  Lookup result;
  std::vector<std::string> threads;
  const auto look = [&](Address thread, Value value, const hotspot::Object& entry, const hotspot::Slot& slot) {
    const bool is_meant =
        index.kind == Literal::Kind::kInteger ? index.number == thread.value : thread_name(state, thread) == name;
    if (!is_meant) return;
    result.found = Element{.value = value, .owner = entry, .slot = slot};
    threads.push_back(to_string(thread));
  };
  for_each_thread_value(state, thread_local_object, look);
  if (threads.size() == 1) return result;
  if (threads.empty())
    return {.failure = "no such thread has a value, among the platform threads and the mounted ones"};
  return {.failure = fmt::format("several threads have that name, so give one of {}", fmt::join(threads, ", "))};
}

}  // namespace heapreel::analysis
