#include "report/objects/listing.h"

#include <fmt/format.h>

#include "memory/memory.h"
#include "report/text.h"

namespace heapreel::report {

void warn_of_unreadable(uint64_t bytes) {
  if (bytes == 0) return;
  fmt::print(stderr, "heapreel: skipped {} that hold no readable objects, such as dead ones of unloaded classes\n",
             byte_size(bytes));
}

void warn_of_left_out(uint64_t bytes, std::string_view consequence) {
  if (bytes == 0) return;
  fmt::print(stderr, "heapreel: {} of garbage was left out of this state; {}{}\n", byte_size(bytes),
             memory::kHowToKeepGarbage, consequence);
}

void print_remainder(size_t count, size_t limit) {
  if (count > limit) fmt::print("... {} more (--limit shows them)\n", count - limit);
}

}  // namespace heapreel::report
