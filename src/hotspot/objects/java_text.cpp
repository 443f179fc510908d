#include "hotspot/objects/java_text.h"

#include <algorithm>

#include "base/utf16.h"

namespace heapreel::hotspot {
namespace {

std::string dotted(std::string_view vm_name) {
  std::string name = utf8_from_modified_utf8(vm_name);
  std::replace(name.begin(), name.end(), '/', '.');
  // A hidden class's suffix, which Class.getName() sets off with a slash.
  if (const size_t suffix = name.rfind("+0x"); suffix != std::string::npos) name[suffix] = '/';
  return name;
}

}  // namespace

std::string utf8_from_utf16(std::u16string_view units) {
  std::string out(units.size() * 3, '\0');
  out.resize(to_utf8(units, out).size());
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
