#pragma once

#include <optional>
#include <string>

#include "base/descriptor.h"

namespace heapreel::analysis {

// Results kept between commands, in a folder that only the user can read. Any of them may vanish at any time, and
// whatever goes wrong is just a miss.
class Cache {
 public:
  static constexpr uint64_t kMaxBytes = uint64_t{2} << 30;

  // One that keeps nothing.
  Cache() = default;
  // Takes a folder of its own within `parent`, once there is something to keep.
  explicit Cache(std::string parent, uint64_t max_bytes = kMaxBytes)
      : parent_(std::move(parent)), max_bytes_(max_bytes) {}
  // In HEAPREEL_CACHE unless that is "off", else in XDG_CACHE_HOME or ~/.cache.
  static Cache of_user();

  bool is_on() const { return !parent_.empty(); }
  // Exactly what was stored under the name, or nothing.
  std::optional<std::string> load(const std::string& name) const;
  // Makes room by dropping what was used longest ago.
  void store(const std::string& name, std::string_view content) const;

 private:
  std::string folder() const { return parent_ + "/graphs"; }
  Descriptor open_folder() const;
  void make_room(uint64_t bytes) const;

  std::string parent_;
  uint64_t max_bytes_ = 0;
};

}  // namespace heapreel::analysis
