#pragma once

#include <array>
#include <cstdint>

namespace heapreel::hotspot {

// The class that is loaded when the first virtual thread is made.
inline constexpr const char* kVirtualThreadContinuation = "java/lang/VirtualThread$VThreadContinuation";

// All that heapreel takes on trust about a JVM, because HotSpot's own tables do not say it. The values here are those
// of JDK 8, and release.cpp lists what each later release changed. Nothing else compares a version.
struct Release {
  // A release that is not in the table is taken for the nearest one before it.
  static Release of(uint32_t major);
  // As in "8, 11, 17 or 21 to 27".
  static const char* tested_majors();
  // From the number that the VM exports, which was HotSpot's own until it got a security number beside it.
  static uint32_t major_of(uint32_t vm_major, bool has_security_number);

  uint32_t major = 8;
  // Whether the tests run on it. For any other, what the check at start-up cannot prove is not relied on.
  bool is_tested = false;

  struct Objects {
    uint32_t hash_shift = 8;
    bool always_compresses_classes = false;
    bool has_stack_chunks = false;
    uint32_t chunk_has_bitmap = 1 << 4;  // Among a stack chunk's flags.
    // Else the VM's structure points straight at the object.
    bool mirror_is_in_handle = false;
    bool thread_is_in_handle = false;
  } objects;

  struct Classes {
    // Flags of a field. The first two are for the array of fields, the others for the stream that replaced it.
    uint16_t entry_is_injected = 0x400;
    uint16_t entry_has_generic_signature = 0x800;  // Takes one slot at the array's tail.
    uint32_t streamed_is_injected = 0b10;
    uint32_t streamed_flags_with_values = 0b10101;
    uint16_t intrinsic_id_mask = 0xff;
  } classes;

  // Distances in words.
  struct Frames {
    // Below an interpreted frame's fp. The bytecode pointer comes just below the locals.
    uint32_t sender_sp = 1;
    uint32_t method = 3;
    uint32_t locals = 6;
    // Below the end of a safepoint handler's frame, past the return address, rbp, the flags and padding.
    uint32_t saved_rax = 5;
  } frames;

  struct DebugInformation {
    uint32_t number_bias = 0;  // Added to each byte of a compressed number.
    // Whether the VM puts scalar-replaced objects in the heap before it lists roots.
    bool has_escape_barrier = false;
  } debug;

  struct Heap {
    bool serial_may_lack_flag = true;  // Where the VM picks it for a small machine.
    uint32_t full_collections = 4;     // Bytes after the count of all collections.
    // Bytes after a G1 region's base class: past a pointer, an index and a context, which Dragonwell widens to a word.
    std::array<uint32_t, 2> region_type = {16, 24};
    uint32_t eden_tag = 2;
    uint32_t survivor_tag = 3;
    uint32_t starts_humongous_tag = 4;
    uint32_t old_tag = 8;
    uint32_t mapper_bounds = 16;  // Bytes into the mapper of one of G1's tables.
    bool announces_cleanup = false;
    // Words from an allocation buffer's end, which sampling may lower, to where it really ends.
    uint32_t true_buffer_end = 0;
    bool samples_allocations = false;
    bool buffer_has_prefetch_room = true;
  } heap;

  // An OopStorage. One of its first words points to an array of a capacity, a count, a reference count and the blocks.
  // A block is its slots, a mask of those in use, and a pointer back to the storage.
  struct HandleStorage {
    uint32_t words_to_search = 4;
    uint32_t count_word = 1;
    uint32_t first_block_word = 3;
    uint32_t slots_per_block = 64;
  } handles;

  // Words from the tag that JVMTI gives a heap callback, within a structure of the VM's own.
  struct TagNeighbours {
    int32_t object = -2;
    int32_t size = -1;
  } tag;

  // What jcmd runs on. A VM answers only to its own version of the interface.
  struct Management {
    int32_t version = 0;  // 0 where the VM has no log to silence.
    uint32_t execute_command = 0;
  } management;
};

}  // namespace heapreel::hotspot
