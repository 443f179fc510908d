#include "dap/arguments.h"

#include <fmt/format.h>

#include "base/error.h"

namespace heapreel::dap {

Arguments::Arguments(const ClientJson& object, std::string_view name) : object_(&object) {
  if (!object.is_object()) throw Error(fmt::format("{} must be an object", name));
}

const ClientJson* Arguments::find(const char* key) const {
  const auto found = object_->find(key);
  return found == object_->end() || found->is_null() ? nullptr : &*found;
}

const ClientJson& Arguments::require(const char* key, bool (ClientJson::*is_right)() const noexcept,
                                     const char* type) const {
  const ClientJson* value = find(key);
  if (value == nullptr) throw Error(fmt::format("'{}' is missing", key));
  if (!(value->*is_right)()) throw Error(fmt::format("'{}' must be {}", key, type));
  return *value;
}

std::string Arguments::text(const char* key) const {
  return require(key, &ClientJson::is_string, "a string").get<std::string>();
}

uint64_t Arguments::number(const char* key) const {
  return require(key, &ClientJson::is_number_unsigned, "a whole number, and not negative").get<uint64_t>();
}

bool Arguments::flag(const char* key, bool otherwise) const {
  return has(key) ? require(key, &ClientJson::is_boolean, "true or false").get<bool>() : otherwise;
}

Arguments Arguments::object(const char* key) const {
  static const ClientJson kEmpty = ClientJson::object();
  const ClientJson* value = find(key);
  return {value != nullptr ? *value : kEmpty, fmt::format("'{}'", key)};
}

std::vector<Arguments> Arguments::objects(const char* key) const {
  std::vector<Arguments> items;
  if (!has(key)) return items;
  for (const ClientJson& item : require(key, &ClientJson::is_array, "an array"))
    items.emplace_back(item, fmt::format("each of '{}'", key));
  return items;
}

std::vector<std::string> Arguments::texts(const char* key) const {
  std::vector<std::string> items;
  if (!has(key)) return items;
  for (const ClientJson& item : require(key, &ClientJson::is_array, "an array")) {
    if (!item.is_string()) throw Error(fmt::format("each of '{}' must be a string", key));
    items.push_back(item.get<std::string>());
  }
  return items;
}

}  // namespace heapreel::dap
