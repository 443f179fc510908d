#include "format/used_pages.h"

#include <algorithm>

namespace heapreel::format {

void for_each_used_run(std::span<const Space> spaces, std::span<const Gap> gaps,
                       FunctionRef<void(AddressRange)> visit) {
  AddressRange run;
  const auto add = [&](AddressRange bytes) {
    if (bytes.empty()) return;
    if (bytes.begin.page_floor() > run.end || run.empty()) {
      if (!run.empty()) visit(run);
      run.begin = bytes.begin.page_floor();
    }
    run.end = bytes.end.page_ceiling();
  };

  auto gap = gaps.begin();
  for (const Space& space : spaces) {
    Address position = space.range.begin;
    for (; gap != gaps.end() && gap->range.begin < space.range.end; ++gap) {
      add({position, gap->range.begin});
      position = std::max(position, gap->range.end);
    }
    add({position, space.range.end});
  }
  if (!run.empty()) visit(run);
}

}  // namespace heapreel::format
