#pragma once

// SQL ignores case, and Java does not. Where two names differ only in case, SQLite knows each by a cased name, which
// users neither type nor see.

#include <string>

namespace heapreel::sql {

// As SQLite does it: for ASCII only.
std::string fold_case(std::string_view name);

// The name, with a tail that tells which of its letters are capitals.
std::string cased_name(std::string_view name);
// Any text without those tails.
std::string without_case_tails(std::string text);

// In double quotes.
std::string quoted_name(std::string_view name);

}  // namespace heapreel::sql
