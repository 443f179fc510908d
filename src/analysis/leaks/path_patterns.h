#pragma once

#include "analysis/leaks/owner_tree.h"

namespace heapreel::analysis {

using PatternId = uint32_t;
inline constexpr PatternId kRootPattern = 0;

// Objects of one class that are reached by the same fields, whatever the indexes: all that "Cache.MAP.table[*].value"
// stands for. A pattern means the same in every state, however objects have moved. The only instance of one of the
// program's classes has its pattern directly under the root, whoever happens to hold it.
struct PathPattern {
  PatternId parent = kRootPattern;
  SlotCode slot = 0;
  uint32_t name = 0;  // Its class's, or for a class's mirror that class's.
  uint32_t depth = 0;
  bool is_part = false;  // Of the JDK container above it, as a table is of a HashMap.
  std::vector<PatternId> children;
};

// Whether what `owner` holds in that slot is part of its own workings, and not something that was put into it.
bool holds_own_part(const hotspot::ClassInfo& owner, SlotCode slot, const hotspot::ClassInfo& held);

// What one state has at a pattern.
struct PatternTally {
  uint64_t heads = 0;    // Objects reached from the pattern above.
  uint64_t members = 0;  // Those, and the further links of chains and trees that start at them.
  uint64_t owned_bytes = 0;
  uint64_t retained_bytes = 0;
  uint64_t fill = 0;  // The sum of its large containers' own counts, which rise while their arrays have room.
};

struct ClassTally {
  PatternId pattern = 0;
  uint32_t name = 0;
  uint64_t count = 0;
  uint64_t bytes = 0;
};

struct PatternCensus {
  std::vector<PatternTally> patterns;
  std::vector<ClassTally> classes;  // Each object once, at its own pattern.
  std::vector<std::pair<PatternId, uint64_t>>
      large_heads;  // What each owns, if that is at least PathPatterns::grain().
};

// Where an object is.
struct PatternMatch {
  enum Role : uint32_t {
    kHead,
    kLink,    // In a chain or a tree that starts at a head.
    kDetail,  // Below the pattern, where there are no finer ones.
  };
  PatternId pattern : 30 = kRootPattern;
  Role role : 2 = kHead;
};

// The patterns of the first state that it is shown. Later ones are counted against those.
class PathPatterns {
 public:
  // Fills in all but the retained sizes, and gives each node's match.
  PatternCensus count(const OwnerTree& tree, std::vector<PatternMatch>& matches);

  size_t size() const { return patterns_.size(); }
  const PathPattern& operator[](PatternId pattern) const { return patterns_[pattern]; }
  const std::string& name(uint32_t number) const { return names_[number]; }
  bool is_within(PatternId pattern, PatternId outer) const;
  // Whether the pattern is the container itself or its arrays and nodes, rather than its contents or its locks.
  bool is_frame_of(PatternId pattern, PatternId container) const;
  // A pattern that owns less than this is not divided further.
  uint64_t grain() const { return grain_; }

 private:
  struct Key {
    PatternId parent;
    uint32_t name;
    SlotCode slot;
    bool operator==(const Key&) const = default;
  };
  struct KeyHash {
    size_t operator()(const Key& key) const { return (uint64_t{key.parent} << 32 | key.name) * 65537 + key.slot; }
  };

  class Steps;

  void define(const OwnerTree& tree);
  PatternCensus sort_objects(const OwnerTree& tree, std::vector<PatternMatch>& matches);
  void note_singletons(const OwnerTree& tree);
  uint32_t number_of(const std::string& name);
  PatternMatch add(const Key& key, const OwnerTree& tree, NodeId node);

  std::vector<PathPattern> patterns_;  // Each after its parent.
  std::unordered_map<Key, PatternMatch, KeyHash> steps_;
  std::vector<std::string> names_;
  std::unordered_map<std::string, uint32_t> name_numbers_;
  std::unordered_set<uint32_t> singletons_;  // Names.
  uint64_t grain_ = 0;
};

}  // namespace heapreel::analysis
