#pragma once

// From the VM's encodings to valid UTF-8. Whatever is malformed, such as a lone surrogate, becomes U+FFFD.

#include <optional>
#include <string>
#include <string_view>

#include "hotspot/value.h"

namespace heapreel::hotspot {

std::string utf8_from_utf16(std::u16string_view units);
std::string utf8_from_modified_utf8(std::string_view bytes);

// "java/util/Map$Entry" gives "java.util.Map$Entry", and "[[I" gives "int[][]".
std::string class_display_name(std::string_view vm_name);
// "Ljava/lang/String;" gives "java.lang.String", and "I" gives "int".
std::string signature_display_name(std::string_view signature);

// "java.util.Map$Entry" gives "Map$Entry".
std::string_view without_package(std::string_view display_name);

}  // namespace heapreel::hotspot
