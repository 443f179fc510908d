#include "preload/agent/marking.h"

#include "preload/agent/stack_check.h"
#include "preload/marks/hook_placer.h"
#include "preload/marks/test_frameworks.h"
#include "preload/pages/complain.h"
#include "preload/pages/raw_syscall.h"
#include "preload/rewriting/java_calls.h"

namespace heapreel::preload {
namespace {

constexpr int kMostCauses = 16;

// Answers the hooks, on the threads that reach them.
class Marker {
 public:
  Marker(JNIEnv* env, Residence& residence)
      : residence_(residence),
        throwable_(static_cast<jclass>(env->NewGlobalRef(env->FindClass("java/lang/Throwable")))),
        out_of_memory_(static_cast<jclass>(env->NewGlobalRef(env->FindClass("java/lang/OutOfMemoryError")))),
        cause_(env->GetFieldID(throwable_, "cause", "Ljava/lang/Throwable;")),
        fill_trace_(cause_ == nullptr
                        ? nullptr
                        : env->GetMethodID(throwable_, "getOurStackTrace", "()[Ljava/lang/StackTraceElement;")) {
    env->ExceptionClear();
  }

  void answer(JNIEnv* env, jobject subject, HookSite site) {
    if (!residence_.state.is_recording() || site.rule >= residence_.mark_rules.all().size()) return;
    const Recorder::Current recorder;
    MarkRule& rule = *residence_.mark_rules.all()[site.rule];
    if (!recorder || !rule.is_wanted) return;
    CutRequests& requests = recorder->requests();
    if (site.event == HookEvent::kEntry) {
      if (rule.admit()) cut(requests, rule.pattern.typed, {});
    } else if (site.event == HookEvent::kExceptionMade) {
      note_made(env, requests, rule, subject);
    } else if (site.event == HookEvent::kUncaught) {
      note_uncaught(env, requests, rule, subject);
    } else if (site.event == HookEvent::kClassInitialised) {
      if (!tests_.is_empty() && rule.admit()) requests.note_class_initialised(env, subject);
    } else if (const std::string mark = tests_.note(env, site.event, subject); !mark.empty()) {
      cut(requests, mark, {.bounds_test = true});
    }
  }

 private:
  static void cut(CutRequests& requests, const std::string& mark, MarkOrigin origin) {
    origin.thread_id = own_thread_id();
    requests.mark(mark, CutRequests::Wait::kNo, origin);
  }

  void note_made(JNIEnv* env, CutRequests& requests, MarkRule& rule, jobject exception) {
    if (env->IsInstanceOf(exception, throwable_) == JNI_FALSE) {
      if (!has_met_other_class_.exchange(true))
        complain({"--mark-on-throw ", rule.pattern.typed, " names a class that is no exception"});
      return;
    }
    // Two rules may name a class and its superclass.
    if (is_last_marked(env, exception) || !rule.admit()) return;
    remember(env, exception);
    cut(requests, protocol::kThrowMark, {.subject = exception});
  }

  bool is_last_marked(JNIEnv* env, jobject exception) {
    const std::lock_guard lock(mutex_);
    return exception != nullptr && env->IsSameObject(last_marked_, exception) == JNI_TRUE;
  }

  void remember(JNIEnv* env, jobject exception) {
    const std::lock_guard lock(mutex_);
    if (last_marked_ != nullptr) env->DeleteWeakGlobalRef(last_marked_);
    last_marked_ = env->NewWeakGlobalRef(exception);
    env->ExceptionClear();
  }

  void note_uncaught(JNIEnv* env, CutRequests& requests, MarkRule& rule, jobject exception) {
    const JavaCalls frame(env);
    std::vector<jobject> chain;
    for (jobject each = exception; each != nullptr && chain.size() < kMostCauses;) {
      chain.push_back(each);
      jobject cause = cause_ == nullptr ? nullptr : env->GetObjectField(each, cause_);
      each = env->IsSameObject(cause, each) == JNI_TRUE ? nullptr : cause;
    }
    const auto is_out_of_memory = [&](jobject each) { return env->IsInstanceOf(each, out_of_memory_) == JNI_TRUE; };
    const OutOfMemoryWatch& memory = requests.out_of_memory();
    if (memory.has_recent_error(now_ns()) && std::ranges::any_of(chain, is_out_of_memory)) return;
    if (!rule.admit()) return;
    // Until it is asked for its trace, an exception has that only in a form that needs the VM.
    for (jobject each : chain) {
      if (fill_trace_ != nullptr) env->CallNonvirtualObjectMethod(each, throwable_, fill_trace_);
      env->ExceptionClear();
    }
    cut(requests, protocol::kUncaughtMark, {.subject = exception});
  }

  Residence& residence_;
  jclass throwable_;
  jclass out_of_memory_;
  jfieldID cause_;
  jmethodID fill_trace_;
  RunningTests tests_;
  std::atomic<bool> has_met_other_class_ = false;
  std::mutex mutex_;
  jweak last_marked_ = nullptr;
};

Marker* the_marker = nullptr;
std::atomic<HookPlacer*> the_placer = nullptr;

void JNICALL on_hook(JNIEnv* env, jclass /*hook*/, jobject subject, jint site) {
  // An answer runs Java code, which may have hooks.
  thread_local bool is_answering = false;
  if (std::exchange(is_answering, true)) return;
  try {
    the_marker->answer(env, subject, HookSite::of(site));
  } catch (const std::exception& error) {
    complain({"a mark was lost: ", error.what()});
  }
  is_answering = false;
}

}  // namespace

bool add_marks(JNIEnv* env, Residence& residence, const protocol::RecorderOptions& options, bool may_discard_code) {
  const hotspot::Vm& vm = residence.vm;
  // The hooks' class can be defined only once.
  static std::string failure;
  const bool is_asked = options.tests || !options.mark_throws.empty() || !options.mark_ats.empty();
  if (!is_asked && (!may_discard_code || archives_classes(vm.structs) || !failure.empty())) return false;
  if (!failure.empty()) throw Error(failure);
  if (the_placer == nullptr) {
    try {
      the_marker = new Marker(env, residence);
      the_placer = new HookPlacer(env, vm.structs.release().major, residence.mark_rules, on_hook);
    } catch (const std::exception& error) {
      failure = std::string("cannot cut marks at exceptions, methods or tests: ") + error.what();
      throw Error(failure);
    }
  }
  const std::vector<MarkRule*> added = residence.mark_rules.add(options);
  if (!added.empty()) the_placer.load()->rewrite_loaded(env, added);
  return !added.empty();
}

void set_hooks_withdrawn(JNIEnv* env, bool is_withdrawn) {
  if (HookPlacer* const placer = the_placer) placer->set_withdrawn(env, is_withdrawn);
}

void complain_of_unmatched_marks(JNIEnv* env) {
  if (HookPlacer* const placer = the_placer) placer->complain_of_unmatched(env);
}

}  // namespace heapreel::preload
