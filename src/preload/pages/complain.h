#pragma once

#include <initializer_list>
#include <string_view>

#include "base/trouble.h"

namespace heapreel::preload {

// Writes "heapreel: ", the parts and the advice for `trouble` as one line on stderr. Safe in the handler.
void complain(std::initializer_list<std::string_view> parts, Trouble trouble = Trouble::kOther);

// The same, for an error that keeps the recorder from starting.
void complain_of_not_recording(const std::exception& error);

// From now on the first complaint also goes to the file that kTroubleFileVariable names, if it names one.
void use_trouble_file();

}  // namespace heapreel::preload
