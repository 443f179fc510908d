#pragma once

// Every record of a recording, defined once for writer and reader. docs/reference/format.md describes them.
// Numbers and field order are part of the format: append, never renumber or reorder.

#include <array>

#include "format/wire.h"

// Declares a record's tag and the order of its fields on disk.
#define HEAPREEL_RECORD(tag, ...)                 \
  static constexpr Tag kTag = Tag::tag;           \
  static void fields(auto& self, auto& archive) { \
    (void)self;                                   \
    archive(__VA_ARGS__);                         \
  }

namespace heapreel::format {

enum class Tag : uint8_t {
  kRun = 1,
  kObjectLayout = 2,
  kBlockRef = 3,
  kMark = 4,
  kSpace = 5,
  kGap = 6,
  kPageChunk = 7,
  kPageHashes = 8,
  kFrame = 9,
  kWrite = 10,
  kCollectorWrite = 11,
  kLibrary = 12,
  kCollection = 13,
  kVacated = 14,
  kMoves = 15,
  kClassReset = 16,
  kClass = 17,
  kField = 18,
  kClassAnchors = 19,
  kClassGone = 20,
  kThread = 21,
  kRoot = 22,
  kScalarObject = 23,
  kPageSources = 24,
  kWatchStatus = 25,
  kWatchedChange = 26,
  kWatchedValue = 27,
  kCompilation = 28,
  kInlinedMethod = 29,
  kSite = 30,
  kTracePattern = 31,
  kUntracedMethod = 32,
  kTraceSite = 33,
  kTraceClass = 34,
  kTraceStack = 35,
  kTraceChunk = 36,
  kTraceThread = 37,
  kTraceReferent = 38,
  kTraceCaller = 39,
  kLeftOutPages = 40,
  kVariable = 41,
  kVariables = 42,
  kLocals = 43,
  kFrozenSite = 44,
  kMarkRule = 45,
  kRequester = 46,
  kAllocationSampling = 47,
  kAllocationSample = 48,
};

// An epoch's records are grouped in streams, so that a question reads only what it needs.
enum class Stream : uint8_t {
  kLayout = 1,        // Space, Gap
  kPages = 2,         // PageChunk, LeftOutPages
  kSelfCheck = 3,     // PageHashes
  kWrites = 4,        // Frame, Write, CollectorWrite, Library, Compilation
  kCollections = 5,   // Collection, Vacated
  kMoves = 6,         // Moves
  kClasses = 7,       // ClassReset, Class, ClassAnchors, ClassGone
  kRoots = 8,         // Frame, Thread, Root, ScalarObject, Variables, Locals
  kDirectory = 9,     // PageSources
  kWatches = 10,      // Frame, Write, Library, Compilation, WatchStatus, WatchedChange
  kTraceNames = 11,   // Frame, TracePattern, UntracedMethod, TraceSite, TraceClass, TraceStack
  kTraceStores = 12,  // TraceChunk
  kFrozenSites = 13,  // Frame, Variables, FrozenSite
  kMarks = 14,        // Requester, MarkRule
  kAllocations = 15,  // Frame, AllocationSampling, AllocationSample
};

// ---- The header file

enum class Collector : uint8_t { kG1 = 1, kParallel = 2, kSerial = 3 };

struct Run {
  Bytes recorder_version;
  uint64_t pid = 0;
  uint64_t command_id = 0;  // Equal for all JVMs that one command started.
  Bytes command;            // Arguments, each ended by a NUL.
  uint64_t start_unix_ns = 0;
  int64_t utc_offset_s = 0;
  Bytes jdk;  // The java.version property.
  Collector collector{};
  AddressRange heap;  // The reserved range, page aligned.
  uint64_t interval_ns = 0;
  bool exact = false;
  bool self_check = false;
  bool at_gc = false;
  Bytes watches;               // The watched paths as typed, each ended by a NUL. Records name one by its position.
  uint32_t overhead_ppm = 0;   // The share of the program's CPU that recording may take, in millionths. 0 for any.
  bool attached = false;       // The JVM was running when the recording was made.
  uint32_t added_watches = 0;  // How many of the last watches came after that.
  HEAPREEL_RECORD(kRun, self.recorder_version, self.pid, self.command_id, self.command, self.start_unix_ns,
                  self.utc_offset_s, self.jdk, self.collector, self.heap, self.interval_ns, self.exact, self.self_check,
                  self.at_gc, self.watches, self.overhead_ppm, self.attached, self.added_watches)
};

// What it takes to decode an object's header and references.
struct ObjectLayout {
  uint32_t jdk_major = 0;
  uint32_t alignment = 8;
  bool compressed_oops = false;
  Address oop_base;
  uint32_t oop_shift = 0;
  bool compressed_klass = false;
  Address klass_base;
  uint32_t klass_shift = 0;
  uint32_t compact_klass_shift = 0;  // Where the klass sits in the mark word; 0 without compact headers.
  uint32_t hash_shift = 8;
  uint32_t mirror_klass_offset = 0;  // In a java.lang.Class: the Klass that it stands for.
  uint32_t mirror_size_offset = 0;   // In a java.lang.Class: its own size in words.
  uint32_t chunk_size_offset = 0;    // In a StackChunk: its stack's size in words. 0 before JDK 21.
  HEAPREEL_RECORD(kObjectLayout, self.jdk_major, self.alignment, self.compressed_oops, self.oop_base, self.oop_shift,
                  self.compressed_klass, self.klass_base, self.klass_shift, self.compact_klass_shift, self.hash_shift,
                  self.mirror_klass_offset, self.mirror_size_offset, self.chunk_size_offset)
};

// ---- An epoch's table of contents

struct BlockRef {
  Stream stream{};
  uint64_t offset = 0;  // In the data file.
  HEAPREEL_RECORD(kBlockRef, self.stream, self.offset)
};

struct Mark {
  Bytes name;
  HEAPREEL_RECORD(kMark, self.name)
};

// ---- Stream::kMarks

// The program's thread that cut the state.
struct Requester {
  uint32_t thread_id = 0;    // The kernel's.
  Address subject;           // The exception of a mark for one, or the mirror of a class that has been initialised.
  bool bounds_test = false;  // The state's mark is one of --tests.
  HEAPREEL_RECORD(kRequester, self.thread_id, self.subject, self.bounds_test)
};

// One reason to cut from the program's code, as it stands at the epoch's end.
struct MarkRule {
  enum class Kind : uint8_t { kUncaught = 1, kThrow = 2, kEntry = 3, kTests = 4 };
  Kind kind{};
  Bytes text;  // As typed.
  bool has_matched = false;
  uint64_t skipped = 0;  // Cuts that came too fast, since the recording began.
  HEAPREEL_RECORD(kMarkRule, self.kind, self.text, self.has_matched, self.skipped)
};

// ---- Stream::kLayout

enum class SpaceKind : uint8_t { kEden = 1, kSurvivor = 2, kOld = 3, kHumongous = 4 };

// The used part of a space or region, which starts with an object. Spaces come in address order and do not overlap.
struct Space {
  AddressRange range;
  SpaceKind kind{};
  bool young() const { return kind == SpaceKind::kEden || kind == SpaceKind::kSurvivor; }
  HEAPREEL_RECORD(kSpace, self.range, self.kind)
};

// The unused tail of a thread's allocation buffer: inside a Space, but holding no objects. In address order.
struct Gap {
  AddressRange range;
  HEAPREEL_RECORD(kGap, self.range)
};

// ---- Stream::kPages, Stream::kDirectory and Stream::kSelfCheck

// One block of saved pages. Chunks come in address order.
struct PageChunk {
  uint64_t offset = 0;  // Of the block, in the data file.
  Bytes runs;           // Varint pairs: pages skipped (from the heap's start, then from the last run), pages held.
  HEAPREEL_RECORD(kPageChunk, self.offset, self.runs)
};

// Pages that hold nothing but garbage, which stand for stored ones with every word left out. In address order.
struct LeftOutPages {
  uint64_t first = 0;  // Counted from the heap's start.
  uint64_t count = 0;
  HEAPREEL_RECORD(kLeftOutPages, self.first, self.count)
};

// Which epoch stored the newest version of each used page, continued from record to record.
struct PageSources {
  Bytes runs;  // Varint triples: pages skipped (from the heap's start, then from the last run), pages held, epochs ago.
  HEAPREEL_RECORD(kPageSources, self.runs)
};

// Hashes of the state's used pages in address order, continued from record to record.
struct PageHashes {
  Bytes hashes;  // uint64_t each.
  HEAPREEL_RECORD(kPageHashes, self.hashes)
};

// ---- Stream::kWrites

enum class Tier : uint8_t { kInterpreted = 1, kC1 = 2, kC2 = 3, kNative = 4 };

// A place in a Java method. Stacks name frames by key; a stream defines every key that it uses, perhaps repeatedly.
struct Frame {
  uint64_t key = 0;
  Bytes class_name;  // As the VM has it: modified UTF-8 with slashes.
  Bytes method;
  Bytes signature;
  Bytes source_file;
  int32_t line = -1;  // -1 when the method has no line table or the position is unknown.
  int32_t bci = -1;
  uint8_t opcode = 0;  // The bytecode at bci, which the VM may have rewritten to a private form.
  Tier tier{};
  // What the bytecode works on, by which a reader can check a position that the JIT gave.
  Address field_holder;  // For a store to a field: the Klass that declares it. Null if the VM has not resolved it.
  uint32_t field_offset = 0;
  bool calls_intrinsic = false;
  HEAPREEL_RECORD(kFrame, self.key, self.class_name, self.method, self.signature, self.source_file, self.line, self.bci,
                  self.opcode, self.tier, self.field_holder, self.field_offset, self.calls_intrinsic)
};

enum class StackStatus : uint8_t {
  kComplete = 0,
  kTruncated = 1,  // The frames given are right, but outer ones are missing.
  kFailed = 2,     // No frames.
};

enum class CodeKind : uint8_t { kNative = 0, kInterpreter = 1, kCompiled = 2, kStub = 3 };

// The recorder carries out a trapped compare-and-set itself, as only that tells whether it succeeded.
enum class CompareAndSet : uint8_t { kNotRun = 0, kSucceeded = 1, kFailed = 2 };

// Registers in Write::registers: the sixteen general ones in the order of their encoding, then the flags.
enum Register : uint8_t {
  kRax,
  kRcx,
  kRdx,
  kRbx,
  kRsp,
  kRbp,
  kRsi,
  kRdi,
  kR8,
  kR9,
  kR10,
  kR11,
  kR12,
  kR13,
  kR14,
  kR15,
  kFlags,
  kRegisterCount
};
using Registers = std::array<uint64_t, kRegisterCount>;

// The program's first store to a page in an epoch.
struct Write {
  uint64_t time_ns = 0;  // Since the recording began, like every time here.
  Address address;       // Where it faulted: for a store that straddles two pages, perhaps the second one's start.
  uint32_t collections = 0;
  uint32_t thread_id = 0;  // The kernel's.
  Bytes thread_name;       // UTF-8.
  Address pc;
  CodeKind code{};
  Bytes instruction;  // Up to 15 bytes from pc.
  Bytes registers;    // A Registers, as they were before the store.
  uint8_t vector_register = 0;
  Bytes vector_value;  // The SSE or AVX register that the instruction names; empty if it names none.
  Bytes old_bytes;     // Up to 64 from `address`, as far as the page goes.
  CompareAndSet compare_and_set{};
  StackStatus stack_status{};
  Bytes frames;        // Frame keys, uint64_t each, innermost first.
  Bytes native_stack;  // For CodeKind::kNative: a slice of the stack from rsp upwards.
  uint64_t site = 0;   // In Stream::kWatches: the key by which changes name this record.
  // The rest is for a store that compiled code made at no call of a Java method.
  Bytes position_refuted;          // Only from release 0.1.0: not empty if it found the first frames to be false.
  uint32_t described_frames = 0;   // How many of `frames` are the JIT's position for it, which may be false.
  uint32_t compilation = 0;        // 0 from release 0.1.0.
  bool described_at_call = false;  // That position is a call's or a check's, and so is not the store's own.
  Bytes earlier_frames;            // For C1: the position before that one.
  HEAPREEL_RECORD(kWrite, self.time_ns, self.address, self.collections, self.thread_id, self.thread_name, self.pc,
                  self.code, self.instruction, self.registers, self.vector_register, self.vector_value, self.old_bytes,
                  self.compare_and_set, self.stack_status, self.frames, self.native_stack, self.site,
                  self.position_refuted, self.described_frames, self.compilation, self.described_at_call,
                  self.earlier_frames)
};

// A fault on one of the VM's own threads, and the window that it opened.
struct CollectorWrite {
  uint64_t time_ns = 0;
  Address address;
  uint32_t collections = 0;
  uint32_t thread_id = 0;
  Address pc;
  AddressRange window;
  HEAPREEL_RECORD(kCollectorWrite, self.time_ns, self.address, self.collections, self.thread_id, self.pc, self.window)
};

// A loaded ELF object at the end of the epoch.
struct Library {
  Bytes path;
  Bytes build_id;
  Address load_bias;
  AddressRange range;
  HEAPREEL_RECORD(kLibrary, self.path, self.build_id, self.load_bias, self.range)
};

// ---- Stream::kCollections and Stream::kMoves

enum class CollectionKind : uint8_t {
  kYoung = 1,  // Objects outside its Vacated ranges stayed where they were. G1's mixed collections are among these.
  kFull = 2,   // Any object may have moved. Only moves of objects in traced stores are known.
  kOther = 3,  // A pause that moves nothing, such as G1's remark. It may free regions.
};

// One pause of the collector. A count of collections of N means after pause N and before pause N + 1.
struct Collection {
  uint32_t number = 0;  // From 1.
  CollectionKind kind{};
  uint64_t start_ns = 0;
  uint64_t end_ns = 0;
  uint64_t used_before = 0;
  uint64_t used_after = 0;
  HEAPREEL_RECORD(kCollection, self.number, self.kind, self.start_ns, self.end_ns, self.used_before, self.used_after)
};

enum class Tracking : uint8_t {
  kExact = 1,    // Every object that started here and survived is in the collection's Moves.
  kNewborn = 2,  // Held only objects made since the last state, so only moves of those in logged stores were taken.
  kLost = 3,     // Objects here may have stayed, moved or died. Moves that are listed are right.
};

// A range that a collection emptied. It may be in a later epoch than its Collection: JDK 8 frees regions unannounced.
struct Vacated {
  uint32_t collection = 0;
  AddressRange range;
  Tracking tracking{};
  HEAPREEL_RECORD(kVacated, self.collection, self.range, self.tracking)
};

struct Moves {
  uint32_t collection = 0;
  Bytes runs;  // See moves.h.
  HEAPREEL_RECORD(kMoves, self.collection, self.runs)
};

// ---- Stream::kClasses: changes to the previous epoch's class table, applied in order.

struct ClassReset {
  HEAPREEL_RECORD(kClassReset)
};

struct Field {
  Bytes name;
  Bytes signature;
  uint32_t offset = 0;  // A static field's offset is from the start of the class's mirror.
  uint32_t access_flags = 0;
  bool injected = false;  // Added by the VM and invisible to Java.
  bool is_static() const { return (access_flags & 8) != 0; }
  HEAPREEL_RECORD(kField, self.name, self.signature, self.offset, self.access_flags, self.injected)
};

// Replaces any class at the same address.
struct Class {
  Address klass;
  Bytes name;  // As the VM has it: "java/lang/String", "[I".
  Address super;
  int32_t layout_helper = 0;  // HotSpot's encoding of the instance size or the array shape.
  uint32_t access_flags = 0;
  Address loader_data;             // Equal for the classes of one loader, hidden classes aside.
  Address element;                 // For an array of references: its elements' Klass.
  Bytes field_records;             // Field records for what the class itself declares.
  bool lists_interfaces = false;   // False from release 0.1.0.
  Bytes interfaces;                // The Klass of each that it names itself, uint64_t each.
  bool lacks_initialiser = false;  // So its static fields begin as zeros. Only said of a class that has some to change.
  HEAPREEL_RECORD(kClass, self.klass, self.name, self.super, self.layout_helper, self.access_flags, self.loader_data,
                  self.element, self.field_records, self.lists_interfaces, self.interfaces, self.lacks_initialiser)
};

// The heap objects that a class holds on to. They move, so they are stated again whenever they have.
struct ClassAnchors {
  Address klass;
  Address mirror;
  Address constants;  // The Object[] of resolved constants: strings, method handles, call sites.
  bool is_initialised = false;
  HEAPREEL_RECORD(kClassAnchors, self.klass, self.mirror, self.constants, self.is_initialised)
};

struct ClassGone {
  Address klass;
  HEAPREEL_RECORD(kClassGone, self.klass)
};

// ---- Stream::kRoots

// A platform thread, or the virtual thread mounted on one.
struct Thread {
  Address object;  // Its java.lang.Thread.
  uint32_t thread_id = 0;
  Address carrier;  // For a virtual thread: the carrier's java.lang.Thread.
  StackStatus stack_status{};
  Bytes frames;  // As in Write.
  HEAPREEL_RECORD(kThread, self.object, self.thread_id, self.carrier, self.stack_status, self.frames)
};

enum class RootKind : uint8_t {
  kThread = 1,
  kStackLocal = 2,
  kJniLocal = 3,
  kJniGlobal = 4,
  kOther = 5,
  kConservative = 6,  // A word on a stack that points into a Space: perhaps stale, perhaps not an object's start.
};

// Classes are roots too, but are not listed: see ClassAnchors.
struct Root {
  RootKind kind{};
  Address object;
  Address thread;      // The java.lang.Thread whose stack holds it, if any.
  int32_t depth = -1;  // Index into that thread's frames, or -1.
  int32_t slot = -1;   // Local variable number, or -1.
  HEAPREEL_RECORD(kRoot, self.kind, self.object, self.thread, self.depth, self.slot)
};

// An object that compiled code keeps in registers and stack slots, and never put in the heap.
struct ScalarObject {
  Address thread;
  int32_t depth = -1;
  int32_t slot = -1;  // -1 for one that only another scalar object holds.
  uint32_t id = 0;    // Equal for the same object within one physical frame.
  Address mirror;     // Of its class.
  Bytes values;       // A ScalarValue for each field in order of offset, or for each element.
  HEAPREEL_RECORD(kScalarObject, self.thread, self.depth, self.slot, self.id, self.mirror, self.values)
};

struct ScalarValue {
  enum class Kind : uint64_t {
    kUnknown = 0,
    kBits = 1,
    kReference = 2,
    kScalarObject = 3,
    kWord = 4,  // An interpreted frame's slot, which may hold bits or a reference.
    // In a FrozenSite: the value is that many bytes above the frame's sp, or at kInSavedRbp.
    kBitsAt = 5,
    kReferenceAt = 6,
    kNarrowReferenceAt = 7,
  };
  static constexpr uint64_t kInSavedRbp = UINT32_MAX;

  Kind kind{};
  uint64_t value = 0;  // A primitive's bits, an address, or a ScalarObject's id.
};

}  // namespace heapreel::format
