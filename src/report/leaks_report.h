#pragma once

#include "analysis/leaks/leaks.h"
#include "report/text.h"

namespace heapreel::report {

// As in: thread "main", in a thread local. It is printable.
std::string holder_text(const analysis::LeakHolder& holder);
std::string trait_text(const analysis::CommonTrait& trait);
std::string changed_keys_text(const analysis::ChangedKeys& keys);

// Text stops after `limit` suspects; JSON has them all.
void print_leaks(const analysis::Leaks& leaks, Style style, size_t limit);

}  // namespace heapreel::report
