#pragma once

#include <jni.h>

#include <deque>
#include <mutex>
#include <set>
#include <unordered_set>

#include "base/mapping.h"
#include "classfile/probes.h"
#include "format/trace_records.h"
#include "hotspot/value.h"
#include "preload/marks/mark_conditions.h"

namespace heapreel::preload {

// Every bytecode that has a probe, and every method that should have had one. For any thread. Nothing is ever taken
// out, as old code may run on.
class SiteTable {
 public:
  struct Site {
    format::TraceSite record;
    std::string_view named_owner;  // The class that the bytecode names.
    jweak loader = nullptr;        // For a static field: that of the site's class, or null for the boot loader.
    uint64_t defined_in = 0;
  };

  // What a probe needs at each store.
  struct Hot {
    jweak mirror = nullptr;  // For a static field.
    const std::vector<const Condition*>* conditions = nullptr;
    hotspot::Type type{};

    static Hot of(hotspot::Type type, std::vector<const Condition*> conditions) {
      return {.conditions = conditions.empty() ? nullptr : new std::vector(std::move(conditions)), .type = type};
    }
  };

  // In the Java side's table, which otherwise holds 0 until a site is resolved, and then the field's offset.
  static constexpr int32_t kNotTraced = -1;

  // Nothing once the table is full.
  std::optional<uint32_t> add(const classfile::ClassFile& file, const classfile::Store& store, jweak loader);
  // The same, for one field that the clone() at site `call` fills.
  std::optional<uint32_t> add_copied(uint32_t call, std::string_view field, hotspot::Type type);
  Site site(uint32_t number);
  const Hot& hot(uint32_t number) const { return hot_.as<Hot>()[number]; }
  // Both return what the Java side's table then holds.
  int32_t resolve(uint32_t number, std::string_view field_class, uint32_t offset, const Hot& hot);
  int32_t dismiss(uint32_t number) { return publish(number, kNotTraced); }

  Address java_table() const { return Address::of(java_table_.as<int32_t>().data()); }
  // While it is off, probes stay in Java.
  void set_switch(bool is_on) { publish(0, is_on ? 1 : 0); }

  void note_untraced(std::string_view class_name, std::string_view method, std::string_view signature,
                     std::string_view reason);
  bool has_probes(std::string_view class_name, std::string_view method, std::string_view signature);
  bool has_probes_in(std::string_view class_name);

  // For another recording. Calls that are still running in old code must not log into it.
  void retire_all();
  bool is_retired(uint32_t number) const { return number < first_live_.load(std::memory_order_relaxed); }

  // Unless it is in this epoch's log already. False if there was no room.
  bool define(uint32_t number, uint64_t epoch, format::RecordSink& sink);
  void write_untraced(format::RecordSink& sink);

 private:
  static constexpr size_t kMaxSites = 1 << 21;
  using Method = std::array<std::string_view, 3>;

  std::string_view keep(std::string_view text) { return *texts_.emplace(text).first; }
  int32_t publish(uint32_t number, int32_t value);

  std::mutex mutex_;
  std::unordered_set<std::string> texts_;
  std::deque<Site> sites_{1};
  std::atomic<uint32_t> first_live_ = 0;
  std::set<Method> probed_;
  std::set<std::pair<Method, std::string_view>> untraced_;
  Mapping hot_{kMaxSites * sizeof(Hot), Mapping::Sharing::kBlankInChildren};
  Mapping java_table_{kMaxSites * sizeof(int32_t), Mapping::Sharing::kBlankInChildren};
};

}  // namespace heapreel::preload
