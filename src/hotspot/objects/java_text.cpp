#include "hotspot/objects/java_text.h"

#include <algorithm>

#include "base/utf16.h"

namespace heapreel::hotspot {
namespace {

void append_utf8(std::string& out, uint32_t code) {
  const int trailing = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  constexpr uint32_t kLeads[] = {0, 0xc0, 0xe0, 0xf0};
  out += static_cast<char>(kLeads[trailing] | code >> 6 * trailing);
  for (int rest = trailing - 1; rest >= 0; --rest) out += static_cast<char>(0x80 | (code >> 6 * rest & 0x3f));
}

std::string dotted(std::string_view vm_name) {
  std::string name = utf8_from_modified_utf8(vm_name);
  std::replace(name.begin(), name.end(), '/', '.');
  // A hidden class's suffix, which Class.getName() sets off with a slash.
  if (const size_t suffix = name.rfind("+0x"); suffix != std::string::npos) name[suffix] = '/';
  return name;
}

}  // namespace

std::string utf8_from_utf16(std::u16string_view units) {
  std::string out;
  out.reserve(units.size());
  for (size_t at = 0; at < units.size(); ++at) {
    uint32_t code = units[at];
    if (code >> 10 == 0x36 && at + 1 < units.size() && units[at + 1] >> 10 == 0x37) {
      code = 0x10000 + ((code & 0x3ff) << 10 | (units[++at] & 0x3ff));
    } else if (code >> 11 == 0x1b) {
      code = kReplacementCharacter;
    }
    append_utf8(out, code);
  }
  return out;
}

std::string utf8_from_modified_utf8(std::string_view bytes) {
  const bool ascii = std::all_of(bytes.begin(), bytes.end(), [](char byte) { return (byte & 0x80) == 0; });
  return ascii ? std::string(bytes) : utf8_from_utf16(utf16_from_modified_utf8(bytes));
}

std::string signature_display_name(std::string_view signature) {
  const size_t dimensions = std::min(signature.find_first_not_of('['), signature.size());
  signature.remove_prefix(dimensions);
  const auto type = type_of_signature(signature);
  std::string name = !type                       ? "?"
                     : *type != Type::kReference ? name_of(*type)
                                                 : dotted(signature.substr(1, signature.find(';') - 1));
  for (size_t dimension = 0; dimension < dimensions; ++dimension) name += "[]";
  return name;
}

std::string class_display_name(std::string_view vm_name) {
  return vm_name.starts_with('[') ? signature_display_name(vm_name) : dotted(vm_name);
}

std::string_view without_package(std::string_view display_name) {
  return display_name.substr(display_name.rfind('.') + 1);
}

}  // namespace heapreel::hotspot
