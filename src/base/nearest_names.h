#pragma once

#include <set>
#include <string>
#include <vector>

namespace heapreel {

// The names that a user may have meant by one that is wrong.
class NearestNames {
 public:
  // `spelling` is one way to type `name`.
  void consider(std::string_view typed, std::string_view spelling, std::string_view name);

  // Three at most, best first.
  std::vector<std::string> best() const;
  // As in "; did you mean total?". Empty if none is near.
  std::string phrase() const;

 private:
  std::set<std::pair<size_t, std::string>> ranked_;
};

}  // namespace heapreel
