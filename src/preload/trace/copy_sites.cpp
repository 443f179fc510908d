#include "preload/trace/copy_sites.h"

#include <utility>

#include "preload/rewriting/handles.h"

namespace heapreel::preload {

// A superclass may have gained a clone() of its own since the caller was compiled, and that may store anything.
bool CopySites::reaches_object_clone(JNIEnv* env, jclass type, std::string_view caller) const {
  const Address calling = vm_.classes.find_ancestor(klass_of_mirror(env, vm_, type), caller);
  jmethodID called = nullptr;
  jmethodID topmost = nullptr;
  bool is_above_caller = false;
  for (auto* each = static_cast<jclass>(env->NewLocalRef(type)); each != nullptr;) {
    if (is_above_caller) {
      topmost = env->GetMethodID(each, "clone", "()Ljava/lang/Object;");
      env->ExceptionClear();
      if (called == nullptr) called = topmost;
    }
    is_above_caller |= klass_of_mirror(env, vm_, each) == calling;
    env->DeleteLocalRef(std::exchange(each, env->GetSuperclass(each)));
  }
  return called != nullptr && called == topmost;
}

std::vector<CopySites::Field> CopySites::plan(JNIEnv* env, jclass type, uint32_t call) {
  std::vector<Field> fields;
  std::vector<char> scratch(hotspot::ClassReader::kScratchSize);
  const bool is_plain = reaches_object_clone(env, type, sites_.site(call).record.class_name);
  for (Address klass = klass_of_mirror(env, vm_, type); is_plain && klass; klass = vm_.classes.super_of(klass)) {
    const format::Class declarer = vm_.classes.describe(klass, scratch);
    format::for_each<format::Field>(declarer.field_records, [&](const format::Field& field) {
      const std::optional<hotspot::Type> kind = hotspot::type_of_signature(field.signature);
      if (field.is_static() || field.injected || !kind) return;
      TraceRules::Verdict verdict = rules_.judge(declarer.name, field.name);
      const std::optional<uint32_t> site =
          verdict.is_traced ? sites_.add_copied(call, field.name, *kind) : std::nullopt;
      if (!site) return;
      sites_.resolve(*site, declarer.name, field.offset, SiteTable::Hot::of(*kind, std::move(verdict.conditions)));
      const uint64_t size = *kind == hotspot::Type::kReference ? 0 : size_of(*kind, false);
      fields.push_back({static_cast<int32_t>(*site), static_cast<int32_t>(size)});
    });
  }
  fields.emplace_back();
  return fields;
}

const CopySites::Field* CopySites::fields_of(JNIEnv* env, jobject copy, uint32_t call) {
  jclass type = env->GetObjectClass(copy);
  std::unique_lock lock(mutex_);
  const Plan* known = newest_of_call_[call];
  lock.unlock();
  for (; known != nullptr; known = known->next) {
    if (env->IsSameObject(known->type, type) == JNI_TRUE) return known->fields.data();
  }

  Plan made{env->NewWeakGlobalRef(type), plan(env, type, call)};
  env->ExceptionClear();
  lock.lock();
  made.next = newest_of_call_[call];
  newest_of_call_[call] = &plans_.emplace_back(std::move(made));
  return plans_.back().fields.data();
}

}  // namespace heapreel::preload
