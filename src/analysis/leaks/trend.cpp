#include "analysis/leaks/trend.h"

#include <algorithm>
#include <vector>

namespace heapreel::analysis {
namespace {

// A value above all before it.
struct NewHigh {
  size_t index;
  uint64_t gain;
};

uint64_t lower_median(std::vector<uint64_t> values) {
  std::sort(values.begin(), values.end());
  return values.empty() ? 0 : values[(values.size() - 1) / 2];
}

// Drops those that a pause, or their standing alone, sets apart from the growth that goes on.
void drop_earlier_rises(std::vector<NewHigh>& highs) {
  std::vector<uint64_t> gaps;
  for (size_t next = 1; next < highs.size(); ++next) gaps.push_back(highs[next].index - highs[next - 1].index);
  const uint64_t usual = lower_median(gaps);
  for (size_t gap = gaps.size(); gap-- > 0;) {
    const bool sets_apart = gaps[gap] > (gap == 0 ? usual : 2 * usual + 1);
    if (sets_apart && highs.size() - gap > 2) {
      highs.erase(highs.begin(), highs.begin() + static_cast<int64_t>(gap) + 1);
      return;
    }
  }
}

}  // namespace

size_t closing_steps(size_t values) {
  return std::max<size_t>((values - 1) / 4, 1);
}

std::optional<Trend> trend_of(std::span<const uint64_t> values, uint64_t least) {
  if (values.size() < 3) return std::nullopt;
  const size_t steps = values.size() - 1;
  std::vector<NewHigh> highs;
  std::vector<uint64_t> gains;
  uint64_t peak = values[0];
  uint64_t worst_fall = 0;
  for (size_t index = 1; index <= steps; ++index) {
    if (values[index] > peak) {
      highs.push_back({index, values[index] - peak});
      gains.push_back(highs.back().gain);
    }
    peak = std::max(peak, values[index]);
    worst_fall = std::max(worst_fall, peak - values[index]);
  }
  const uint64_t usual_gain = lower_median(gains);
  std::erase_if(highs, [&](const NewHigh& high) { return high.gain < usual_gain / 16; });
  if (highs.size() < (steps < 5 ? 2 : 3)) return std::nullopt;
  drop_earlier_rises(highs);

  // What grows in bursts may be between two of them.
  size_t closing = closing_steps(values.size());
  for (size_t next = 1; next < highs.size(); ++next)
    closing = std::max(closing, highs[next].index - highs[next - 1].index);
  closing = std::min(closing, steps / 2);
  const uint64_t before = *std::max_element(values.begin(), values.end() - static_cast<int64_t>(closing));
  const uint64_t needed =
      std::max({uint64_t{1}, usual_gain * closing_steps(values.size()) / 3, worst_fall, values.back() / 200});
  if (values.back() < before + needed) return std::nullopt;

  Trend trend{highs.front().index - 1, highs.front().index - 1};
  const auto is_dwarfed = [&](const NewHigh& high) { return high.gain < highs.front().gain / 4; };
  if (std::all_of(highs.begin() + 1, highs.end(), is_dwarfed)) ++trend.base;
  return values.back() >= values[trend.base] + least ? std::optional(trend) : std::nullopt;
}

}  // namespace heapreel::analysis
