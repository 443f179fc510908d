#include "base/nearest_names.h"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>

namespace heapreel {
namespace {

constexpr size_t kMaxSuggestions = 3;

// Levenshtein's, ignoring case.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t column = 1; column < row.size(); ++column) {
      const bool same = std::tolower(static_cast<uint8_t>(letter)) == std::tolower(static_cast<uint8_t>(b[column - 1]));
      const size_t best = std::min({row[column] + 1, row[column - 1] + 1, diagonal + (same ? 0 : 1)});
      diagonal = std::exchange(row[column], best);
    }
  }
  return row.back();
}

}  // namespace

void NearestNames::consider(std::string_view typed, std::string_view spelling, std::string_view name) {
  const size_t allowed = typed.size() / 4 + 1 + (typed.size() > 3 ? 1 : 0);
  if (std::max(typed.size(), spelling.size()) - std::min(typed.size(), spelling.size()) > allowed) return;
  if (const size_t distance = edit_distance(typed, spelling); distance <= allowed) ranked_.emplace(distance, name);
}

std::vector<std::string> NearestNames::best() const {
  std::vector<std::string> names;
  for (const auto& [distance, name] : ranked_) {
    if (names.size() == kMaxSuggestions || distance > ranked_.begin()->first + 1) break;
    if (std::count(names.begin(), names.end(), name) == 0) names.push_back(name);
  }
  return names;
}

std::string NearestNames::phrase() const {
  std::string text;
  for (const std::string& name : best()) text += (text.empty() ? "; did you mean " : " or ") + name;
  return text.empty() ? text : text + "?";
}

}  // namespace heapreel
