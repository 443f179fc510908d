#include "preload/trace/instrumenter.h"

#include <algorithm>

#include "preload/trace/handles.h"

namespace heapreel::preload {
namespace {

using classfile::FieldReference;
using classfile::Store;

// These run while the VM switches threads or stacks, where it allows no call out of Java.
bool must_stay_as_it_is(std::string_view class_name) {
  return class_name.starts_with("jdk/internal/vm/Continuation") || class_name == "java/lang/VirtualThread";
}

// What JVMTI has allocated.
template <class T>
class VmOwned {
 public:
  explicit VmOwned(jvmtiEnv* jvmti) : jvmti_(jvmti) {}
  VmOwned(const VmOwned&) = delete;
  ~VmOwned() { jvmti_->Deallocate(reinterpret_cast<unsigned char*>(items)); }

  T* items = nullptr;

 private:
  jvmtiEnv* jvmti_;
};

Instrumenter* hooked_instrumenter = nullptr;

}  // namespace

Instrumenter::Instrumenter(JNIEnv* env, const hotspot::Vm& vm, std::span<const JNINativeMethod> natives,
                           const ClassFinder& finder, TraceRules& rules, SiteTable& sites, sem_t& wake)
    : vm_(vm), natives_(natives.begin(), natives.end()), finder_(finder), rules_(rules), sites_(sites), wake_(wake) {
  // An environment of its own comes after those of the program's agents, and so sees what they made of a class.
  JavaVM* java = nullptr;
  jvmtiCapabilities capabilities{};
  capabilities.can_retransform_classes = 1;
  capabilities.can_get_constant_pool = 1;
  if (env->GetJavaVM(&java) != JNI_OK || java->GetEnv(reinterpret_cast<void**>(&jvmti_), JVMTI_VERSION_1_2) != JNI_OK ||
      jvmti_->AddCapabilities(&capabilities) != JVMTI_ERROR_NONE) {
    throw Error("this JVM does not let its classes be rewritten");
  }
  // Every loader and module can see java.lang, and the boot path stays as it is.
  const std::string bytes = classfile::probe_class_for(vm.structs.release().major);
  jclass defined = env->DefineClass(std::string(classfile::kProbeClass).c_str(), nullptr,
                                    reinterpret_cast<const jbyte*>(bytes.data()), static_cast<jsize>(bytes.size()));
  if (defined == nullptr) {
    env->ExceptionClear();
    throw Error("this JVM refused the class of the probes");
  }
  env->DeleteLocalRef(defined);
}

// The VM warns on stdout if a JDK class's natives are bound with no JDK method on the stack. So they are bound as
// Class.forName links the class.
void Instrumenter::initialise_probe(JNIEnv* env) {
  jvmtiEventCallbacks callbacks{};
  callbacks.ClassPrepare = [](jvmtiEnv* /*jvmti*/, JNIEnv* caller, jthread /*thread*/, jclass type) {
    const std::vector<JNINativeMethod>& natives = hooked_instrumenter->natives_;
    if (hooked_instrumenter->name_of(type) == classfile::kProbeClass)
      caller->RegisterNatives(type, natives.data(), static_cast<jint>(natives.size()));
  };
  jvmti_->SetEventCallbacks(&callbacks, sizeof callbacks);
  jvmti_->SetEventNotificationMode(JVMTI_ENABLE, JVMTI_EVENT_CLASS_PREPARE, nullptr);
  jclass probe = finder_.find(env, nullptr, classfile::kProbeClass, ClassFinder::kInitialise);
  jvmti_->SetEventNotificationMode(JVMTI_DISABLE, JVMTI_EVENT_CLASS_PREPARE, nullptr);
  if (probe == nullptr) throw Error("the class of the probes failed in this JVM");
  env->DeleteLocalRef(probe);
}

void Instrumenter::start(JNIEnv* env) {
  hooked_instrumenter = this;
  initialise_probe(env);
  jvmtiEventCallbacks callbacks{};
  callbacks.ClassFileLoadHook = [](jvmtiEnv* jvmti, JNIEnv* caller, jclass, jobject loader, const char* name, jobject,
                                   jint size, const unsigned char* bytes, jint* new_size, unsigned char** new_bytes) {
    try {
      const std::string probed = hooked_instrumenter->rewrite(
          caller, loader, {reinterpret_cast<const char*>(bytes), static_cast<size_t>(size)});
      if (probed.empty() || jvmti->Allocate(static_cast<jlong>(probed.size()), new_bytes) != JVMTI_ERROR_NONE) return;
      *new_size = static_cast<jint>(probed.copy(reinterpret_cast<char*>(*new_bytes), probed.size()));
    } catch (const std::exception& error) {
      // The VM judges a malformed class for itself.
      if (name != nullptr) hooked_instrumenter->sites_.note_untraced(name, "", "", error.what());
    }
  };
  if (jvmti_->SetEventCallbacks(&callbacks, sizeof callbacks) != JVMTI_ERROR_NONE ||
      jvmti_->SetEventNotificationMode(JVMTI_ENABLE, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, nullptr) != JVMTI_ERROR_NONE) {
    throw Error("this JVM does not show its classes as they load");
  }
}

// Empty if the class stays as it is.
std::string Instrumenter::rewrite(JNIEnv* env, jobject loader, std::string_view bytes) {
  const classfile::ClassFile file(bytes);
  if (file.name() == classfile::kProbeClass) return {};
  ClassOutline outline{file.name(), file.super_name()};
  for (const FieldReference& field : file.fields()) outline.fields.emplace_back(field.name);
  rules_.note_class(std::move(outline));
  if (rules_.wants_rescan()) sem_post(&wake_);

  const bool takes_elements = rules_.takes_elements_in(file.name());
  std::set<std::pair<std::string_view, std::string_view>> fields;
  for (const FieldReference& field : file.field_references()) {
    if (rules_.may_take(field)) fields.emplace(field.owner, field.name);
  }
  const bool takes_copies = rules_.takes_copies_in(file.name());
  if (!takes_elements && !takes_copies && fields.empty()) return {};
  const auto is_wanted = [&](const Store& store) {
    if (store.kind == Store::Kind::kElement) return takes_elements;
    return store.kind == Store::Kind::kCopy ? takes_copies : fields.contains({store.field.owner, store.field.name});
  };

  jweak weak_loader = nullptr;
  std::string_view obstacle = must_stay_as_it_is(file.name()) ? "the VM runs it while it switches threads" : "";
  bool has_chosen_store = false;
  classfile::ProbedClass probed = classfile::add_probes(file, [&](const Store& store) -> std::optional<uint32_t> {
    if (!is_wanted(store)) return std::nullopt;
    // The VM is about to ask this loader for the superclass, so it can be asked for one more.
    if (!std::exchange(has_chosen_store, true) && loader != nullptr) {
      jclass seen = finder_.find(env, loader, classfile::kProbeClass);
      if (seen == nullptr) obstacle = "its class loader does not give it the probes' class";
      env->DeleteLocalRef(seen);
    }
    if (store.kind == Store::Kind::kStatic && loader != nullptr && weak_loader == nullptr)
      weak_loader = env->NewWeakGlobalRef(loader);
    const auto site = obstacle.empty() ? sites_.add(file, store, weak_loader) : std::nullopt;
    if (!site && obstacle.empty()) obstacle = "there is no room for more probes";
    return site;
  });
  if (has_chosen_store && !obstacle.empty()) sites_.note_untraced(file.name(), "", "", obstacle);
  for (const classfile::Omission& omitted : probed.omissions)
    sites_.note_untraced(file.name(), omitted.method, omitted.method_descriptor, omitted.reason);
  return std::move(probed.bytes);
}

// Empty for an array and for null.
std::string Instrumenter::name_of(jclass type) const {
  VmOwned<char> signature(jvmti_);
  if (type == nullptr || jvmti_->GetClassSignature(type, &signature.items, nullptr) != JVMTI_ERROR_NONE) return {};
  const std::string_view text = signature.items;
  return text.starts_with('L') ? std::string(text.substr(1, text.size() - 2)) : std::string();
}

void Instrumenter::note_loaded_class(JNIEnv* env, jclass type, const std::string& name) {
  jclass super = env->GetSuperclass(type);
  const std::string super_name = name_of(super);
  env->DeleteLocalRef(super);
  // JVMTI lists the fields only of a class that is linked.
  thread_local std::vector<char> scratch(hotspot::ClassReader::kScratchSize);
  const format::Class described = vm_.classes.describe(klass_of_mirror(env, vm_, type), scratch);
  ClassOutline outline{name, super_name};
  format::for_each<format::Field>(described.field_records,
                                  [&](const format::Field& field) { outline.fields.emplace_back(field.name); });
  rules_.note_class(std::move(outline));
}

bool Instrumenter::needs_probes(jclass type, const std::string& name) {
  jboolean is_modifiable = JNI_FALSE;
  jvmti_->IsModifiableClass(type, &is_modifiable);
  // JDK 8 calls the classes that it spins for lambdas modifiable, and can crash on them.
  const bool is_spun = name.find("$$Lambda") != std::string::npos || name.find("/LambdaForm$") != std::string::npos;
  if (is_modifiable == JNI_FALSE || is_spun || name == classfile::kProbeClass) return false;
  if (rules_.takes_elements_in(name)) return true;
  jint count = 0;
  jint size = 0;
  VmOwned<unsigned char> pool(jvmti_);
  if (jvmti_->GetConstantPool(type, &count, &size, &pool.items) != JVMTI_ERROR_NONE) return false;
  try {
    return std::ranges::any_of(
        classfile::field_references_in({reinterpret_cast<char*>(pool.items), static_cast<size_t>(size)}, count),
        [&](const FieldReference& field) { return rules_.may_take(field); });
  } catch (const Error&) {
    return true;  // The hook will get a whole class file.
  }
}

bool Instrumenter::rescan(JNIEnv* env) {
  jint count = 0;
  VmOwned<jclass> loaded(jvmti_);
  std::vector<jclass> chosen;
  if (env->PushLocalFrame(16) != JNI_OK) {
    env->ExceptionClear();
    return false;
  }
  if (jvmti_->GetLoadedClasses(&count, &loaded.items) != JVMTI_ERROR_NONE) count = 0;
  if (env->EnsureLocalCapacity(count + 16) != JNI_OK) env->ExceptionClear();
  std::vector<std::pair<jclass, std::string>> classes;
  for (jclass type : std::span(loaded.items, count)) {
    if (std::string name = name_of(type); !name.empty()) classes.emplace_back(type, std::move(name));
  }
  if (!std::exchange(knows_loaded_classes_, true)) {
    for (const auto& [type, name] : classes) note_loaded_class(env, type, name);
  }
  rules_.take_rescan_request();
  for (const auto& [type, name] : classes) {
    if (needs_probes(type, name)) chosen.push_back(type);
  }

  // A batch fails as a whole.
  if (!chosen.empty() &&
      jvmti_->RetransformClasses(static_cast<jint>(chosen.size()), chosen.data()) != JVMTI_ERROR_NONE) {
    for (jclass type : chosen) {
      if (const jvmtiError error = jvmti_->RetransformClasses(1, &type); error != JVMTI_ERROR_NONE)
        sites_.note_untraced(name_of(type), "", "",
                             "the VM refused to rewrite it, with JVMTI error " + std::to_string(error));
    }
  }
  env->ExceptionClear();
  env->PopLocalFrame(nullptr);
  return !chosen.empty();
}

void Instrumenter::note_running_methods() {
  vm_.threads.for_each([&](Address thread) {
    vm_.stacks.walk(thread, nullptr, [&](const hotspot::JavaFrame& frame) {
      if (!vm_.metadata.is_replaced(frame.method)) return true;
      std::array<char, 4096> buffer;
      hotspot::NameBuffer names(buffer);
      const format::Frame method = vm_.metadata.describe(frame.method, -1, names);
      if (sites_.has_probes(method.class_name, method.method, method.signature)) {
        sites_.note_untraced(method.class_name, method.method, method.signature,
                             "it was running when tracing began, and that call keeps its old code");
      }
      return true;
    });
  });
}

}  // namespace heapreel::preload
