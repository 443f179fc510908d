#include "analysis/leaks/heap_samples.h"

#include <algorithm>
#include <map>

namespace heapreel::analysis {

std::vector<ClassSeries> class_series(const std::vector<HeapSample>& samples) {
  std::map<std::string_view, ClassSeries> by_name;
  for (size_t index = 0; index < samples.size(); ++index) {
    for (const ClassUsage& usage : samples[index].classes) {
      ClassSeries& series = by_name[usage.name];
      if (series.bytes.empty())
        series = {usage.name, std::vector<uint64_t>(samples.size()), std::vector<uint64_t>(samples.size())};
      series.bytes[index] = usage.bytes;
      series.counts[index] = usage.count;
    }
  }
  std::vector<ClassSeries> all;
  all.reserve(by_name.size());
  for (auto& [name, series] : by_name) all.push_back(std::move(series));
  std::ranges::stable_sort(all, std::greater(), [](const ClassSeries& series) {
    const auto [least, most] = std::ranges::minmax(series.bytes);
    return most - least;
  });
  return all;
}

}  // namespace heapreel::analysis
