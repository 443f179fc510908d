#include "analysis/writes/inline_graph.h"

#include <algorithm>

namespace heapreel::analysis {
namespace {

using format::SiteKind;

InlineGraph::Sites every_site_of(const Compilation& compilation) {
  InlineGraph::Sites sites;
  sites.reserve(compilation.sites.size());
  for (const Compilation::Site& site : compilation.sites) sites.push_back(&site);
  return sites;
}

bool are_all_in(uint32_t method, const InlineGraph::Sites& sites) {
  return std::all_of(sites.begin(), sites.end(), [&](const auto* site) { return site->method == method; });
}

}  // namespace

InlineGraph::InlineGraph(const Compilation& compilation) : InlineGraph(compilation, every_site_of(compilation)) {}

InlineGraph::InlineGraph(const Compilation& compilation, Sites sites)
    : compilation_(compilation), sites_(std::move(sites)) {
  for (uint32_t method = 1; method < compilation.methods.size(); ++method) {
    if (compilation.methods[method].class_name.starts_with("java.lang.invoke.")) handle_methods_.push_back(method);
  }
}

void InlineGraph::for_each_callee(const Compilation::Site& call, FunctionRef<void(uint32_t method)> visit) const {
  if (call.kind == SiteKind::kCall) visit(call.callee);
  if (call.kind == SiteKind::kHandleCall) std::for_each(handle_methods_.begin(), handle_methods_.end(), visit);
}

std::optional<InlineGraph> InlineGraph::between(std::span<const StackFrame> from,
                                                std::span<const StackFrame> to) const {
  std::vector<bool> is_taken(sites_.size());
  std::vector<bool> is_called(compilation_.methods.size());
  bool is_straight = true;
  // Calls at `onward` lead only to the next frame. Any other call may lead to all of its callee.
  const auto take = [&](const StackFrame& frame, int first, int last, std::array<int, 2> onward) {
    const std::optional<uint32_t> method = compilation_.method_of(frame);
    is_straight &= frame.bci >= 0;
    for (size_t index = 0; index < sites_.size(); ++index) {
      const Compilation::Site& site = *sites_[index];
      if (site.method != method || site.bci < first || site.bci > last) continue;
      is_straight &= site.kind != SiteKind::kJumpTarget || (site.bci == first && first > 0);
      is_taken[index] = true;
      if (site.bci != onward[0] && site.bci != onward[1])
        for_each_callee(site, [&](uint32_t callee) { is_called[callee] = true; });
    }
  };
  const auto onward_of = [](std::span<const StackFrame> frames) { return frames.size() > 1 ? frames.back().bci : -1; };

  // From the compiled method inwards, for as long as both are in the same call.
  for (; from.size() > 1 && to.size() > 1 && from.back().bci == to.back().bci &&
         from[from.size() - 2].is_in_method_of(to[to.size() - 2]);
       from = from.first(from.size() - 1), to = to.first(to.size() - 1)) {
    take(to.back(), to.back().bci, to.back().bci, {to.back().bci, -1});
  }
  const int start = from.empty() ? 0 : from.back().bci;
  if (to.empty() || start < 0 || start > to.back().bci) return std::nullopt;
  take(to.back(), start, to.back().bci, {onward_of(from), onward_of(to)});
  for (; from.size() > 1; from = from.first(from.size() - 1)) {
    const auto inner = from.first(from.size() - 1);
    take(inner.back(), inner.back().bci, INT32_MAX, {onward_of(inner), -1});
  }
  for (; to.size() > 1; to = to.first(to.size() - 1)) {
    const auto inner = to.first(to.size() - 1);
    take(inner.back(), 0, inner.back().bci, {onward_of(inner), -1});
  }
  if (!is_straight) return std::nullopt;

  for (bool grew = true; std::exchange(grew, false);) {
    for (size_t index = 0; index < sites_.size(); ++index) {
      if (!is_called[sites_[index]->method]) continue;
      is_taken[index] = true;
      for_each_callee(*sites_[index], [&](uint32_t callee) {
        grew |= !is_called[callee];
        is_called[callee] = true;
      });
    }
  }
  Sites taken;
  for (size_t index = 0; index < sites_.size(); ++index) {
    if (is_taken[index]) taken.push_back(sites_[index]);
  }
  return InlineGraph(compilation_, std::move(taken));
}

InlineGraph::Sites InlineGraph::calls_of(uint32_t method) const {
  const bool serves_handles = std::binary_search(handle_methods_.begin(), handle_methods_.end(), method);
  Sites calls;
  std::copy_if(sites_.begin(), sites_.end(), std::back_inserter(calls), [&](const Compilation::Site* site) {
    const bool leads_there =
        site->kind == SiteKind::kCall ? site->callee == method : site->kind == SiteKind::kHandleCall && serves_handles;
    return leads_there && site->method != method;
  });
  return calls;
}

std::vector<bool> InlineGraph::methods_leading_to(const Sites& targets) const {
  std::vector<bool> leads(compilation_.methods.size());
  for (Sites pending = targets; !pending.empty();) {
    const uint32_t method = pending.back()->method;
    pending.pop_back();
    if (leads[method]) continue;
    leads[method] = true;
    const Sites calls = calls_of(method);
    if (calls.empty() && method != Compilation::kRoot) return {};
    pending.insert(pending.end(), calls.begin(), calls.end());
  }
  return leads;
}

InlineGraph::Sites InlineGraph::ways_from(uint32_t method, const Sites& targets) const {
  if (are_all_in(method, targets)) return targets;
  const std::vector<bool> leads = methods_leading_to(targets);
  Sites ways;
  if (leads.empty()) return ways;
  for (const Compilation::Site* site : sites_) {
    if (site->method != method) continue;
    bool is_way = std::count(targets.begin(), targets.end(), site) != 0;
    for_each_callee(*site, [&](uint32_t callee) { is_way |= leads[callee]; });
    if (is_way) ways.push_back(site);
  }
  return ways;
}

// From the compiled method inwards, for as long as there is only one callee to go on with.
uint32_t InlineGraph::innermost_shared_method(const Sites& targets) const {
  if (are_all_in(targets.front()->method, targets)) return targets.front()->method;
  const std::vector<bool> leads = methods_leading_to(targets);
  uint32_t shared = Compilation::kRoot;
  for (size_t depth = 0; depth < leads.size(); ++depth) {
    bool ways_part = std::any_of(targets.begin(), targets.end(), [&](auto* site) { return site->method == shared; });
    std::optional<uint32_t> next;
    for (const Compilation::Site* site : sites_) {
      if (site->method != shared) continue;
      for_each_callee(*site, [&](uint32_t callee) {
        if (leads[callee] && callee != shared) ways_part |= std::exchange(next, callee).value_or(callee) != callee;
      });
    }
    if (ways_part || !next) break;
    shared = *next;
  }
  return shared;
}

StackFrame InlineGraph::frame_for(uint32_t method, const Sites& targets) const {
  std::vector<StackFrame> lines;
  for (const Compilation::Site* site : targets) {
    const auto is_its_line = [&](const StackFrame& line) {
      return line.line == site->line && line.is_in_method_of(compilation_.methods[site->method]);
    };
    if (std::any_of(lines.begin(), lines.end(), is_its_line)) continue;
    StackFrame& line = lines.emplace_back(compilation_.methods[site->method]);
    line.line = site->line;
    line.bci = site->bci;
  }
  if (lines.size() == 1 && targets.front()->method == method) return lines.front();
  StackFrame frame = compilation_.methods[method];
  frame.candidates = std::move(lines);
  return frame;
}

std::vector<StackFrame> InlineGraph::shared_stack(Sites targets) const {
  std::vector<StackFrame> stack;
  std::vector<bool> is_shown(compilation_.methods.size());
  while (!is_shown[Compilation::kRoot]) {
    uint32_t method = targets.empty() ? Compilation::kRoot : innermost_shared_method(targets);
    // Only methods that call each other lead back to one that is shown.
    if (is_shown[method]) method = Compilation::kRoot;
    is_shown[method] = true;
    stack.push_back(frame_for(method, stack.empty() ? targets : ways_from(method, targets)));
    targets = calls_of(method);
  }
  return stack;
}

}  // namespace heapreel::analysis
