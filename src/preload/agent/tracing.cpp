#include "preload/agent/tracing.h"

namespace heapreel::preload {
namespace {

Recorder* traced_recorder = nullptr;
Tracer* probed_tracer = nullptr;

void cut_condition_mark(Recorder& recorder, pid_t thread = gettid()) {
  recorder.requests().mark(kConditionMark, CutRequests::Wait::kNo, {thread});
}

jlong JNICALL on_site_table(JNIEnv* /*env*/, jclass /*probe*/) {
  return static_cast<jlong>(probed_tracer->sites().java_table().value);
}

jint JNICALL on_resolve(JNIEnv* env, jclass /*probe*/, jobject owner, jint site) {
  try {
    return probed_tracer->resolver().resolve(env, owner, site);
  } catch (const std::exception&) {
    return probed_tracer->sites().dismiss(site);
  }
}

jlong JNICALL on_copy(JNIEnv* env, jclass /*probe*/, jobject copy, jint site) {
  static constexpr CopySites::Field kNone;
  try {
    return reinterpret_cast<jlong>(probed_tracer->copies().fields_of(env, copy, site));
  } catch (const std::exception&) {
    return reinterpret_cast<jlong>(&kNone);
  }
}

void JNICALL on_store(JNIEnv* env, jclass /*probe*/, jobject owner, jlong old, jlong value, jlong place) {
  if (probed_tracer->logger().log(env, owner, old, value, place)) cut_condition_mark(*traced_recorder);
}

void JNICALL on_reference_store(JNIEnv* env, jclass /*probe*/, jobject owner, jobject old, jobject value, jlong place) {
  if (probed_tracer->logger().log(env, owner, old, value, place)) cut_condition_mark(*traced_recorder);
}

Tracer& install_tracer(JNIEnv* env, Recorder& recorder) {
  // The probes' class can be defined only once.
  static std::string failure;
  if (!failure.empty()) throw Error(failure);
  if (probed_tracer != nullptr) return *probed_tracer;
  const std::array natives = {
      native_method("siteTable", "()J", on_site_table), native_method("resolve", "(Ljava/lang/Object;I)I", on_resolve),
      native_method("copiedFields", "(Ljava/lang/Object;I)J", on_copy),
      native_method("log", "(Ljava/lang/Object;JJJ)V", on_store),
      native_method("logReference", "(Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;J)V", on_reference_store)};
  try {
    traced_recorder = &recorder;
    probed_tracer = new Tracer(env, recorder.tracer_setup(), natives);
    probed_tracer->instrumenter().start(env);
  } catch (const std::exception& error) {
    failure = std::string("cannot trace: ") + error.what();
    throw Error(failure);
  }
  recorder.tracer() = probed_tracer;
  return *probed_tracer;
}

void probe_loaded_classes(JNIEnv* env, Recorder& recorder, Tracer& tracer) {
  if (!tracer.instrumenter().rescan(env)) return;
  recorder.requests().in_safepoint(env, [&] { tracer.instrumenter().note_running_methods(); });
}

}  // namespace

bool add_traces(JNIEnv* env, Recorder& recorder, const protocol::RecorderOptions& options) {
  if (options.traces.empty() && options.mark_whens.empty()) return false;
  Tracer& tracer = install_tracer(env, recorder);
  if (!tracer.add(options)) return false;
  tracer.sites().set_switch(recorder.state().is_recording());
  probe_loaded_classes(env, recorder, tracer);
  return true;
}

void serve_tracing(JNIEnv* env, Recorder& recorder) {
  if (recorder.conditions().is_requested()) {
    recorder.requests().await_last_state();
    cut_condition_mark(recorder, recorder.conditions().take_request());
  }
  Tracer* const tracer = recorder.tracer();
  if (tracer != nullptr && tracer->wants_rescan())
    recorder.state().attempt([&] { probe_loaded_classes(env, recorder, *tracer); });
}

}  // namespace heapreel::preload
