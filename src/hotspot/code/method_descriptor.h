#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace heapreel::hotspot {

// The slots of the operand stack that a value of this descriptor takes.
constexpr int slots_of(char letter) {
  return letter == 'V' ? 0 : letter == 'J' || letter == 'D' ? 2 : 1;
}

// What a call needs to know of a descriptor such as "(I[J)V". Safe in the handler.
struct MethodDescriptor {
  int argument_slots = 0;
  int result_slots = 0;
  // Equal for two lists of parameters that a method handle passes alike: all references are one kind, as are all
  // integers narrower than a long.
  uint64_t erased = 0;
  uint64_t erased_but_last = 0;

  // Nothing if the text is cut short or malformed.
  static constexpr std::optional<MethodDescriptor> parse(std::string_view text, bool has_receiver) {
    if (!text.starts_with('(')) return std::nullopt;
    MethodDescriptor descriptor;
    if (has_receiver) descriptor.add('L');
    for (size_t at = 1; at + 1 < text.size(); ++at) {
      if (text[at] == ')') {
        descriptor.result_slots = slots_of(text[at + 1]);
        return descriptor;
      }
      descriptor.add(text[at] == '[' ? 'L' : text[at]);
      while (at < text.size() && text[at] == '[') ++at;
      if (at < text.size() && text[at] == 'L') {
        while (at < text.size() && text[at] != ';') ++at;
      }
    }
    return std::nullopt;
  }

 private:
  constexpr void add(char letter) {
    const bool is_narrow = letter == 'Z' || letter == 'B' || letter == 'C' || letter == 'S';
    argument_slots += slots_of(letter);
    erased_but_last = erased;
    erased = erased * 131 + (is_narrow ? 'I' : letter);
  }
};

}  // namespace heapreel::hotspot
