#include <map>
#include <utility>

#include "format/compilation_records.h"
#include "format/local_records.h"
#include "format/moves.h"
#include "format/write/chunk_encoder.h"
#include "fuzz/items.h"
#include "fuzz/samples.h"

namespace heapreel::fuzz {
namespace {

using namespace format;

constexpr uint64_t kMirrorSize = 96;
constexpr uint32_t kFirstStatic = 48;

// Lays out classes and objects as HotSpot does, except that every field takes a word.
class HeapBuilder {
 public:
  using Values = std::map<std::string, uint64_t>;

  explicit HeapBuilder(Headers headers) : headers_(headers) {
    out.put(ObjectLayout{.jdk_major = 21,
                         .compressed_oops = headers != Headers::kWide,
                         .compressed_klass = headers != Headers::kWide,
                         .compact_klass_shift = headers == Headers::kCompact ? 42U : 0,
                         .mirror_klass_offset = 16,
                         .mirror_size_offset = 24,
                         .chunk_size_offset = 16});
  }

  // A field is its signature's first letter and its name. It is static if the name starts with a capital.
  void define(const std::string& name, const std::string& super, const std::vector<std::string>& fields) {
    Type type = super.empty() ? Type{} : types_.at(super);
    const Address super_klass = std::exchange(type.klass, next_klass());
    StringSink records;
    uint32_t next_static = kFirstStatic;
    for (const std::string& field : fields) {
      const bool is_static = std::isupper(field[1]) != 0;
      uint32_t& offset = is_static ? next_static : type.size;
      records.put(Field{Bytes(field).substr(1), Bytes(field).substr(0, 1), offset, is_static ? 8U : 0});
      type.offsets[field.substr(1)] = std::exchange(offset, offset + kWordSize);
    }
    out.put(Class{type.klass, name, super_klass, static_cast<int32_t>(type.size), 1, {}, {}, records.bytes()});
    types_[name] = type;
  }

