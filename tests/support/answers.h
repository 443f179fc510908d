#pragma once

// Shorthands for questions about a recording's objects.

#include "support/jvm.h"

namespace heapreel::test {

inline Json value_at(const std::string& state, const std::string& path) {
  return ask({"get", state, path}).at("value");
}

inline uint64_t number_of(const Json& address) {
  return std::stoull(address.get<std::string>(), nullptr, 16);
}

// The first item whose `key` is `value`, or null.
inline Json item_with(const Json& list, const std::string& key, const Json& value) {
  for (const Json& item : list) {
    if (item.contains(key) && item[key] == value) return item;
  }
  return {};
}

// From each mark's name to its epoch.
inline Json epochs_of_marks(const std::string& recording) {
  Json epochs;
  for (const Json& epoch : ask({"epochs", recording})) {
    for (const Json& mark : epoch.at("marks")) epochs[mark.get<std::string>()] = epoch.at("epoch");
  }
  return epochs;
}

// Every mark's name, in order.
inline Words all_marks(const std::string& recording) {
  Words marks;
  for (const Json& epoch : ask({"epochs", recording})) marks = marks + epoch.at("marks").get<Words>();
  return marks;
}

// Whether stderr holds nothing, but perhaps for the line about a watch's busy page, which depends on speed.
inline bool is_quiet_but_for_heat(const std::string& err) {
  return err.empty() || (contains(err, "must trap every store to a busy page") && err.find('\n') == err.size() - 1);
}

// What heapreel says when it refuses.
inline std::string refusal(const Words& arguments) {
  return run_expecting(2, heapreel(arguments)).err;
}

}  // namespace heapreel::test
