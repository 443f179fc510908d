#pragma once

#include <initializer_list>
#include <string_view>

namespace heapreel::preload {

// Writes "heapreel: " and the parts as one line on stderr. Safe in the handler.
void complain(std::initializer_list<std::string_view> parts);

}  // namespace heapreel::preload
