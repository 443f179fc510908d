#include "analysis/traces/trace_names.h"

#include <algorithm>

#include "hotspot/objects/java_text.h"

namespace heapreel::analysis {
namespace {

hotspot::Type traced_type(uint8_t number) {
  const auto type = static_cast<hotspot::Type>(number);
  if (type < hotspot::Type::kBoolean || type > hotspot::Type::kReference)
    throw DamageError("a traced slot is of no known type");
  return type;
}

TracedSite site_of(const format::TraceSite& record) {
  if (record.kind < format::StoreKind::kField || record.kind > format::StoreKind::kElement)
    throw DamageError("a traced site is of no known kind");
  TracedSite site{record.kind, StackFrame::of({.class_name = record.class_name,
                                               .method = record.method,
                                               .signature = record.signature,
                                               .source_file = record.source_file,
                                               .line = record.line,
                                               .bci = record.bci})};
  if (record.kind == format::StoreKind::kElement) return site;
  site.field_class = hotspot::class_display_name(record.field_class);
  site.field = hotspot::utf8_from_modified_utf8(record.field);
  site.type = traced_type(record.type);
  site.offset = record.offset;
  site.may_log_late = record.is_copy || record.method == "<init>";
  return site;
}

TracedClass class_of(const format::TraceClass& record) {
  for (const uint8_t type : {record.element_type, record.boxed_type}) {
    if (type != 0) traced_type(type);
  }
  TracedClass type{record, hotspot::class_display_name(record.name)};
  for (format::Bytes rest = record.ancestors; !rest.empty();) {
    const format::Bytes name = rest.substr(0, rest.find('\0'));
    type.ancestors.push_back(hotspot::class_display_name(name));
    rest.remove_prefix(std::min(rest.size(), name.size() + 1));
  }
  return type;
}

const auto& defined(const auto& table, auto key, const char* what) {
  const auto found = table.find(key);
  if (found == table.end())
    throw DamageError(std::string("a traced store names a ") + what + " that its epoch does not define");
  return found->second;
}

}  // namespace

bool TracedClass::extends(std::string_view class_name) const {
  return name == class_name || std::ranges::find(ancestors, class_name) != ancestors.end();
}

TraceNames::TraceNames(const format::Recording& recording, uint64_t epoch)
    : records_(recording.stream(epoch, format::Stream::kTraceNames)) {
  format::for_each_record(records_, [&](const format::AnyRecord& record) {
    if (record.is<format::TraceSite>()) {
      const auto site = record.as<format::TraceSite>();
      sites_[site.site] = site_of(site);
    } else if (record.is<format::TraceClass>()) {
      const auto type = record.as<format::TraceClass>();
      classes_[type.id] = class_of(type);
    } else if (record.is<format::TraceStack>()) {
      const auto stack = record.as<format::TraceStack>();
      stacks_[stack.key] = stack;
    }
  });
}

const TracedSite& TraceNames::site(uint32_t number) const {
  return defined(sites_, number, "site");
}

const TracedClass& TraceNames::type(uint32_t id) const {
  return defined(classes_, id, "class");
}

TraceNames::Stack TraceNames::stack(const TracedSite& site, uint64_t key) const {
  if (key != 0) {
    const format::TraceStack& record = defined(stacks_, key, "stack");
    if (!frames_) frames_.emplace(records_);
    std::vector<StackFrame> frames = frames_->resolve(record.frames);
    std::erase_if(frames, [](const StackFrame& frame) { return frame.is_probe(); });
    if (!frames.empty() && frames.front().is_in_method_of(site.frame)) {
      const format::Tier tier = frames.front().tier;
      frames.front() = site.frame;
      frames.front().tier = tier;
      return {std::move(frames), record.status};
    }
  }
  return {{site.frame}, format::StackStatus::kTruncated};
}

}  // namespace heapreel::analysis
