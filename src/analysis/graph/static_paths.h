#pragma once

#include "analysis/state/progress_meter.h"
#include "analysis/state/state.h"

namespace heapreel::analysis {

// Whether the class, or an array's element class, is from outside the JDK.
bool is_program_class(const State& state, const hotspot::ClassInfo& type);

struct OwnedSlot {
  hotspot::Object owner;
  hotspot::Slot slot;
};

// Whether it is an entry, or another part, of a map that takes subscripts.
bool is_map_part(const hotspot::ClassInfo& type);

// A map's key as a PATH has it between brackets. Empty unless it is a number or a short, plain text.
std::string key_text(const hotspot::ObjectReader& reader, const hotspot::Object& key);

// The PATH through one or more slots, each in the object that the one before holds. It starts at the first one's class
// if that is a static field, else at an address.
std::string path_through(const State& state, std::span<const OwnedSlot> steps);

// Finds short PATHs to many objects in one search: from the program's static fields if possible, else from the JDK's,
// else from the address of something that a stack holds. Takes 24 bytes for each object that it passes.
class StaticPaths {
 public:
  struct Found {
    Address object;
    // The nearest object or class of the program's on the way to it, itself included. Null if there is none.
    const hotspot::ClassInfo* holder = nullptr;
    uint32_t node = 0;
  };

  StaticPaths(const State& state, const hotspot::AddressBitmap& wanted);

  // Every wanted object once; those with the shortest paths from the program's static fields first.
  void for_each(FunctionRef<void(const Found&)> visit) const;

  // As in "com.acme.Ledger.ACCOUNTS[3].balance", for one of the object's slots.
  std::string path(const Found& found, const OwnedSlot& last) const;

 private:
  static constexpr uint32_t kNone = UINT32_MAX;

  struct Node {
    Address object;
    const hotspot::ClassInfo* holder = nullptr;
    uint32_t parent = kNone;
    uint32_t slot = 0;  // Where the parent holds it, in units of four bytes from the parent's start.
  };

  void add(const Node& node);
  std::optional<hotspot::Object> open(uint32_t index);
  bool leads_into_jdk(const hotspot::ClassInfo& type);
  void find_children(uint32_t index, const hotspot::Object& object, std::vector<Node>& children) const;
  void search(size_t first, bool stay_in_program);

  const State& state_;
  const hotspot::AddressBitmap& wanted_;
  uint64_t unfound_ = 0;
  hotspot::AddressBitmap seen_;
  hotspot::AddressBitmap classes_;
  std::vector<Node> nodes_;
  std::vector<uint32_t> put_off_;
  std::unordered_map<const hotspot::ClassInfo*, bool> in_program_;
  std::unordered_map<const hotspot::ClassInfo*, bool> leads_into_jdk_;
  ProgressMeter meter_;
};

}  // namespace heapreel::analysis
