#include "preload/trace/site_table.h"

namespace heapreel::preload {
namespace {

// Each epoch restates them.
constexpr size_t kMostUntracedMethods = 2000;

format::StoreKind site_kind(classfile::Store::Kind kind) {
  using classfile::Store;
  return kind == Store::Kind::kElement  ? format::StoreKind::kElement
         : kind == Store::Kind::kStatic ? format::StoreKind::kStatic
                                        : format::StoreKind::kField;
}

}  // namespace

std::optional<uint32_t> SiteTable::add(const classfile::ClassFile& file, const classfile::Store& store, jweak loader) {
  const std::lock_guard lock(mutex_);
  if (sites_.size() == kMaxSites) return std::nullopt;
  const format::TraceSite record{
      .site = static_cast<uint32_t>(sites_.size()),
      .kind = site_kind(store.kind),
      .class_name = keep(file.name()),
      .method = keep(store.method),
      .signature = keep(store.method_descriptor),
      .source_file = keep(file.source_file()),
      .line = store.line,
      .bci = static_cast<int32_t>(store.bci),
      .field = keep(store.field.name),
      .type = static_cast<uint8_t>(hotspot::type_of_signature(store.field.descriptor).value_or(hotspot::Type{}))};
  sites_.push_back({record, keep(store.field.owner), loader});
  probed_.insert({record.class_name, record.method, record.signature});
  return record.site;
}

std::optional<uint32_t> SiteTable::add_copied(uint32_t call, std::string_view field, hotspot::Type type) {
  const std::lock_guard lock(mutex_);
  if (sites_.size() == kMaxSites || call >= sites_.size() || is_retired(call)) return std::nullopt;
  format::TraceSite record = sites_[call].record;
  record.site = static_cast<uint32_t>(sites_.size());
  record.field = keep(field);
  record.type = static_cast<uint8_t>(type);
  record.is_copy = true;
  sites_.push_back({record});
  return record.site;
}

SiteTable::Site SiteTable::site(uint32_t number) {
  const std::lock_guard lock(mutex_);
  return number < sites_.size() ? sites_[number] : Site{};
}

int32_t SiteTable::publish(uint32_t number, int32_t value) {
  if (number < kMaxSites) std::atomic_ref(java_table_.as<int32_t>()[number]).store(value);
  return value;
}

int32_t SiteTable::resolve(uint32_t number, std::string_view field_class, uint32_t offset, const Hot& hot) {
  const std::lock_guard lock(mutex_);
  format::TraceSite& record = sites_[number].record;
  // Another thread may have come first, and be using it.
  if (record.offset == 0) {
    record.field_class = keep(field_class);
    record.offset = offset;
    hot_.as<Hot>()[number] = hot;
  }
  return publish(number, static_cast<int32_t>(offset));
}

void SiteTable::note_untraced(std::string_view class_name, std::string_view method, std::string_view signature,
                              std::string_view reason) {
  const std::lock_guard lock(mutex_);
  if (untraced_.size() < kMostUntracedMethods)
    untraced_.insert({{keep(class_name), keep(method), keep(signature)}, keep(reason)});
}

bool SiteTable::has_probes(std::string_view class_name, std::string_view method, std::string_view signature) {
  const std::lock_guard lock(mutex_);
  return probed_.contains({class_name, method, signature});
}

bool SiteTable::has_probes_in(std::string_view class_name) {
  const std::lock_guard lock(mutex_);
  const auto first = probed_.lower_bound({class_name, "", ""});
  return first != probed_.end() && first->front() == class_name;
}

void SiteTable::retire_all() {
  const std::lock_guard lock(mutex_);
  first_live_ = static_cast<uint32_t>(sites_.size());
  probed_.clear();
  untraced_.clear();
}

bool SiteTable::define(uint32_t number, uint64_t epoch, format::RecordSink& sink) {
  const std::lock_guard lock(mutex_);
  Site& known = sites_[number];
  if (known.defined_in != epoch && sink.put(known.record)) known.defined_in = epoch;
  return known.defined_in == epoch;
}

void SiteTable::write_untraced(format::RecordSink& sink) {
  const std::lock_guard lock(mutex_);
  for (const auto& [method, reason] : untraced_)
    sink.put(format::UntracedMethod{method[0], method[1], method[2], reason});
}

}  // namespace heapreel::preload
