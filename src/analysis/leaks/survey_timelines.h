#pragma once

#include "analysis/state/timeline.h"

namespace heapreel::analysis {

// A timeline for each thread that is to survey states up to `last`, as none can serve two. That is `timeline` itself,
// alone, if cores or memory are short or the recording has changed since it was opened.
std::vector<std::shared_ptr<Timeline>> survey_timelines(const std::shared_ptr<Timeline>& timeline, uint64_t last);

}  // namespace heapreel::analysis
