#include "preload/marks/test_frameworks.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "preload/pages/raw_syscall.h"
#include "preload/rewriting/java_calls.h"
#include "protocol/mark_pattern.h"

namespace heapreel::preload {
namespace {

using classfile::Hook;

struct TestPlace {
  std::string_view class_name;
  std::string_view method;
  std::string_view descriptor_start;
  Hook::Place place;
  Hook::Subject subject;
  HookEvent event;
};

constexpr std::string_view kNotifier = "org/junit/runner/notification/RunNotifier";
constexpr std::string_view kDescription = "(Lorg/junit/runner/Description;)";
// It runs the tests of Jupiter and most other engines, but not those of Vintage, which tell JUnit 4's notifier.
constexpr std::string_view kNodeTask = "org/junit/platform/engine/support/hierarchical/NodeTestTask";
constexpr std::string_view kInvoker6 = "org/testng/internal/Invoker";
constexpr std::string_view kInvoker7 = "org/testng/internal/TestInvoker";
constexpr std::string_view kLaterInvoker = "org/testng/internal/invokers/TestInvoker";
constexpr std::string_view kArguments6 = "(Ljava/lang/Object;Lorg/testng/ITestNGMethod;";
constexpr std::string_view kArguments7 = "(Lorg/testng/internal/";

constexpr auto kTestPlaces = [] {
  using enum HookEvent;
  using enum Hook::Subject;
  constexpr Hook::Place kStart = Hook::Place::kEntry;
  constexpr Hook::Place kEnd = Hook::Place::kReturn;
  return std::to_array<TestPlace>({
      {kNotifier, "fireTestStarted", kDescription, kEnd, kFirstArgument, kJUnit4Started},
      {kNotifier, "fireTestFinished", kDescription, kStart, kFirstArgument, kJUnit4Finished},
      {kNodeTask, "executeRecursively", "()", kStart, kReceiver, kJUnit5Started},
      {kNodeTask, "reportCompletion", "()", kStart, kReceiver, kJUnit5Finished},
      {kInvoker6, "invokeMethod", kArguments6, kStart, kSecondArgument, kTestNgStarted},
      {kInvoker6, "invokeMethod", kArguments6, kEnd, kNull, kTestNgFinished},
      {kInvoker7, "invokeMethod", kArguments7, kStart, kFirstArgument, kTestNgStarted},
      {kInvoker7, "invokeMethod", kArguments7, kEnd, kNull, kTestNgFinished},
      {kLaterInvoker, "invokeMethod", kArguments7, kStart, kFirstArgument, kTestNgStarted},
      {kLaterInvoker, "invokeMethod", kArguments7, kEnd, kNull, kTestNgFinished},
  });
}();

std::string test_name(const std::string& class_name, const std::string& method) {
  return class_name.empty() || method.empty() ? class_name + method : class_name + "." + method;
}

std::string junit4_name(const JavaCalls& java, jobject description) {
  const std::string method = java.text(description, "getMethodName");
  // Parameters follow in brackets.
  return test_name(java.text(description, "getClassName"), method.substr(0, method.find('[')));
}

std::string junit5_name(const JavaCalls& java, jobject task) {
  jobject test = java.field(task, "testDescriptor", "Lorg/junit/platform/engine/TestDescriptor;");
  if (!java.ask(test, "isTest")) return {};
  jobject source = java.field(java.call(test, "getSource", "Ljava/util/Optional;"), "value", "Ljava/lang/Object;");
  const std::string method = java.text(source, "getMethodName");
  return test_name(java.text(source, "getClassName"), method.empty() ? java.text(test, "getDisplayName") : method);
}

std::string testng_name(const JavaCalls& java, jobject subject) {
  jobject inside = java.call(subject, "getTestMethod", "Lorg/testng/ITestNGMethod;");
  jobject method = inside != nullptr ? inside : subject;
  return test_name(java.text(java.call(method, "getTestClass", "Lorg/testng/ITestClass;"), "getName"),
                   java.text(method, "getMethodName"));
}

bool is_immutable(std::string_view descriptor) {
  constexpr std::array kEndings = {"/String;", "/Class;", "/Pattern;", "/Charset;", "Logger;", "/Log;"};
  return descriptor.size() == 1 ||
         (descriptor[0] == 'L' && std::ranges::any_of(kEndings, [&](auto end) { return descriptor.ends_with(end); }));
}

}  // namespace

bool runs_tests(std::string_view class_name) {
  return std::ranges::count(kTestPlaces, class_name, &TestPlace::class_name) > 0;
}

std::vector<Hook> test_hooks(std::string_view class_name, const classfile::Member& method, uint32_t rule) {
  std::vector<Hook> hooks;
  for (const TestPlace& each : kTestPlaces) {
    if (each.class_name == class_name && each.method == method.name &&
        method.descriptor.starts_with(each.descriptor_start))
      hooks.push_back({each.place, each.subject, HookSite{each.event, rule}.number()});
  }
  return hooks;
}

bool has_changeable_statics(const classfile::ClassFile& file) {
  using classfile::Member;
  const std::string own_type = "L" + std::string(file.name()) + ";";
  bool has_own_instances = false;
  bool instances_change = false;
  for (const Member& field : file.declared_fields()) {
    const bool is_final = (field.flags & Member::kFinalFlag) != 0;
    if ((field.flags & Member::kSyntheticFlag) != 0 || (is_final && is_immutable(field.descriptor))) continue;
    if ((field.flags & Member::kStaticFlag) == 0) {
      instances_change = true;
    } else if (is_final && field.descriptor == own_type) {
      has_own_instances = true;
    } else {
      return true;
    }
  }
  return has_own_instances && instances_change;
}

std::string RunningTests::note(JNIEnv* env, HookEvent event, jobject subject) {
  using enum HookEvent;
  const JavaCalls java(env);
  Test test{kTestNgStarted, own_thread_id()};
  if (event == kJUnit4Started || event == kJUnit4Finished)
    test = {kJUnit4Started, own_thread_id(), junit4_name(java, subject)};
  if (event == kJUnit5Started || event == kJUnit5Finished)
    test = {kJUnit5Started, own_thread_id(), junit5_name(java, subject)};
  if (event == kTestNgStarted) test.name = testng_name(java, subject);
  if (test.name.empty() && event != kTestNgFinished) return {};
  return event == test.start ? begin(std::move(test)) : end(test);
}

std::string RunningTests::begin(Test test) {
  const std::lock_guard lock(mutex_);
  // One framework may run another's tests, and one notifier may tell another.
  const auto is_the_same = [&](const Test& running) {
    return running.thread == test.thread && running.name == test.name;
  };
  if (std::ranges::any_of(tests_, is_the_same)) return {};
  return std::string(protocol::kBeforeTestMark) + tests_.emplace_back(std::move(test)).name;
}

std::string RunningTests::end(const Test& test) {
  const std::lock_guard lock(mutex_);
  const auto latest = [&](bool on_any_thread) {
    return std::find_if(tests_.rbegin(), tests_.rend(), [&](const Test& running) {
      return running.start == test.start && (on_any_thread || running.thread == test.thread) &&
             (test.name.empty() || running.name == test.name);
    });
  };
  auto found = latest(false);
  if (found == tests_.rend() && test.start == HookEvent::kJUnit4Started) found = latest(true);
  if (found == tests_.rend()) return {};
  std::string mark = std::string(protocol::kAfterTestMark) + found->name;
  tests_.erase(std::next(found).base());
  return mark;
}

bool RunningTests::is_empty() {
  const std::lock_guard lock(mutex_);
  return tests_.empty();
}

}  // namespace heapreel::preload
