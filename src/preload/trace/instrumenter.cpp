#include "preload/trace/instrumenter.h"

#include <algorithm>

#include "preload/rewriting/handles.h"

namespace heapreel::preload {

using classfile::FieldReference;
using classfile::Store;

Instrumenter::Instrumenter(JNIEnv* env, const hotspot::Vm& vm, std::span<const JNINativeMethod> natives,
                           const ClassFinder& finder, TraceRules& rules, SiteTable& sites, Wake& wake)
    : vm_(vm),
      rules_(rules),
      sites_(sites),
      wake_(wake),
      rewriter_(env,
                {classfile::kProbeClass,
                 classfile::probe_class_for(vm.structs.release().major),
                 {natives.begin(), natives.end()}},
                finder, *this) {}

void Instrumenter::note_failure(std::string_view class_name, const std::string& reason) {
  sites_.note_untraced(class_name, "", "", reason);
}

std::string Instrumenter::rewrite(JNIEnv* env, jobject loader, std::string_view /*name*/, std::string_view bytes) {
  const classfile::ClassFile file(bytes);
  if (file.name() == classfile::kProbeClass) return {};
  ClassOutline outline{file.name(), file.super_name()};
  for (const FieldReference& field : file.fields()) outline.fields.emplace_back(field.name);
  rules_.note_class(std::move(outline));
  if (rules_.wants_rescan()) wake_.post();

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
  std::string_view obstacle;
  bool has_chosen_store = false;
  classfile::ProbedClass probed = classfile::add_probes(file, [&](const Store& store) -> std::optional<uint32_t> {
    if (!is_wanted(store)) return std::nullopt;
    if (!std::exchange(has_chosen_store, true)) obstacle = rewriter_.obstacle_for(env, loader, file.name());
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

void Instrumenter::note_loaded_class(JNIEnv* env, const ClassRewriter::LoadedClass& loaded) {
  jclass super = env->GetSuperclass(loaded.type);
  const std::string super_name = rewriter_.name_of(super);
  env->DeleteLocalRef(super);
  // JVMTI lists the fields only of a class that is linked.
  thread_local std::vector<char> scratch(hotspot::ClassReader::kScratchSize);
  const format::Class described = vm_.classes.describe(klass_of_mirror(env, vm_, loaded.type), scratch);
  ClassOutline outline{loaded.name, super_name};
  format::for_each<format::Field>(described.field_records,
                                  [&](const format::Field& field) { outline.fields.emplace_back(field.name); });
  rules_.note_class(std::move(outline));
}

bool Instrumenter::needs_probes(const ClassRewriter::LoadedClass& loaded) {
  if (!rewriter_.can_rewrite(loaded)) return false;
  if (rules_.takes_elements_in(loaded.name)) return true;
  jint count = 0;
  jint size = 0;
  VmOwned<unsigned char> pool(rewriter_.jvmti());
  if (rewriter_.jvmti()->GetConstantPool(loaded.type, &count, &size, &pool.items) != JVMTI_ERROR_NONE) return false;
  try {
    return std::ranges::any_of(
        classfile::field_references_in({reinterpret_cast<char*>(pool.items), static_cast<size_t>(size)}, count),
        [&](const FieldReference& field) { return rules_.may_take(field); });
  } catch (const Error&) {
    return true;  // The hook will get a whole class file.
  }
}

void Instrumenter::withdraw(JNIEnv* env) {
  rewriter_.set_listening(false);
  knows_loaded_classes_ = false;
  rewriter_.rewrite_loaded(env, [&](std::vector<ClassRewriter::LoadedClass>& classes) {
    std::erase_if(classes, [&](const auto& loaded) {
      return !sites_.has_probes_in(loaded.name) || !rewriter_.can_rewrite(loaded);
    });
  });
}

bool Instrumenter::rescan(JNIEnv* env) {
  rewriter_.set_listening(true);
  return rewriter_.rewrite_loaded(env, [&](std::vector<ClassRewriter::LoadedClass>& classes) {
    if (!std::exchange(knows_loaded_classes_, true)) {
      for (const auto& loaded : classes) note_loaded_class(env, loaded);
    }
    rules_.take_rescan_request();
    std::erase_if(classes, [&](const auto& loaded) { return !needs_probes(loaded); });
  });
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
