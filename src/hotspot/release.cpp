#include "hotspot/release.h"

#include <algorithm>

namespace heapreel::hotspot {
namespace {

constexpr uint32_t kTested[] = {8, 11, 17, 21, 22, 23, 24, 25, 26, 27};
constexpr const char* kTestedInWords = "8, 11, 17 or 21 to 27";

struct Change {
  uint32_t since;
  void (*apply)(Release&);
};

constexpr Change kChanges[] = {
    {9,
     [](Release& release) {
       release.frames.locals = 7;  // The frame also holds the method's mirror.
       release.classes.intrinsic_id_mask = 0xffff;
       release.heap.serial_may_lack_flag = false;
       release.heap.announces_cleanup = true;
     }},
    {10,
     [](Release& release) {
       release.objects.mirror_is_in_handle = true;
       release.management = {0x20020000, 37};
     }},
    {11,
     [](Release& release) {
       release.heap.true_buffer_end = 1;
       release.heap.samples_allocations = true;
     }},
    {14,
     [](Release& release) {
       release.management = {0x20030000, 38};
     }},
    {16,
     [](Release& release) {
       release.objects.thread_is_in_handle = true;
       release.debug.has_escape_barrier = true;
     }},
    {19, [](Release& release) { release.objects.has_stack_chunks = true; }},
    {20, [](Release& release) { release.debug.number_bias = 1; }},
    {21,
     [](Release& release) {
       release.management = {0x20040000, 39};
     }},
    {26,
     [](Release& release) {
       release.management = {0x20050000, 39};
     }},
    {27,
     [](Release& release) {
       release.objects.always_compresses_classes = true;
       release.heap.buffer_has_prefetch_room = false;
     }},
};

}  // namespace

Release Release::of(uint32_t major) {
  Release release{.major = major, .is_tested = std::ranges::count(kTested, major) > 0};
  for (const Change& change : kChanges) {
    if (change.since <= major) change.apply(release);
  }
  return release;
}

const char* Release::tested_majors() {
  return kTestedInWords;
}

uint32_t Release::major_of(uint32_t vm_major, bool has_security_number) {
  constexpr uint32_t kHotSpotAheadOfJdk = 17;
  return has_security_number ? vm_major : vm_major - kHotSpotAheadOfJdk;
}

}  // namespace heapreel::hotspot
