#include "hotspot/release.h"

namespace heapreel::hotspot {
namespace {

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
    {14,
     [](Release& release) {
       release.management = {0x20030000, 38};
     }},
    {16,
     [](Release& release) {
       release.objects.thread_is_in_handle = true;
       release.debug.narrow_reference = 9;
       release.debug.has_escape_barrier = true;
     }},
    {19, [](Release& release) { release.objects.has_stack_chunks = true; }},
    {20, [](Release& release) { release.debug.number_bias = 1; }},
    {21,
     [](Release& release) {
       release.management = {0x20040000, 39};
     }},
    {22, [](Release& release) { release.debug.marks_root_objects = true; }},
};

}  // namespace

Release Release::of(uint32_t major) {
  Release release{.major = major};
  for (const Change& change : kChanges) {
    if (change.since <= major) change.apply(release);
  }
  return release;
}

uint32_t Release::major_of(uint32_t vm_major, bool has_security_number) {
  constexpr uint32_t kHotSpotAheadOfJdk = 17;
  return has_security_number ? vm_major : vm_major - kHotSpotAheadOfJdk;
}

}  // namespace heapreel::hotspot
