#include "hotspot/code/intrinsic_stores.h"

#include <algorithm>
#include <initializer_list>

#include "hotspot/value.h"

namespace heapreel::hotspot {

std::optional<format::Site> intrinsic_store(std::string_view name, std::string_view signature) {
  using enum format::SiteKind;
  const auto starts = [&](std::initializer_list<std::string_view> prefixes) {
    return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
  };
  const auto site = [](format::SiteKind kind, std::optional<Type> type = {}) {
    return format::Site{.kind = kind, .type = type ? static_cast<uint8_t>(*type) : uint8_t{0}};
  };

  if (constexpr std::string_view kUnsafePlace = "(Ljava/lang/Object;J"; signature.starts_with(kUnsafePlace)) {
    signature.remove_prefix(kUnsafePlace.size());
    const std::optional<Type> type = type_of_signature(signature);
    if (starts({"put"})) return site(kUnsafePut, type);
    if (starts({"compareAnd", "weakCompareAnd"})) return site(kCompareAndSet, type);
    if (starts({"getAndAdd"})) return site(kAtomicAdd, type);
    if (starts({"getAndSet"})) return site(kExchange, type);
    if (starts({"copyMemory", "setMemory"})) return site(kArrayWrite);
    return std::nullopt;
  }
  if (starts({"clone", "copyOf", "newArray", "allocate", "toBytes"})) return site(kCopyToNew);
  if (name == "arraycopy") return site(kArrayCopy);
  // Of a Reference, and of a Thread.
  if (name == "clear0" || name == "setCurrentThread") return site(kUnsafePut, Type::kReference);
  // The vector API and sorting take their arrays as objects.
  if (starts({"store", "sort", "partition"})) return site(kArrayWrite);

  const bool only_reads = starts({"equals", "compareTo", "indexOf", "hashCode", "hasNegatives", "countPositives",
                                  "update", "vectorized", "<init>"}) ||
                          name == "getChar";
  if (only_reads || signature.find('[') >= signature.find(')')) return std::nullopt;
  return site(kArrayWrite);
}

}  // namespace heapreel::hotspot
