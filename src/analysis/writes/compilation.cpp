#include "analysis/writes/compilation.h"

namespace heapreel::analysis {
namespace {

// The most that the recorder writes.
constexpr size_t kMaxInlinedMethods = 2048;
constexpr size_t kMaxCompilationBytes = 512 << 10;

}  // namespace

Compilation::Compilation(format::Bytes method_records) : records(method_records) {
  if (records.size() > kMaxCompilationBytes) throw DamageError("a compilation takes more than 512 KiB");
  format::for_each_record(records, [&](const format::AnyRecord& record) {
    if (record.is<format::Site>()) sites.push_back({record.as<format::Site>(), static_cast<uint32_t>(methods.size())});
    if (!record.is<format::InlinedMethod>()) return;
    if (methods.size() == kMaxInlinedMethods) throw DamageError("a compilation has more than 2,048 methods");
    const auto method = record.as<format::InlinedMethod>();
    methods.push_back(StackFrame::of({.class_name = method.class_name,
                                      .method = method.method,
                                      .signature = method.signature,
                                      .source_file = method.source_file}));
  });
  const auto is_stray = [&](const Site& site) { return std::max(site.method, site.callee) >= methods.size(); };
  if (methods.empty() || std::any_of(sites.begin(), sites.end(), is_stray)) {
    throw DamageError("a compilation names a method that it does not define");
  }
}

std::optional<uint32_t> Compilation::method_of(const StackFrame& frame) const {
  std::optional<uint32_t> found;
  for (uint32_t index = 0; index < methods.size(); ++index) {
    if (!methods[index].is_in_method_of(frame)) continue;
    // Two loaders may each have a class of that name.
    if (found) return std::nullopt;
    found = index;
  }
  return found;
}

StreamCode::StreamCode(format::Bytes records) : frames_(records) {
  format::for_each<format::Compilation>(
      records, [&](const format::Compilation& each) { compilations_[each.id] = {each.method_records}; });
}

std::shared_ptr<const Compilation> StreamCode::compilation(uint32_t id) const {
  const auto found = compilations_.find(id);
  if (found == compilations_.end()) return nullptr;
  if (!found->second.decoded) found->second.decoded = std::make_shared<const Compilation>(found->second.records);
  return found->second.decoded;
}

}  // namespace heapreel::analysis