  void define_array(const std::string& name, uint32_t basic_type) {
    const Type type{next_klass(), headers_ == Headers::kWide ? 24U : 16U};
    const auto layout_helper = static_cast<int32_t>(0x8000'0000 | type.size << 16 | basic_type << 8);
    out.put(Class{type.klass, name, types_.at("java/lang/Object").klass, layout_helper});
    types_[name] = type;
  }

  Address klass(const std::string& name) const { return types_.at(name).klass; }

  uint64_t object(const std::string& name, const Values& values, const std::string& tail = {}) {
    std::string bytes = header(name) + tail;
    for (const auto& [field, value] : values) std::memcpy(&bytes[types_.at(name).offsets.at(field)], &value, 8);
    return place(bytes);
  }

  uint64_t array(const std::string& name, uint32_t length, const std::string& content) {
    std::string bytes = header(name) + content;
    std::memcpy(&bytes[headers_ == Headers::kWide ? 16 : headers_ == Headers::kCompact ? 8 : 12], &length, 4);
    return place(bytes);
  }

  uint64_t references(const std::vector<uint64_t>& elements) {
    std::string content;
    for (const uint64_t& each : elements) {
      content += format::as_bytes(std::span(&each, 1)).substr(0, headers_ == Headers::kWide ? 8 : 4);
    }
    return array("[Ljava/lang/Object;", elements.size(), content);
  }

  uint64_t string(const std::string& text, uint64_t coder = 0) {
    return object("java/lang/String", {{"value", array("[B", text.size(), text)}, {"coder", coder}});
  }

  uint64_t mirror(const std::string& name, const std::vector<uint64_t>& statics, uint64_t loader = 0) {
    std::string tail(format::as_bytes(std::span(statics)));
    tail.resize(kMirrorSize - kFirstStatic);
    const Address klass = types_.at(name).klass;
    const uint64_t mirror = object(
        "java/lang/Class", {{"klass", klass.value}, {"size", kMirrorSize / kWordSize}, {"classLoader", loader}}, tail);
    out.put(ClassAnchors{klass, Address(mirror)});
    return mirror;
  }

  void store(uint64_t address, uint32_t value) {
    out.put(HeapBytes{Address(address) - kHeapStart, format::as_bytes(std::span(&value, 1))});
  }

  Address top() const { return top_; }
  void skip_to(Address address) { top_ = address; }

  StringSink out;

 private:
  struct Type {
    Address klass;
    uint32_t size = 16;
    std::map<std::string, uint32_t> offsets;
  };

  Address next_klass() const { return Address(0x1000 + types_.size() * 0x100); }

  std::string header(const std::string& name) const {
    const uint64_t klass = types_.at(name).klass.value;
    const bool compact = headers_ == Headers::kCompact;
    const std::array<uint64_t, 2> words = {compact ? klass << 42 | 1 : 1, compact ? 0 : klass};
    std::string bytes(format::as_bytes(std::span(words)));
    bytes.resize(types_.at(name).size);
    return bytes;
  }

  uint64_t place(const std::string& bytes) {
    out.put(HeapBytes{top_ - kHeapStart, bytes});
    return std::exchange(top_, top_ + (bytes.size() + 7) / 8 * 8).value;
  }

  Headers headers_;
  std::map<std::string, Type> types_;
  Address top_ = kHeapStart;
};

void define_classes(HeapBuilder& heap) {
  const std::string object = "java/lang/Object";
  heap.out.put(ClassReset{});
  heap.define(object, "", {});
  heap.define("java/lang/Class", object, {"Jklass", "Isize", "LclassLoader", "Lname"});
  heap.define("java/lang/ClassLoader", object, {"Lparent"});
  heap.define("java/lang/String", object, {"[value", "Bcoder", "Ihash"});
  heap.define("java/lang/Integer", object, {"Ivalue"});
  heap.define("java/lang/Enum", object, {"Lname"});
  heap.define("java/lang/Thread", object, {"Lname", "Jtid"});
  heap.define("java/lang/VirtualThread", "java/lang/Thread", {"Lcont"});
  heap.define("jdk/internal/vm/Continuation", object, {"Ltail", "Zdone"});
  heap.define("jdk/internal/vm/StackChunk", object, {"Isize", "Isp", "Bflags", "Lparent"});
  heap.define("java/lang/ref/Reference", object, {"Lreferent", "Ldiscovered"});
  heap.define("java/util/ArrayList", object, {"[elementData", "Isize"});
  heap.define("java/util/HashMap", object, {"[table", "Isize"});
  heap.define("java/util/LinkedHashMap", "java/util/HashMap", {"Lhead"});
  heap.define("java/util/concurrent/ConcurrentHashMap", object, {"[table", "JbaseCount", "[counterCells"});
  heap.define("java/util/Node", object, {"Ihash", "Lkey", "Lvalue", "Lval", "Lnext", "Lafter", "Lfirst", "[nextTable"});
  heap.define("app/Order", object, {"Lnext", "Icents", "Dratio", "Fshare", "Cletter", "Zpaid"});
  heap.define("app/Shop", object, {"LLIST", "LMAP", "LALL", "LORDER", "JTOTAL"});
  heap.define_array("[B", 8);
  heap.define_array("[Ljava/lang/Object;", 12);
}

struct Landmarks {
  uint64_t shop = 0;   // The mirror of app.Shop.
  uint64_t order = 0;  // The last object, alone in eden.
  uint64_t thread = 0;
  Address old_top;
};

constexpr uint64_t kOrderSize = 64;
constexpr uint64_t kCents = 24;
constexpr uint64_t kStaticOrder = kFirstStatic + 3 * kWordSize;
constexpr std::array<uint64_t, 2> kStack = {1, 1};

Landmarks add_objects(HeapBuilder& heap) {
  const uint64_t order = (kHeapStart + 2 * kPageSize).value;
  const uint64_t name = heap.string("a");
  const uint64_t box = heap.object("java/lang/Integer", {{"value", 7}});
  const auto node = [&](uint64_t key, uint64_t next) {
    return heap.object("java/util/Node",
                       {{"key", key}, {"value", box}, {"val", name}, {"next", next}, {"after", next}});
  };
  const uint64_t chain = node(name, node(box, 0));
  const uint64_t table = heap.references({chain, chain});
  const uint64_t tree = heap.object("java/util/Node", {{"hash", -2ULL}, {"first", chain}});
  const uint64_t forward = heap.object("java/util/Node", {{"hash", -1ULL}, {"nextTable", heap.references({tree, 0})}});
  const std::array<uint64_t, 3> stack = {name, box, 1};
  const auto chunk = [&](uint64_t flags, uint64_t parent) {
    return heap.object("jdk/internal/vm/StackChunk", {{"size", 2}, {"flags", flags}, {"parent", parent}},
                       std::string(format::as_bytes(std::span(stack))));
  };
  const uint64_t all = heap.references({
      heap.object("java/util/LinkedHashMap", {{"table", table}, {"size", 2}, {"head", chain}}),
      heap.object("java/util/concurrent/ConcurrentHashMap",
                  {{"table", heap.references({forward})}, {"counterCells", heap.references({box})}}),
      heap.object("java/lang/ref/Reference", {{"referent", heap.string("\x3d\xd8\x01\xde", 1)}}),
      heap.object("java/lang/Enum", {{"name", name}}),
      heap.object("java/lang/VirtualThread",
                  {{"cont", heap.object("jdk/internal/vm/Continuation", {{"tail", chunk(0, chunk(16, 0))}})}}),
  });
  const uint64_t list = heap.object("java/util/ArrayList", {{"elementData", heap.references({name, 0})}, {"size", 1}});
  const uint64_t map = heap.object("java/util/HashMap", {{"table", table}, {"size", 2}});
  const uint64_t shop = heap.mirror("app/Shop", {list, map, all, order, 5});
  const uint64_t order_class = heap.mirror("app/Order", {}, heap.object("java/lang/ClassLoader", {}));
  heap.mirror("java/lang/Object", {});
  const Address thread(heap.object("java/lang/Thread", {{"name", heap.string("main")}}));
  const Address old_top = heap.top();
  heap.skip_to(Address(order));
  heap.object("app/Order", {{"next", box}, {"cents", 100}, {"ratio", 0x3ff8ULL << 48}, {"letter", 'x'}});

  heap.out.put(Frame{1, "app/Shop", "main", "()V", "Shop.java", 12, 3, 0xb5, Tier::kC2, Address(0x2000), kCents});
  heap.out.put(Thread{thread, 77, {}, StackStatus::kComplete, format::as_bytes(std::span(kStack))});
  heap.out.put(Root{RootKind::kThread, thread, thread});
  heap.out.put(Root{RootKind::kStackLocal, Address(list), thread, 0, 1});
  heap.out.put(Root{RootKind::kConservative, Address(name), thread});
  heap.out.put(Root{RootKind::kJniGlobal, Address(box)});
  std::array<ScalarValue, 6> values = {{{ScalarValue::Kind::kScalarObject, 1}, {ScalarValue::Kind::kBits, 3}}};
  heap.out.put(ScalarObject{thread, 0, 2, 1, Address(order_class), format::as_bytes(std::span(values))});
  StringSink variables;
  for (const Variable& each :
       {Variable{0, "order", "Lapp/Order;"}, Variable{1, "", "J"}, Variable{3, "copy", "Lapp/Order;"}})
    variables.put(each);
  heap.out.put(Variables{1, variables.bytes()});
  std::array<char, 64> slot_bytes{};
  Encoder slots(slot_bytes.data());
  using SlotKind = ScalarValue::Kind;
  slots(SlotKind::kReference, order, SlotKind::kUnknown, 0U, SlotKind::kBits, 7U, SlotKind::kScalarObject, 1U);
  heap.out.put(Locals{thread, 0, {slot_bytes.data(), slots.size()}});
  heap.out.put(Requester{77, Address(order), true});
  heap.out.put(MarkRule{MarkRule::Kind::kThrow, "Refused", true, 3});
  return {shop, order, thread.value, old_top};
}

// One object for each way in which a container or a value is read.
std::vector<uint64_t> add_values(HeapBuilder& heap) {
  std::vector<uint64_t> all;
  const auto part = [&](const std::string& name, const HeapBuilder::Values& typed_values) {
    std::vector<std::string> fields;
    HeapBuilder::Values values;
    for (const auto& [field, value] : typed_values) values[fields.emplace_back(field).substr(1)] = value;
    heap.define("java/" + name, "java/lang/Object", fields);
    return heap.object("java/" + name, values);
  };
  const auto add = [&](const std::string& name, const HeapBuilder::Values& typed_values) {
    return all.emplace_back(part(name, typed_values));
  };
  const uint64_t word = heap.string("a");
  const uint64_t words = heap.references({word, word, 0, 0});
  heap.define("java/util/Link", "java/util/Node",
              {"Litem", "Lprev", "ZisData", "Lreferent", "Lnode", "Lleft", "Lright", "Lparent"});
  const auto link = [&](uint64_t next) {
    return heap.object("java/util/Link", {{"key", word},
                                          {"value", word},
                                          {"val", word},
                                          {"item", word},
                                          {"isData", 1},
                                          {"referent", word},
                                          {"next", next},
                                          {"node", next}});
  };
  const uint64_t links = link(link(link(0)));
  const uint64_t buckets = heap.references({links, 0});

  add("util/LinkedList", {{"Lfirst", links}, {"Isize", 3}});
  const uint64_t tree = add("util/TreeMap", {{"Lroot", links}, {"Isize", 1}});
  add("util/TreeSet", {{"Lm", tree}});
  add("util/Properties", {{"Lmap", tree}, {"Ldefaults", tree}});
  add("util/ArrayDeque", {{"[elements", words}, {"Ihead", 0}, {"Itail", 2}});
  add("util/PriorityQueue", {{"[queue", words}, {"Isize", 2}});
  add("util/Hashtable", {{"[table", buckets}, {"Icount", 3}});
  add("util/WeakHashMap", {{"[table", buckets}, {"Isize", 3}});
  add("util/IdentityHashMap", {{"[table", words}, {"Isize", 1}});
  add("util/EnumMap", {{"[keyUniverse", words}, {"[vals", words}, {"Isize", 2}});
  add("util/RegularEnumSet", {{"[universe", words}, {"Jelements", 3}});
  add("util/Collections$CopiesList", {{"Lelement", word}, {"In", 2}});
  add("util/ImmutableCollections$Set12", {{"Le0", word}, {"Le1", word}});
  add("util/ImmutableCollections$MapN", {{"[table", words}, {"Isize", 1}});
  add("util/concurrent/ArrayBlockingQueue", {{"[items", words}, {"ItakeIndex", 0}, {"IputIndex", 2}, {"Icount", 2}});
  const uint64_t count = add("util/concurrent/atomic/AtomicInteger", {{"Ivalue", 2}});
  add("util/concurrent/LinkedBlockingQueue", {{"Lhead", links}, {"Lcount", count}});
  add("util/concurrent/ConcurrentLinkedDeque", {{"Lhead", links}});
  add("util/concurrent/LinkedTransferQueue", {{"Lhead", links}});
  const uint64_t adder = add("util/concurrent/atomic/LongAdder", {{"Jbase", 1}, {"[cells", heap.references({count})}});
  add("util/concurrent/ConcurrentSkipListMap", {{"Lhead", links}, {"Ladder", adder}});
  add("util/Optional", {{"Lvalue", tree}});
  add("lang/StringBuilder", {{"[value", heap.array("[B", 4, "text")}, {"Bcoder", 0}, {"Icount", 3}});

  heap.define_array("[I", 10);
  const uint64_t whole = add("math/BigInteger", {{"Isignum", 1}, {"[mag", heap.array("[I", 3, "twelve bytes")}});
  add("math/BigDecimal", {{"LintVal", whole}, {"JintCompact", uint64_t{1} << 63}, {"Iscale", 30}});
  add("util/UUID", {{"JmostSigBits", 1}, {"JleastSigBits", 2}});
  add("util/Date", {{"JfastTime", 1500}, {"Lcdate", 0}});
  add("time/Instant", {{"Jseconds", 90}, {"Inanos", 5}});
  add("time/Duration", {{"Jseconds", -60ULL}, {"Inanos", 5}});
  const uint64_t moment =
      part("time/LocalDateTime",
           {{"Ldate", part("time/LocalDate", {{"Iyear", 2024}, {"Smonth", 2}, {"Sday", 29}})},
            {"Ltime", part("time/LocalTime", {{"Bhour", 1}, {"Bminute", 2}, {"Bsecond", 3}, {"Inano", 4}})}});
  add("time/ZonedDateTime", {{"LdateTime", moment},
                             {"Loffset", part("time/ZoneOffset", {{"Lid", word}})},
                             {"Lzone", part("time/ZoneRegion", {{"Lid", word}})}});

  const uint64_t local = add("lang/ThreadLocal", {});
  const uint64_t entry = heap.object("java/util/Link", {{"referent", local}, {"value", word}});
  const uint64_t map = part("lang/ThreadLocal$ThreadLocalMap", {{"[table", heap.references({entry})}});
  heap.out.put(Thread{Address(part("lang/Worker", {{"Lname", word}, {"LthreadLocals", map}})), 78});
  return all;
}

void add_layout(StringSink& out, const Landmarks& marks) {
  out.put(Space{{kHeapStart, marks.old_top}, SpaceKind::kOld});
  out.put(Space{{Address(marks.order), Address(marks.order + 2 * kOrderSize)}, SpaceKind::kEden});
  out.put(Gap{{Address(marks.order + kOrderSize), Address(marks.order + 2 * kOrderSize)}});
}

// Shop.main stores to the order's cents, and so does a setter that it calls from two lines.
void add_compilation(StringSink& out) {
  const Site store{
      .kind = SiteKind::kField, .bci = 3, .line = 12, .type = 10, .field_offset = kCents, .field_name = "cents"};
  StringSink methods;
  methods.put(store);
  methods.put(Site{.kind = SiteKind::kCall, .bci = 7, .line = 13, .callee = 1});
  methods.put(Site{.kind = SiteKind::kJumpTarget, .bci = 10});
  methods.put(Site{.kind = SiteKind::kHandleCall, .bci = 10, .line = 14});
  methods.put(Site{.kind = SiteKind::kCall, .bci = 15, .line = 15, .callee = 1});
  methods.put(InlinedMethod{"app/Shop", "main", "()V", "Shop.java"});
  methods.put(store);
  methods.put(Site{.kind = SiteKind::kElement, .bci = 9, .type = 10, .element = 1, .known = KnownValue::kConstant});
  methods.put(InlinedMethod{"app/Order", "setCents", "(I)V", "Order.java"});
  out.put(Compilation{1, methods.bytes()});
}

// mov [rax], ecx
void add_store(HeapBuilder& heap, uint64_t address, uint32_t value, CodeKind code, uint32_t collections) {
  heap.store(address, value);
  Registers registers{};
  registers[kRax] = address;
  registers[kRcx] = value;
  add_compilation(heap.out);
  const Tier tier = collections == 0 ? Tier::kC1 : Tier::kC2;
  heap.out.put(Frame{1, "app/Shop", "main", "()V", "Shop.java", 12, 3, 0xb5, tier, Address(0x2000), kCents});
  heap.out.put(Write{.time_ns = 1'500'000,
                     .address = Address(address),
                     .collections = collections,
                     .thread_id = 77,
                     .thread_name = "main",
                     .pc = Address(0x7000'0010),
                     .code = code,
                     .instruction = "\x89\x08",
                     .registers = format::as_bytes(std::span(registers)),
                     .old_bytes = Bytes("d\0\0\0\0\0\0\0", 8),
                     .frames = format::as_bytes(std::span(kStack)),
                     .native_stack = format::as_bytes(std::span(kStack)),
                     .site = address,
                     .described_frames = 1,
                     .compilation = 1,
                     .earlier_frames = format::as_bytes(std::span(kStack).first(1))});
}

std::string encoded(const WatchedValue& value) {
  StringSink record;
  record.put(value);
  return record.bytes();
}

constexpr char kWatches[] = "app.Shop.ORDER.cents\0Shop.ALL[0..2]\0Shop.TOTAL";

// For an epoch in which add_store() has set the order's cents.
void add_watch_log(HeapBuilder& heap, const Landmarks& marks, uint32_t cents, uint32_t collections) {
  const Address shop = heap.klass("app/Shop");
  const Address order(marks.order);
  const uint64_t site = marks.order + kCents;
  const std::u16string units = u"note";
  const std::string text = encoded({12, marks.thread, "java/lang/String", 9, format::as_bytes(std::span(units))});
  const std::string box = encoded({12, marks.thread, "java/lang/Integer", 0, {}, false, 10, 101});
  heap.out.put(WatchStatus{0, 1'000'000, Arming::kArmed, {}, shop, 2});
  heap.out.put(WatchStatus{1, 1'000'000, Arming::kArmed, {}, shop, 1});
  heap.out.put(WatchStatus{2, 1'000'000, Arming::kWaiting, "no class"});
  heap.out.put(WatchedChange{0, 0, ChangeKind::kStore, 1'500'000, collections, site, order, Address(site),
                             encoded({10, cents - 1}), encoded({10, cents})});
  heap.out.put(WatchedChange{1, 1, ChangeKind::kRedirect, 1'600'000, collections, site, order, order, text, box});
  heap.out.put(WatchStatus{1, 1'700'000, Arming::kGap, "the log was full", shop, 1});
  heap.out.put(WatchStatus{2, 1'800'000, Arming::kArmed, {}, shop, 1});
  heap.out.put(WatchedChange{
      2, 0, ChangeKind::kArming, 1'800'000, collections, 0, Address(marks.shop), {}, {}, encoded({11, 6})});
}

// Two threads store to the order, and one to an array. The first of them has just set the order's cents.
void add_trace(HeapBuilder& heap, const Landmarks& marks, uint32_t cents, uint32_t collections) {
  StringSink& out = heap.out;
  out.put(TracePattern{"app.Order", false, 0, true});
  out.put(TracePattern{"Shop.TOTL < 0", true, 1'000'000, false, 3});
  out.put(UntracedMethod{"app/Shop", "main", "()V", "it was running"});
  out.put(
      TraceSite{1, StoreKind::kField, "app/Shop", "main", "()V", "Shop.java", 12, 3, "app/Order", "cents", 10, kCents});
  out.put(
      TraceSite{2, StoreKind::kField, "app/Order", "<init>", "()V", "Order.java", 5, 1, "app/Order", "next", 12, 16});
  out.put(TraceSite{3, StoreKind::kElement, "app/Order", "fill", "()V", "Order.java", 9, 1});
  out.put(TraceClass{
      .id = 1, .klass = heap.klass("app/Order"), .name = "app/Order", .ancestors = Bytes("java/lang/Object\0", 17)});
  out.put(TraceClass{2, heap.klass("java/lang/String"), "java/lang/String"});
  out.put(TraceClass{3, heap.klass("[B"), "[B", 8, 16});
  out.put(TraceStack{7, StackStatus::kComplete, format::as_bytes(std::span(kStack))});
  StringSink notes;
  notes.put(TraceThread{0, "main"});
  notes.put(TraceCaller{0, 7});
  notes.put(TraceReferent{Address(marks.thread), 1, Bytes("a\0", 2)});
  const uint64_t time = 1'400'000 + collections * 500'000;
  const std::array<TraceEntry, 4> entries = {{{marks.order, cents, cents - 1, time, 1, 0, 1},
                                              {marks.order, marks.thread, 0, time + 100, 2, 0, 1, 2},
                                              {kHeapStart.value, 5, 0, time + 200, 3, 2, 3},
                                              {marks.order, ~uint64_t{0}, cents - 1, time + 50, 1, 0, 1}}};
  ChunkEncoder encoder;
  for (const uint32_t lane : {1, 2}) {
    TraceChunk chunk{.lane = lane, .thread_id = 77, .collections = collections};
    encoder.encode(lane == 1 ? std::span(entries.data(), 3) : std::span(&entries[3], 1), {}, notes.bytes(), chunk);
    out.put(chunk);
  }
}

// Moves the order to the next free place in eden.
void add_collection(HeapBuilder& heap, Landmarks& marks, uint32_t number, CollectionKind kind) {
  const AddressRange from{Address(marks.order), Address(marks.order + kOrderSize)};
  heap.skip_to(from.end + kOrderSize);
  marks.order = heap.object("app/Order", {{"cents", 101}});
  heap.store(marks.shop + kStaticOrder, marks.order);
  std::array<char, 128> buffer{};
  MoveEncoder moves(buffer);
  moves.add({from, Address(marks.order)});
  heap.out.put(Collection{number, kind, 2'000'000, 2'100'000});
  heap.out.put(Vacated{number, from, Tracking::kExact});
  heap.out.put(Moves{number, moves.take()});
  heap.out.put(CollectorWrite{2'050'000, from.begin, number, 78, Address(0x7000'0020), from});
}

}  // namespace

std::string sample_heap(Headers headers, const std::string& question) {
  HeapBuilder heap(headers);
  define_classes(heap);
  const Landmarks marks = add_objects(heap);
  add_layout(heap.out, marks);
  heap.store(marks.order + kCents, 101);
  heap.store(marks.order + 16, marks.thread);
  heap.store(marks.shop + kFirstStatic, 0);
  heap.store(marks.shop + kStaticOrder + kWordSize, 6);
  return heap.out.bytes() + framed({kQuestionTag, "Shop"}) + framed({kQuestionTag, question});
}

std::string sample_values(Headers headers, const std::string& question) {
  HeapBuilder heap(headers);
  define_classes(heap);
  heap.mirror("app/Shop", {0, 0, heap.references(add_values(heap))});
  heap.out.put(Space{{kHeapStart, heap.top()}, SpaceKind::kOld});
  return heap.out.bytes() + framed({kQuestionTag, "Shop.ALL"}) + framed({kQuestionTag, question});
}

std::string sample_recording(Headers headers, const std::string& question, const std::string& time) {
  HeapBuilder heap(headers);
  StringSink& out = heap.out;
  out.put(Run{.command = Bytes("java\0Shop\0", 10),
              .jdk = "21",
              .collector = Collector::kG1,
              .heap = kHeap,
              .watches = Bytes(kWatches, sizeof kWatches)});
  define_classes(heap);
  Landmarks marks = add_objects(heap);
  const auto end_epoch = [&](uint64_t epoch, Cause cause, uint32_t collections) {
    add_layout(out, marks);
    out.put(EpochEnd{epoch, epoch == 0 ? IndexEntry::kBase : IndexEntry::kExactRoots, cause, epoch * 1'000'000,
                     collections});
  };
  end_epoch(0, Cause::kStart, 0);

  add_store(heap, marks.order + kCents, 101, CodeKind::kCompiled, 0);
  add_store(heap, marks.shop + kStaticOrder + kWordSize, 6, CodeKind::kNative, 0);
  out.put(Library{"libsample.so", "id", Address(0x7000'0000), {Address(0x7000'0000), Address(0x7000'1000)}});
  add_watch_log(heap, marks, 101, 0);
  add_trace(heap, marks, 101, 0);
  out.put(Mark{"paid"});
  end_epoch(1, Cause::kMark, 0);

  add_collection(heap, marks, 1, CollectionKind::kYoung);
  add_store(heap, marks.order + kCents, 102, CodeKind::kInterpreter, 1);
  add_watch_log(heap, marks, 102, 1);
  add_trace(heap, marks, 102, 1);
  out.put(ClassGone{Address(0x1200)});
  // Pages 0 and 2 were both stored in this epoch.
  out.put(PageSources{Bytes("\0\1\0\1\1\0", 6)});
  end_epoch(2, Cause::kAfterGc, 1);

  add_collection(heap, marks, 2, CollectionKind::kFull);
  out.put(PageHashes{format::as_bytes(std::span(kStack))});
  end_epoch(3, Cause::kExit, 2);

  // These change nothing until they are mutated.
  for (uint64_t block = 0; block < 24; block += 2) out.put(FilePatch{false, block, 0, "checksum"});
  for (uint64_t entry = 0; entry < 4; ++entry) out.put(FilePatch{true, entry, 0, "checksum"});
  return out.bytes() + framed({kQuestionTag, time}) + framed({kQuestionTag, question});
}

}  // namespace heapreel::fuzz
