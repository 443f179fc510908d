#include "preload/marks/hook_placer.h"

#include <algorithm>

#include "preload/marks/test_frameworks.h"
#include "preload/pages/complain.h"
#include "protocol/trace_pattern.h"

namespace heapreel::preload {
namespace {

using classfile::Member;
using RuleKind = MarkRule::Kind;

bool names(const MarkRule& rule, std::string_view class_name) {
  if (rule.kind == RuleKind::kUncaught) return class_name == "java/lang/Thread";
  if (rule.kind == RuleKind::kTests) return runs_tests(class_name);
  return protocol::names_class(rule.pattern.class_name, dotted(class_name));
}

// What a test changes in such a class can be told from what the class's initialiser did only by a state between them.
bool may_be_polluted(std::string_view class_name) {
  const std::string name = dotted(class_name);
  return !protocol::is_jdk_class(name) && !protocol::is_test_tool_class(name);
}

std::vector<classfile::Hook> hooks_of(const MarkRule& rule, const classfile::ClassFile& file, const Member& method) {
  using Place = classfile::Hook::Place;
  using Subject = classfile::Hook::Subject;
  const auto hook_if = [&](bool is_wanted, Place place, Subject subject, HookEvent event) {
    return std::vector<classfile::Hook>(is_wanted ? 1 : 0, {place, subject, HookSite{event, rule.index}.number()});
  };
  if (rule.kind == RuleKind::kUncaught) {
    return hook_if(method.name == "dispatchUncaughtException" && method.descriptor == "(Ljava/lang/Throwable;)V",
                   Place::kEntry, Subject::kFirstArgument, HookEvent::kUncaught);
  }
  // Every instance, of a subclass too, passes through one constructor that does not delegate.
  if (rule.kind == RuleKind::kThrow) {
    return hook_if(method.name == "<init>" && !delegates(file, method), Place::kReturn, Subject::kReceiver,
                   HookEvent::kExceptionMade);
  }
  if (rule.kind == RuleKind::kEntry) {
    return hook_if(method.name == rule.pattern.method && (method.flags & Member::kBridgeFlag) == 0, Place::kEntry,
                   Subject::kNull, HookEvent::kEntry);
  }
  if (runs_tests(file.name())) return test_hooks(file.name(), method, rule.index);
  return hook_if(method.name == "<clinit>" && has_changeable_statics(file), Place::kReturn, Subject::kOwnClass,
                 HookEvent::kClassInitialised);
}

}  // namespace

HookPlacer::HookPlacer(JNIEnv* env, uint32_t jdk_major, const MarkRules& rules, Native* on_hook)
    : rules_(rules),
      finder_(env),
      rewriter_(env,
                {classfile::kHookClass,
                 classfile::hook_class_for(jdk_major),
                 {native_method(classfile::kHookMethod, classfile::kHookDescriptor, on_hook)}},
                finder_, *this) {
  rewriter_.start(env);
}

void HookPlacer::rewrite_loaded(JNIEnv* env, const std::vector<MarkRule*>& rules) {
  rewriter_.rewrite_loaded(env, [&](std::vector<ClassRewriter::LoadedClass>& classes) {
    std::erase_if(classes, [&](const ClassRewriter::LoadedClass& loaded) {
      return std::ranges::none_of(rules, [&](const MarkRule* rule) { return names(*rule, loaded.name); }) ||
             !rewriter_.can_rewrite(loaded);
    });
  });
}

void HookPlacer::set_withdrawn(JNIEnv* env, bool is_withdrawn) {
  if (is_withdrawn_.exchange(is_withdrawn) == is_withdrawn) return;
  std::vector<MarkRule*> affected;
  for (const auto& rule : rules_.all()) {
    if (rule->is_wanted && rule->kind != RuleKind::kUncaught) affected.push_back(rule.get());
  }
  if (!affected.empty()) rewrite_loaded(env, affected);
}

std::string HookPlacer::rewrite(JNIEnv* env, jobject loader, std::string_view name, std::string_view bytes) {
  // JDK 8 gives no name for an anonymous class either, whose code cannot find it by one.
  const bool takes_initialiser = loader != nullptr && !name.empty();
  if (name.empty()) name = classfile::ClassFile(bytes).name();
  std::vector<MarkRule*> chosen;
  for (const auto& rule : rules_.all()) {
    if (!rule->is_wanted || (is_withdrawn_ && rule->kind != RuleKind::kUncaught)) continue;
    if (names(*rule, name) || (rule->kind == RuleKind::kTests && takes_initialiser && may_be_polluted(name)))
      chosen.push_back(rule.get());
  }
  if (chosen.empty() || name == classfile::kHookClass || name == classfile::kProbeClass) return {};

  const classfile::ClassFile file(bytes);
  for (const MarkRule* rule : chosen) {
    if (rule->kind == RuleKind::kEntry) note_methods(*rule, file);
  }
  classfile::ProbedClass hooked = classfile::add_hooks(file, [&](const Member& method) {
    std::vector<classfile::Hook> hooks;
    for (MarkRule* rule : chosen) {
      const std::vector<classfile::Hook> own = hooks_of(*rule, file, method);
      if (!own.empty() && names(*rule, name)) rule->has_matched = true;
      hooks.insert(hooks.end(), own.begin(), own.end());
    }
    return hooks;
  });
  for (const classfile::Omission& omitted : hooked.omissions)
    note_failure(name, omitted.method + ": " + omitted.reason);
  const std::string_view obstacle = hooked.bytes.empty() ? "" : rewriter_.obstacle_for(env, loader, name);
  if (obstacle.empty()) return std::move(hooked.bytes);
  note_failure(name, std::string(obstacle));
  return {};
}

void HookPlacer::note_failure(std::string_view class_name, const std::string& reason) {
  if (std::ranges::any_of(rules_.all(), [&](const auto& rule) { return names(*rule, class_name); }))
    complain({"cannot cut marks in ", dotted(class_name), ": ", reason});
}

void HookPlacer::note_methods(const MarkRule& rule, const classfile::ClassFile& file) {
  const std::lock_guard lock(mutex_);
  for (const Member& method : file.methods()) {
    if (!method.code.empty())
      near_methods_[&rule].consider(rule.pattern.method, method.name,
                                    dotted(file.name()).append(".").append(method.name));
  }
}

void HookPlacer::complain_of_unmatched(JNIEnv* env) {
  for (const auto& rule : rules_.all()) {
    if (!rule->is_wanted || rule->has_matched || (rule->kind != RuleKind::kThrow && rule->kind != RuleKind::kEntry))
      continue;
    const protocol::MarkPattern& pattern = rule->pattern;
    const auto last_part = [](std::string_view name) { return name.substr(name.find_last_of("./$") + 1); };
    NearestNames classes;
    bool is_loaded = false;
    rewriter_.rewrite_loaded(env, [&](std::vector<ClassRewriter::LoadedClass>& loaded) {
      for (const ClassRewriter::LoadedClass& each : std::exchange(loaded, {})) {
        is_loaded |= names(*rule, each.name);
        classes.consider(last_part(pattern.class_name), last_part(each.name), dotted(each.name));
      }
    });
    const std::lock_guard lock(mutex_);
    const char* const lack =
        rule->kind == RuleKind::kThrow ? "constructor" : "method of that name with code of its own";
    complain({rule->kind == RuleKind::kThrow ? "--mark-on-throw " : "--mark-at ", pattern.typed, " matched nothing: ",
              is_loaded ? std::string("the class has no ") + lack + near_methods_[rule.get()].phrase()
                        : "no such class was loaded" + classes.phrase()});
  }
}

}  // namespace heapreel::preload
