#pragma once

#include <string>

namespace heapreel::report {

// What `export --json` and `report --json` print.
void print_exported_json(const std::string& path, const std::string& format);

}  // namespace heapreel::report
