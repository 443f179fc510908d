#include "attach/vm_settings.h"

#include <array>
#include <sstream>

#include "attach/refusal.h"
#include "base/trouble.h"

namespace heapreel::attach {
namespace {

// Their flags, and their names.
constexpr std::array<std::pair<const char*, const char*>, 5> kUnsupportedCollectors = {
    {{"UseZGC", "ZGC"},
     {"UseShenandoahGC", "Shenandoah"},
     {"UseConcMarkSweepGC", "CMS"},
     {"UseParNewGC", "ParNew"},
     {"UseEpsilonGC", "Epsilon"}}};

}  // namespace

// A line is as in "bool UseG1GC = true {product}", or has := in JDK 8 where the value is not the default.
std::string flag_value(const std::string& listing, const std::string& name) {
  const size_t start = listing.find(" " + name + " ");
  if (start == std::string::npos) return "";
  std::istringstream words(listing.substr(start, listing.find('\n', start) - start));
  std::string value;
  words >> value >> value;
  return words >> value && !value.starts_with('{') ? value : "";
}

VmSettings check_settings(const Listener& listener, const std::string& process_name) {
  const std::string flags = listener.run("VM.flags -all");
  const auto is_on = [&](const std::string& name) { return flag_value(flags, name) == "true"; };
  const auto refuse = [&](const std::string& what, Trouble trouble) {
    return Refusal(process_name + " runs with " + what + ", which is not supported", std::string(advice_for(trouble)));
  };
  for (const auto& [flag, name] : kUnsupportedCollectors) {
    if (is_on(flag)) throw refuse(std::string("the collector ") + name, Trouble::kUnsupportedCollector);
  }
  if (is_on("UseLargePages") && !is_on("UseTransparentHugePages"))
    throw refuse("explicit large pages", Trouble::kLargePages);
  if (!flag_value(flags, "AllocateHeapAt").empty()) throw refuse("its heap in a file", Trouble::kHeapInFile);
  if (flag_value(flags, "EnableDynamicAgentLoading") == "false")
    throw Refusal(process_name + " runs with -XX:-EnableDynamicAgentLoading", kRestartRemedy);

  // It ends as in "JDK 17.0.15".
  const std::string version = listener.run("VM.version");
  const std::string jdk = version.substr(version.rfind(' ') + 1);
  return {jdk.starts_with("8.") ? "1." + jdk : jdk,
          is_on("UseG1GC")         ? "G1"
          : is_on("UseParallelGC") ? "Parallel"
                                   : "Serial",
          std::strtoull(flag_value(flags, "MaxHeapSize").c_str(), nullptr, 10)};
}

}  // namespace heapreel::attach
