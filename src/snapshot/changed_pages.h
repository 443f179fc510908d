#pragma once

#include <utility>

#include "memory/live_memory.h"
#include "snapshot/child.h"

namespace heapreel::snapshot {

// In the child: visits each candidate in address order, with its content, wherever that lies.
void for_each_candidate(const ChildSetup& setup, const auto& visit) {
  const char* next_copy = setup.shared.copies.as<char>().data();
  setup.candidates.for_each_run([&](AddressRange run) {
    for (Address page = run.begin; page < run.end; page += kPageSize) {
      visit(page, setup.forked.test(page) ? static_cast<const char*>(memory::as_pointer(page))
                                          : std::exchange(next_copy, next_copy + kPageSize));
    }
  });
}

}  // namespace heapreel::snapshot
