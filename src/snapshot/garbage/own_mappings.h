#pragma once

// This process's mappings, from /proc/self/maps. Safe in the child.

#include <optional>
#include <string_view>

#include "base/address.h"
#include "base/function_ref.h"

namespace heapreel::snapshot {

struct OwnMapping {
  AddressRange range;
  bool is_private_data = false;  // It can be read and written, and is not shared.
  bool is_code = false;
  bool is_of_file = false;
};

// Only the line's first kMappingLineSize characters matter.
inline constexpr size_t kMappingLineSize = 80;
std::optional<OwnMapping> parse_mapping(std::string_view line);

// In address order. False if they cannot all be told, or once `visit` returns false.
bool for_each_own_mapping(FunctionRef<bool(const OwnMapping&)> visit);

}  // namespace heapreel::snapshot
