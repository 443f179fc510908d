#include "report/objects/listing.h"

#include <fmt/format.h>

#include "report/text.h"

namespace heapreel::report {

void warn_of_unreadable(uint64_t bytes) {
  if (bytes == 0) return;
  fmt::print(stderr, "heapreel: skipped {} that hold no readable objects, such as dead ones of unloaded classes\n",
             byte_size(bytes));
}

void print_remainder(size_t count, size_t limit) {
  if (count > limit) fmt::print("... {} more (--limit shows them)\n", count - limit);
}

}  // namespace heapreel::report
