#include "analysis/watch_log.h"

namespace heapreel::analysis {

std::vector<std::string> watched_paths(const format::Recording& recording) {
  std::vector<std::string> paths;
  for (format::Bytes rest = recording.run().watches; !rest.empty();) {
    paths.emplace_back(rest.substr(0, rest.find('\0')));
    rest.remove_prefix(std::min(rest.size(), paths.back().size() + 1));
  }
  return paths;
}

}  // namespace heapreel::analysis
