#pragma once

#include "protocol/path_syntax.h"

namespace heapreel::protocol {

// A comparison whose right side may be a path too. Only the tool can test those.
struct PathComparison {
  Comparison comparison;
  // It stands for the comparison's literal. A bare name is never a path, but an enum constant.
  std::optional<Path> other;

  // Throws Error.
  static PathComparison parse(std::string_view text);
};

}  // namespace heapreel::protocol
