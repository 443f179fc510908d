#pragma once

// What the fuzz targets share. Bad input may end in an Error. Any other exception, a sanitizer's report, a large
// allocation or a long run is a finding.

#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/function_ref.h"

namespace heapreel::fuzz {

// Each target defines this.
void test_one(std::string_view input);

// False if `step` threw an Error.
bool attempt(FunctionRef<void()> step);

// Runs one of heapreel's commands in this process, as in {"get", "run.reel", "Shop.ORDERS", "--depth=3", "--json"}.
// False if it threw an Error.
bool run_command(const std::vector<std::string>& words);

// A path in a folder that lasts as long as this process.
std::string scratch_path(const std::string& name);
void write_scratch(const std::string& name, std::string_view content);

}  // namespace heapreel::fuzz
