#pragma once

// What the commands that look at the objects of one state print.

#include "analysis/graph/histogram.h"
#include "analysis/graph/referrers.h"
#include "analysis/objects/value_view.h"
#include "report/text.h"

namespace heapreel::report {

void print_value(const analysis::ValueView& view, Style style);

// Text stops after `limit` lines; JSON has everything.
void print_histogram(const analysis::Histogram& histogram, Style style, size_t limit);
void print_instances(const analysis::State& state, const analysis::Instances& instances, Style style, size_t limit);
void print_referrers(Address address, const analysis::Referrers& referrers, Style style, size_t limit);

}  // namespace heapreel::report
