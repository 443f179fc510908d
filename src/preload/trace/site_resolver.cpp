#include "preload/trace/site_resolver.h"

#include <utility>

#include "preload/rewriting/handles.h"

namespace heapreel::preload {

jclass SiteResolver::find_named_owner(JNIEnv* env, const SiteTable::Site& site) const {
  // The search runs Java code, which may have probes of its own.
  thread_local bool is_searching = false;
  if (std::exchange(is_searching, true)) return nullptr;
  jclass found = finder_.find(env, site.loader == nullptr ? nullptr : env->NewLocalRef(site.loader), site.named_owner);
  is_searching = false;
  return found;
}

int32_t SiteResolver::resolve(JNIEnv* env, jobject owner, uint32_t number) const {
  using Scope = hotspot::ClassReader::Scope;
  const SiteTable::Site site = sites_.site(number);
  const bool is_static = site.record.kind == format::StoreKind::kStatic;
  if (!is_static && (site.record.kind != format::StoreKind::kField || owner == nullptr)) return 0;
  jclass type = is_static ? find_named_owner(env, site) : env->GetObjectClass(owner);
  if (type == nullptr) return 0;

  const Address named = vm_.classes.find_ancestor(klass_of_mirror(env, vm_, type), site.named_owner);
  const auto place = vm_.classes.find_field(named, site.record.field, is_static ? Scope::kStatic : Scope::kInstance, 0);
  if (!place || static_cast<uint8_t>(place->type) != site.record.type) return sites_.dismiss(number);
  std::vector<char> buffer(UINT16_MAX);
  hotspot::NameBuffer names(buffer);
  const std::string_view declarer = vm_.metadata.symbol(vm_.metadata.class_name(place->declarer), names);
  TraceRules::Verdict verdict = rules_.judge(declarer, site.record.field);
  if (!verdict.is_traced) return sites_.dismiss(number);

  jweak mirror = nullptr;
  if (is_static) {
    while (type != nullptr && klass_of_mirror(env, vm_, type) != place->declarer) {
      env->DeleteLocalRef(std::exchange(type, env->GetSuperclass(type)));
    }
    mirror = type == nullptr ? nullptr : env->NewWeakGlobalRef(type);
    env->ExceptionClear();
    if (mirror == nullptr) return sites_.dismiss(number);
  }
  SiteTable::Hot hot = SiteTable::Hot::of(place->type, std::move(verdict.conditions));
  hot.mirror = mirror;
  return sites_.resolve(number, declarer, place->offset, hot);
}

}  // namespace heapreel::preload
