#include "hotspot/objects/known_classes.h"

#include "hotspot/objects/held_values.h"
#include "hotspot/objects/immutable_walks.h"
#include "hotspot/objects/list_walks.h"
#include "hotspot/objects/map_walks.h"
#include "hotspot/objects/time_texts.h"
#include "hotspot/objects/value_texts.h"

namespace heapreel::hotspot {
namespace {

using enum KnownClass::Form;

// A row serves its class's subclasses too, such as Stack, LinkedHashSet and the wrappers of each interface.
// clang-format off
constexpr KnownClass kKnownClasses[] = {
    {"java.util.ArrayList", kList, {.field = "elementData", .count = "size"}},
    {"java.util.Vector", kList, {.field = "elementData", .count = "elementCount"}},
    {"java.util.Arrays$ArrayList", kList, {.field = "a"}},
    {"java.util.LinkedList", kList, {.count = "size", .walk = walk_linked_list}},
    {"java.util.ArrayDeque", kList, {.size = array_deque_size, .walk = walk_array_deque}},
    {"java.util.PriorityQueue", kHeap, {.field = "queue", .count = "size"}},
    {"java.util.HashSet", kKeySet, {.field = "map"}},
    {"java.util.TreeSet", kKeySet, {.field = "m"}},
    {"java.util.RegularEnumSet", kSet, {.walk = walk_enum_set}},
    {"java.util.JumboEnumSet", kSet, {.count = "size", .walk = walk_enum_set}},
    {"java.util.HashMap", kMap, {.count = "size", .walk = walk_hash_map, .walk_bucket = walk_hash_bucket}},
    {"java.util.LinkedHashMap", kMap, {.count = "size", .walk = walk_linked_hash_map, .walk_bucket = walk_hash_bucket}},
    {"java.util.Hashtable", kMap, {.count = "count", .walk = walk_hashtable, .walk_bucket = walk_hashtable_bucket}},
    {"java.util.Properties", kMap,
     {.field = "map", .count = "count", .walk = walk_hashtable, .walk_bucket = walk_hashtable_bucket, .extra = "defaults"}},
    {"java.util.TreeMap", kMap, {.count = "size", .walk = walk_tree_map, .walk_down = walk_down_tree}},
    {"java.util.EnumMap", kMap, {.count = "size", .walk = walk_enum_map}},
    {"java.util.IdentityHashMap", kMap, {.count = "size", .walk = walk_identity_map}},
    {"java.util.WeakHashMap", kWeakMap, {.count = "size", .walk = walk_weak_map}},

    {"java.util.Collections$UnmodifiableCollection", kWrapper, {.field = "c"}},
    {"java.util.Collections$SynchronizedCollection", kWrapper, {.field = "c"}},
    {"java.util.Collections$CheckedCollection", kWrapper, {.field = "c"}},
    {"java.util.Collections$UnmodifiableMap", kWrapper, {.field = "m"}},
    {"java.util.Collections$SynchronizedMap", kWrapper, {.field = "m"}},
    {"java.util.Collections$CheckedMap", kWrapper, {.field = "m"}},
    {"java.util.Collections$AsLIFOQueue", kWrapper, {.field = "q"}},
    {"java.util.Collections$SetFromMap", kKeySet, {.field = "m"}},
    {"java.util.Collections$EmptyList", kList, {.walk = walk_nothing}},
    {"java.util.Collections$EmptySet", kSet, {.walk = walk_nothing}},
    {"java.util.Collections$EmptyMap", kMap, {.walk = walk_nothing}},
    {"java.util.Collections$SingletonList", kList, {.walk = walk_singleton}},
    {"java.util.Collections$SingletonSet", kSet, {.walk = walk_singleton}},
    {"java.util.Collections$SingletonMap", kMap, {.walk = walk_singleton_map}},
    {"java.util.Collections$CopiesList", kList, {.count = "n", .walk = walk_copies}},

    {"java.util.ImmutableCollections$List12", kList, {.walk = walk_short_list}},
    {"java.util.ImmutableCollections$ListN", kList, {.field = "elements"}},
    {"java.util.ImmutableCollections$Set12", kSet, {.walk = walk_short_set}},
    {"java.util.ImmutableCollections$SetN", kSet, {.count = "size", .walk = walk_immutable_set}},
    {"java.util.ImmutableCollections$Map1", kMap, {.walk = walk_short_map}},
    {"java.util.ImmutableCollections$MapN", kMap, {.count = "size", .walk = walk_immutable_map}},

    {"java.util.concurrent.CopyOnWriteArrayList", kList, {.field = "array"}},
    {"java.util.concurrent.CopyOnWriteArraySet", kKeySet, {.field = "al"}},
    {"java.util.concurrent.ArrayBlockingQueue", kList, {.count = "count", .walk = walk_array_blocking_queue}},
    {"java.util.concurrent.LinkedBlockingQueue", kList, {.count = "count", .walk = walk_linked_blocking_queue}},
    {"java.util.concurrent.LinkedBlockingDeque", kList, {.count = "count", .walk = walk_linked_list}},
    {"java.util.concurrent.ConcurrentLinkedQueue", kList, {.walk = walk_concurrent_queue}},
    {"java.util.concurrent.ConcurrentLinkedDeque", kList, {.walk = walk_concurrent_deque}},
    {"java.util.concurrent.LinkedTransferQueue", kList, {.walk = walk_transfer_queue}},
    {"java.util.concurrent.PriorityBlockingQueue", kHeap, {.field = "queue", .count = "size"}},
    {"java.util.concurrent.ScheduledThreadPoolExecutor$DelayedWorkQueue", kHeap, {.field = "queue", .count = "size"}},
    {"java.util.concurrent.DelayQueue", kWrapper, {.field = "q"}},
    {"java.util.concurrent.ConcurrentHashMap", kMap,
     {.size = concurrent_map_size, .walk = walk_concurrent_map, .walk_bucket = walk_concurrent_bucket}},
    {"java.util.concurrent.ConcurrentHashMap$KeySetView", kKeySet, {.field = "map"}},
    {"java.util.concurrent.ConcurrentSkipListMap", kMap, {.count = "adder", .walk = walk_skip_list}},
    {"java.util.concurrent.ConcurrentSkipListSet", kKeySet, {.field = "m"}},
    {"java.util.concurrent.atomic.AtomicIntegerArray", kList, {.field = "array"}},
    {"java.util.concurrent.atomic.AtomicLongArray", kList, {.field = "array"}},
    {"java.util.concurrent.atomic.AtomicReferenceArray", kList, {.field = "array"}},

    {"java.lang.ThreadLocal", kThreadLocal},
    {"java.lang.ThreadLocal$SuppliedThreadLocal", kThreadLocal},

    {"java.util.Optional", kHolder, {.held = optional_value}},
    {"java.util.OptionalInt", kHolder, {.held = optional_primitive}},
    {"java.util.OptionalLong", kHolder, {.held = optional_primitive}},
    {"java.util.OptionalDouble", kHolder, {.held = optional_primitive}},
    {"java.util.concurrent.atomic.AtomicBoolean", kHolder, {.held = atomic_boolean, .is_mutable = true}},
    {"java.util.concurrent.atomic.AtomicInteger", kHolder, {.held = atomic_value, .is_mutable = true}},
    {"java.util.concurrent.atomic.AtomicLong", kHolder, {.held = atomic_value, .is_mutable = true}},
    {"java.util.concurrent.atomic.AtomicReference", kHolder, {.held = atomic_value, .is_mutable = true}},
    {"java.util.concurrent.atomic.LongAdder", kHolder, {.held = long_adder_sum, .is_mutable = true}},
    {"java.util.concurrent.atomic.DoubleAdder", kHolder, {.held = double_adder_sum, .is_mutable = true}},

    {"java.lang.StringBuilder", kText, {.is_mutable = true}},
    {"java.lang.StringBuffer", kText, {.is_mutable = true}},
    {"java.math.BigInteger", kNumber, {.text = big_integer_text}},
    {"java.math.BigDecimal", kNumber, {.text = big_decimal_text}},
    {"java.util.UUID", kToken, {.text = uuid_text}},
    {"java.util.Date", kToken, {.text = date_text, .is_mutable = true}},
    {"java.time.Instant", kToken, {.text = instant_text}},
    {"java.time.Duration", kToken, {.text = duration_text}},
    {"java.time.Period", kToken, {.text = period_text}},
    {"java.time.LocalDate", kToken, {.text = local_date_text}},
    {"java.time.LocalTime", kToken, {.text = local_time_text}},
    {"java.time.LocalDateTime", kToken, {.text = local_date_time_text}},
    {"java.time.OffsetTime", kToken, {.text = offset_time_text}},
    {"java.time.OffsetDateTime", kToken, {.text = offset_date_time_text}},
    {"java.time.ZonedDateTime", kToken, {.text = zoned_date_time_text}},
    {"java.time.ZoneOffset", kToken, {.text = zone_text}},
    {"java.time.ZoneRegion", kToken, {.text = zone_text}},
    {"java.time.Year", kToken, {.text = year_text}},
    {"java.time.YearMonth", kToken, {.text = year_month_text}},
    {"java.time.MonthDay", kToken, {.text = month_day_text}},
};
// clang-format on

}  // namespace

const KnownClass* known_class(std::string_view name) {
  if (!name.starts_with("java.")) return nullptr;
  const auto* found = std::ranges::find(kKnownClasses, name, &KnownClass::name);
  return found != std::end(kKnownClasses) ? found : nullptr;
}

const Recognition& recognize(const ObjectReader& reader, const ClassInfo& type) {
  const auto [memo, is_new] = reader.jdk_memo().classes.try_emplace(&type);
  if (!is_new) return memo->second;
  for (const ClassInfo* each = &type; each != nullptr && memo->second.known == nullptr; each = each->super.get()) {
    const KnownClass* known = known_class(each->name);
    if (known == nullptr) continue;
    // What the wrappers' subclasses add is only more ways to the same container.
    const bool adds_state = !type.name.starts_with("java.util.Collections$");
    const size_t inherited = std::min((adds_state ? *each : type).instance_fields.size(), type.instance_fields.size());
    memo->second = {known, each != &type, std::span(type.instance_fields).subspan(inherited)};
  }
  return memo->second;
}

}  // namespace heapreel::hotspot
