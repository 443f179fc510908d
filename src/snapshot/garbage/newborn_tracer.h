#pragma once

#include "base/function_ref.h"
#include "base/word_bitmap.h"
#include "hotspot/object_model.h"

namespace heapreel::snapshot {

// Finds which of the objects in some ranges of this process's heap nothing refers to. It needs no list of the VM's
// roots, and no class's fields: any word that equals an object's address keeps the object. Safe in the child.
class NewbornTracer {
 public:
  // The shape of a class's objects. Its base_size is 0 if no class is there.
  using ShapeOf = FunctionRef<hotspot::Shape(Address klass)>;

  enum class Holds : uint8_t {
    kAddresses,  // Whole and aligned.
    kCode,       // Whole addresses at any offset.
    kAnything,   // Aligned addresses, whole or compressed.
    kFields,     // References as the heap holds them.
  };

  static size_t storage_size(std::span<const AddressRange> ranges);

  // Borrows all. The ranges are in order and not empty, and each starts with an object. `storage` is zeroed.
  NewbornTracer(const hotspot::ObjectModel& model, ShapeOf shape_of, std::span<const AddressRange> ranges,
                void* storage);

  // Reads nothing but these bytes, and does not need them later.
  void add_roots(std::span<const char> bytes, Holds holds);

  // Call once. Gives the whole objects that no root leads to, for the pages from the first range to the last.
  const WordBitmap& find_unreached(FunctionRef<void()> show_progress);

 private:
  struct KnownClass {
    Address klass;
    hotspot::Shape shape;
  };

  hotspot::Shape shape_at(Address object);
  uint64_t size_at(Address object, hotspot::Shape shape, Address limit) const;
  Address find_objects(AddressRange range);
  void note_reference(Address target);
  void note_inner_reference(Address target);
  void for_each_target(std::span<const char> bytes, Holds holds, const auto& visit) const;
  void scan(AddressRange range, Holds holds);
  void visit_waiting();

  const hotspot::ObjectModel model_;
  const ShapeOf shape_of_;
  const std::span<const AddressRange> ranges_;
  const AddressRange pages_;
  WordBitmap roots_;
  WordBitmap starts_;
  WordBitmap unreached_;
  AddressRange* const first_waiting_;  // A stack. An empty range stands for the object at its start.
  AddressRange* next_waiting_ = first_waiting_;
  std::array<KnownClass, 1024> classes_{};
};

}  // namespace heapreel::snapshot
