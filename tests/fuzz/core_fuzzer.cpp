// The core reader: the container, the notes, the modules and their symbols, the search for a JVM, and the page diff.

#include "fuzz/samples.h"
#include "fuzz/target.h"

namespace heapreel::fuzz {

void test_one(std::string_view input) {
  [[maybe_unused]] static const bool written = (write_scratch("intact", sample_core("/lib/libsample.so")), true);
  write_scratch("core", input);
  const std::string core = scratch_path("core");
  // Keeps the search for mapped files to the scratch folder.
  const std::string sysroot = "--sysroot=" + scratch_path("");
  const std::string style = input.size() % 2 == 0 ? "" : "--json";

  if (!run_command({"diff", scratch_path("intact"), core, sysroot, style})) return;
  run_command({"diff", core, scratch_path("intact"), "--pages", sysroot, style});
  run_command({"read", core, "0x400ff0", "16", sysroot, style});
  run_command({"read", core, "0x400ff0", "4144", sysroot, style});
  run_command({"histogram", core, sysroot, style});
}

}  // namespace heapreel::fuzz
