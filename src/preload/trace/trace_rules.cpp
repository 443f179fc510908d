#include "preload/trace/trace_rules.h"

#include <algorithm>

#include "base/utf16.h"
#include "preload/pages/complain.h"
#include "preload/rewriting/class_finder.h"

namespace heapreel::preload {
namespace {

// Classes of one name in several loaders share an entry, so their superclasses can seem to go round.
constexpr int kMostSuperclasses = 100;

bool has_item(const auto& items, const auto& item) {
  return std::ranges::find(items, item) != items.end();
}

}  // namespace

bool TraceRules::add(const protocol::TracePattern& pattern, const Condition* condition, uint64_t since_ns) {
  const std::lock_guard lock(mutex_);
  const auto is_same = [&](const Rule& rule) { return rule.typed == pattern.text() && rule.condition == condition; };
  if (std::ranges::any_of(rules_, is_same)) return false;
  const std::string_view field = pattern.field();
  rules_.push_back({.pattern = protocol::TracePattern::parse(modified_utf8_from_utf8(pattern.text())),
                    .typed = pattern.text(),
                    .condition = condition,
                    .since_ns = since_ns,
                    .may_be_class = condition == nullptr && (field.empty() || std::isupper(field[0] & 0xff) != 0)});
  reaches_jdk_ |= protocol::is_jdk_class(pattern.text());
  for (const auto& [name, known] : classes_) apply(rules_.size() - 1, name);
  wants_rescan_ = true;
  return true;
}

void TraceRules::forget_patterns() {
  const std::lock_guard lock(mutex_);
  rules_.clear();
  inherited_.clear();
  reaches_jdk_ = false;
  wants_rescan_ = false;
}

void TraceRules::note_class(ClassOutline outline) {
  const std::string name = dotted(outline.name);
  const std::lock_guard lock(mutex_);
  classes_[name] = {dotted(outline.super_name), std::move(outline.fields)};
  for (size_t rule = 0; rule < rules_.size(); ++rule) apply(rule, name);
  if (const auto claims = inherited_.find(name); claims != inherited_.end()) {
    for (const Inherited claim : std::vector(claims->second)) hand_up(claim, name, true);
  }
}

void TraceRules::apply(size_t rule, const std::string& class_name) {
  const protocol::TracePattern& pattern = rules_[rule].pattern;
  const bool is_whole = rules_[rule].condition == nullptr && pattern.takes_class(class_name);
  if (!is_whole && !pattern.takes_field_of(class_name)) return;
  rules_[rule].has_matched |= is_whole;
  rules_[rule].may_be_class |= is_whole;
  if (pattern.is_package()) return;
  hand_up({rule, is_whole}, class_name, true);
}

// `is_new` says that the class has yet to get its probes.
void TraceRules::hand_up(Inherited claim, std::string class_name, bool is_new) {
  Rule& rule = rules_[claim.rule];
  const bool starts_in_jdk = protocol::is_jdk_class(class_name);
  for (int depth = 0; depth < kMostSuperclasses && !class_name.empty(); ++depth, is_new = false) {
    // Or tracing a subclass of HashMap would trace every map.
    if (claim.is_whole && depth > 0 && (starts_in_jdk || protocol::is_jdk_class(class_name))) return;
    std::vector<Inherited>& claims = inherited_[class_name];
    const bool is_new_claim = !has_item(claims, claim);
    if (is_new_claim) claims.push_back(claim);
    const auto known = classes_.find(class_name);
    if (known == classes_.end()) return;
    const bool declares = claim.is_whole || has_item(known->second.fields, rule.pattern.field());
    if (declares) {
      rule.has_matched = true;
      reaches_jdk_ |= protocol::is_jdk_class(class_name);
      if (is_new_claim && !is_new) wants_rescan_ = true;
      if (!claim.is_whole) return;
    }
    class_name = known->second.super_name;
  }
}

bool TraceRules::takes(size_t rule, const std::string& class_name, std::string_view field) const {
  const protocol::TracePattern& pattern = rules_[rule].pattern;
  const bool is_its_field = pattern.field() == field;
  if (rules_[rule].condition == nullptr && pattern.takes_class(class_name)) return true;
  if (is_its_field && pattern.takes_field_of(class_name)) return true;
  const auto claims = inherited_.find(class_name);
  return claims != inherited_.end() && (has_item(claims->second, Inherited{rule, true}) ||
                                        (is_its_field && has_item(claims->second, Inherited{rule, false})));
}

bool TraceRules::takes_elements_in(std::string_view class_name) {
  const std::string name = dotted(class_name);
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(
      rules_, [&](const Rule& rule) { return rule.condition == nullptr && rule.pattern.takes_class(name); });
}

bool TraceRules::takes_copies_in(std::string_view class_name) {
  if (takes_elements_in(class_name)) return true;
  const std::lock_guard lock(mutex_);
  return inherited_.contains(dotted(class_name));
}

bool TraceRules::may_take(const classfile::FieldReference& field) {
  const std::lock_guard lock(mutex_);
  const auto may_have_field = [&](const Rule& rule) { return rule.may_be_class || rule.pattern.field() == field.name; };
  std::string name = dotted(field.owner);
  bool is_declarer = false;
  for (int depth = 0; depth < kMostSuperclasses && !is_declarer; ++depth) {
    const auto known = classes_.find(name);
    if (known == classes_.end()) break;
    is_declarer = has_item(known->second.fields, field.name);
    if (!is_declarer) name = known->second.super_name;
  }
  for (size_t rule = 0; rule < rules_.size(); ++rule) {
    if (takes(rule, name, field.name)) return true;
  }
  // A class that is not yet loaded may inherit the field from any other.
  return !is_declarer && !name.empty() && (reaches_jdk_ || !protocol::is_jdk_class(name)) &&
         std::ranges::any_of(rules_, may_have_field);
}

TraceRules::Verdict TraceRules::judge(std::string_view declaring_class, std::string_view field) {
  const std::string name = dotted(declaring_class);
  const std::lock_guard lock(mutex_);
  Verdict verdict;
  for (size_t rule = 0; rule < rules_.size(); ++rule) {
    if (!takes(rule, name, field)) continue;
    verdict.is_traced = true;
    if (rules_[rule].condition != nullptr) verdict.conditions.push_back(rules_[rule].condition);
  }
  return verdict;
}

void TraceRules::write_status(format::RecordSink& sink) {
  const std::lock_guard lock(mutex_);
  for (const Rule& rule : rules_) {
    if (rule.condition == nullptr) sink.put(format::TracePattern{rule.typed, false, rule.since_ns, rule.has_matched});
  }
}

bool TraceRules::has_matched(const Condition& condition) {
  const std::lock_guard lock(mutex_);
  return std::ranges::none_of(rules_,
                              [&](const Rule& rule) { return rule.condition == &condition && !rule.has_matched; });
}

void TraceRules::complain_of_unmatched() {
  const std::lock_guard lock(mutex_);
  for (const Rule& rule : rules_) {
    if (rule.has_matched) continue;
    NearestNames nearest;
    for (const auto& [name, known] : classes_) rule.pattern.offer(name, known.fields, nearest);
    complain({rule.condition == nullptr ? "--trace " : "--mark-when ", rule.typed, " matched nothing that was loaded",
              nearest.phrase()});
  }
}

}  // namespace heapreel::preload
