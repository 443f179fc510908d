#include "preload/agent/tracing.h"

namespace heapreel::preload {
namespace {

Tracer* probed_tracer = nullptr;
bool are_probes_withdrawn = false;

void cut_condition_mark(pid_t thread = own_thread_id()) {
  if (const Recorder::Current recorder; recorder)
    recorder->requests().mark(kConditionMark, CutRequests::Wait::kNo, {thread});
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
  if (probed_tracer->logger().log(env, owner, old, value, place)) cut_condition_mark();
}

void JNICALL on_reference_store(JNIEnv* env, jclass /*probe*/, jobject owner, jobject old, jobject value, jlong place) {
  if (probed_tracer->logger().log(env, owner, old, value, place)) cut_condition_mark();
}

Tracer& install_tracer(JNIEnv* env, Residence& residence) {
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
    probed_tracer = new Tracer(
        env, {residence.vm, residence.objects, residence.state, residence.conditions, residence.wake}, natives);
    probed_tracer->instrumenter().start(env);
  } catch (const std::exception& error) {
    failure = std::string("cannot trace: ") + error.what();
    throw Error(failure);
  }
  return *probed_tracer;
}

void probe_loaded_classes(JNIEnv* env, Recorder& recorder, Tracer& tracer) {
  if (!tracer.instrumenter().rescan(env)) return;
  recorder.requests().in_safepoint(env, [&] { tracer.instrumenter().note_running_methods(); });
}

}  // namespace

bool add_traces(JNIEnv* env, Residence& residence, Recorder& recorder, const protocol::RecorderOptions& options) {
  if (recorder.tracer() == nullptr && (!options.traces.empty() || !options.mark_whens.empty())) {
    Tracer& fresh = install_tracer(env, residence);
    fresh.start_over(recorder.max_size());
    fresh.restore(env);
    are_probes_withdrawn = false;
    recorder.tracer() = &fresh;
  }
  Tracer* const tracer = recorder.tracer();
  if (tracer == nullptr) return false;
  tracer->logger().set_has_watches(recorder.watches().watcher() != nullptr);
  const size_t conditions = residence.conditions.all().size();
  if (!tracer->add(options)) return residence.conditions.all().size() != conditions;
  tracer->sites().set_switch(residence.state.is_recording());
  probe_loaded_classes(env, recorder, *tracer);
  return true;
}

void set_probes_withdrawn(JNIEnv* env, Recorder& recorder, bool is_withdrawn) {
  Tracer* const tracer = recorder.tracer();
  if (tracer == nullptr || std::exchange(are_probes_withdrawn, is_withdrawn) == is_withdrawn) return;
  if (is_withdrawn) return tracer->withdraw(env);
  tracer->restore(env);
  probe_loaded_classes(env, recorder, *tracer);
}

void serve_tracing(JNIEnv* env, Residence& residence, Recorder& recorder) {
  if (residence.conditions.is_requested()) {
    recorder.requests().await_last_state();
    cut_condition_mark(residence.conditions.take_request());
  }
  Tracer* const tracer = recorder.tracer();
  if (tracer != nullptr && tracer->wants_rescan() && !are_probes_withdrawn)
    residence.state.attempt([&] { probe_loaded_classes(env, recorder, *tracer); });
}

}  // namespace heapreel::preload
