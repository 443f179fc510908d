// The recorder's own thread, in a JVM that is starting or in one that is running.

#include "preload/agent/agent.h"

#include <future>

#include "preload/agent/control_server.h"
#include "preload/agent/jvm_check.h"
#include "preload/agent/recorder_switch.h"
#include "preload/agent/vm_events.h"
#include "preload/agent/vm_setup.h"
#include "preload/interpose/interpose.h"
#include "preload/interpose/signal_chain.h"
#include "preload/late/late_entry.h"
#include "preload/pages/complain.h"

namespace heapreel::preload {
namespace {

using protocol::ControlVerb;

constexpr std::chrono::milliseconds kLongestCompilationByC1(100);

std::atomic<bool> is_preloaded = false;
std::atomic<bool> has_thread = false;

// The recorder's thread joins the system group, where a program that counts its own threads does not look.
JNIEnv* join_vm(JavaVM* java, jobject group) {
  JNIEnv* env = nullptr;
  JavaVMAttachArgs arguments{JNI_VERSION_1_6, const_cast<char*>("heapreel"), group};
  if (java->AttachCurrentThreadAsDaemon(reinterpret_cast<void**>(&env), &arguments) != JNI_OK) {
    throw Error("the VM refused the recorder's thread");
  }
  pthread_setname_np(pthread_self(), arguments.name);
  return env;
}

// Null if it cannot be had, which stands for the main group.
jobject system_thread_group(JNIEnv* env) {
  env->PushLocalFrame(8);
  jclass thread = env->FindClass("java/lang/Thread");
  jfieldID parent = env->GetFieldID(env->FindClass("java/lang/ThreadGroup"), "parent", "Ljava/lang/ThreadGroup;");
  jmethodID get_group = env->GetMethodID(thread, "getThreadGroup", "()Ljava/lang/ThreadGroup;");
  jobject self =
      env->CallStaticObjectMethod(thread, env->GetStaticMethodID(thread, "currentThread", "()Ljava/lang/Thread;"));
  jobject own = env->ExceptionCheck() == JNI_FALSE ? env->CallObjectMethod(self, get_group) : nullptr;
  jobject group = nullptr;
  if (env->ExceptionCheck() == JNI_FALSE && own != nullptr) {
    // The caller is in the main group, or in the system group itself.
    jobject above = env->GetObjectField(own, parent);
    group = env->NewGlobalRef(above != nullptr ? above : own);
  }
  env->ExceptionClear();
  env->PopLocalFrame(nullptr);
  return group;
}

void warn_if_untested(const hotspot::Release& release) {
  if (release.is_tested) return;
  complain({"JDK ", std::to_string(release.major),
            " is not a tested release. It passed the checks and is recorded, but every collection is followed as a "
            "full one is"});
}

// All of it is for the recorder's thread.
class Agent {
 public:
  Agent(JavaVM* java, JNIEnv* env, bool needs_control) : java_(java), env_(env), control_(needs_control) {}

  // From then on it must live as long as the process. Throws Error.
  void settle(std::unique_ptr<const hotspot::Vm> vm, std::optional<pthread_t> main_thread) {
    if (is_preloaded) {
      have_compilers_keep_notes(*vm, [&] { check_jvm(env_, *vm); });
    } else {
      check_jvm(env_, *vm);
      make_running_jvm_safe(*vm);
      have_compilers_keep_notes(*vm, [] { std::this_thread::sleep_for(kLongestCompilationByC1); });
    }
    const hotspot::Release& release = vm->structs.release();
    switch_.emplace(java_, env_, std::move(vm), control_.wake());
    watch_main_thread(java_, main_thread);
    warn_if_untested(release);
  }

  bool is_settled() const { return switch_.has_value(); }
  RecorderSwitch& recorder_switch() { return *switch_; }

  // Returns only after a refusal to settle.
  void serve() {
    while (!has_refused_) {
      if (switch_) {
        switch_->keep_time();
      } else {
        control_.wake().sleep_until(EpochClock::kNever);
      }
      control_.serve([&](ControlVerb verb, const std::string& argument) {
        if (!switch_ && verb != ControlVerb::kAttach)
          throw Error("it is not being recorded: run 'heapreel attach' first");
        if (!switch_) settle_late();
        return switch_->obey(verb, argument);
      });
    }
  }

 private:
  void settle_late() {
    try {
      settle(examine_vm(java_), std::nullopt);
    } catch (const std::exception&) {
      if (switch_) throw;
      if (!is_preloaded && !has_changed_running_jvm()) give_up_first_place_for_faults();
      control_.hide();
      has_refused_ = true;
      has_thread = false;
      throw;
    }
  }

  JavaVM* java_;
  JNIEnv* env_;
  ControlServer control_;
  std::optional<RecorderSwitch> switch_;
  bool has_refused_ = false;
};

// Returns once `prepare` has, on the new thread. Throws what that throws.
void start_thread(JavaVM* java, JNIEnv* creator_env, bool needs_control, FunctionRef<void(Agent&)> prepare) {
  std::promise<void> started;
  std::future<void> has_started = started.get_future();
  std::thread([=, group = system_thread_group(creator_env), started = std::move(started)]() mutable {
    JNIEnv* env = nullptr;
    std::unique_ptr<Agent> agent;
    try {
      env = join_vm(java, group);
      env->DeleteGlobalRef(group);
      agent = std::make_unique<Agent>(java, env, needs_control);
      prepare(*agent);
      has_thread = true;
      started.set_value();
    } catch (const std::exception&) {
      has_thread = agent && agent->is_settled();
      started.set_exception(std::current_exception());
    }
    // Detaching would block for good once the VM is exiting, and a thread must not end while attached.
    if (has_thread) agent->serve();
    if (env != nullptr) java->DetachCurrentThread();
  }).detach();
  has_started.get();
}

}  // namespace

void start_agent(JavaVM* java, JNIEnv* env) {
  // A launcher's JNI_CreateJavaVM may forward to the real one, and both may be wrapped.
  if (is_preloaded.exchange(true)) return;
  use_trouble_file();
  try {
    const char* const text = getenv(protocol::kOptionsVariable);
    const auto options = protocol::RecorderOptions::parse(text == nullptr ? "" : text);
    std::unique_ptr<const hotspot::Vm> vm = examine_vm(java);
    const pthread_t main_thread = pthread_self();
    start_thread(java, env, options.paused, [&](Agent& agent) {
      agent.settle(std::move(vm), main_thread);
      agent.recorder_switch().record_from_start(options);
    });
  } catch (const std::exception& error) {
    complain_of_not_recording(error);
  }
}

bool start_late_agent(JavaVM* java) {
  if (has_thread) return true;
  if (!is_preloaded) note_late_load();
  JNIEnv* env = nullptr;
  if (java->GetEnv(reinterpret_cast<void**>(&env), JNI_VERSION_1_6) != JNI_OK) return false;
  try {
    start_thread(java, env, true, [](Agent& /*agent*/) {});
    return true;
  } catch (const std::exception& error) {
    complain_of_not_recording(error);
    return false;
  }
}

}  // namespace heapreel::preload
