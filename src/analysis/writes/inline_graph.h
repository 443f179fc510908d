#pragma once

#include "analysis/writes/compilation.h"

namespace heapreel::analysis {

// The ways in which a compilation's methods can have been inlined into one another. It may have more than there are.
class InlineGraph {
 public:
  using Sites = std::vector<const Compilation::Site*>;

  // With all its sites. Borrows the compilation.
  explicit InlineGraph(const Compilation& compilation);

  // With only the sites on the straight way from one position to a later one, both included. Each is its inlined
  // frames, innermost first; an empty `from` is the start. Nothing if code may have come another way.
  std::optional<InlineGraph> between(std::span<const StackFrame> from, std::span<const StackFrame> to) const;

  const Sites& sites() const { return sites_; }

  // The frames that every way to any of `targets` has, innermost first. A frame whose line is in doubt has none, and
  // has candidates instead. Those of the innermost frame are the targets, which may be in methods inlined into it.
  std::vector<StackFrame> shared_stack(Sites targets) const;

 private:
  InlineGraph(const Compilation& compilation, Sites sites);

  void for_each_callee(const Compilation::Site& call, FunctionRef<void(uint32_t method)> visit) const;
  Sites calls_of(uint32_t method) const;
  // Empty if some method on the way has no known caller.
  std::vector<bool> methods_leading_to(const Sites& targets) const;
  // The method's own sites that are targets, or that lead to one. Empty if they cannot be told.
  Sites ways_from(uint32_t method, const Sites& targets) const;
  uint32_t innermost_shared_method(const Sites& targets) const;
  StackFrame frame_for(uint32_t method, const Sites& targets) const;

  const Compilation& compilation_;
  Sites sites_;
  std::vector<uint32_t> handle_methods_;
};

}  // namespace heapreel::analysis
