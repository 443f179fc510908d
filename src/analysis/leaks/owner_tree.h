#pragma once

#include <unordered_set>

#include "analysis/graph/object_graph.h"

namespace heapreel::analysis {

using ClassNames = std::unordered_set<std::string>;

// The classes of `last` whose static fields can start a path: those that cannot be unloaded, and those with a name of
// their own whose kind of loader has not multiplied since `earlier`.
ClassNames lasting_classes(const State& earlier, const State& last);

// Whether the class is in java.util or among the concurrent packages, unlike a logger or a zip file.
bool is_in_collections(std::string_view class_name);

// Gives each object one owner, chosen alike in every state: the object before it on the shortest path from the
// program's static fields, else from the JDK's, a thread's fields, or the oldest local variable. What lies behind
// one of the JDK's services, such as a logger, is the JDK's if its static fields lead there too. What an object owns
// includes all that it retains, and also its part of what it shares. Takes 14 bytes an object.
class OwnerTree {
 public:
  // The slots of the objects that kRootNode owns.
  enum Start : SlotCode { kClassStart, kThreadStart, kLoaderStart, kOtherStart, kStartKinds };

  // Borrows the graph.
  OwnerTree(const ObjectGraph& graph, const ClassNames& lasting);
  OwnerTree(const OwnerTree&) = delete;
  ~OwnerTree();

  const ObjectGraph& graph() const { return graph_; }
  // Every object, each after its owner.
  const std::vector<NodeId>& order() const { return order_; }
  // kNoNode for an object that nothing reaches.
  NodeId owner(NodeId node) const { return owners_[node]; }
  SlotCode slot(NodeId node) const { return slots_[node]; }
  void prefetch(NodeId node) const {
    __builtin_prefetch(&owners_[node]);
    __builtin_prefetch(&slots_[node]);
  }
  bool is_start(NodeId node, Start start) const { return owners_[node] == kRootNode && slots_[node] == start; }
  // Whether it is one of the program's classes whose static fields start paths.
  bool is_lasting_program_class(const hotspot::ClassInfo& type) const;
  // Stops at 32 GiB.
  uint64_t owned_bytes(NodeId node) const { return owned_words_[node] * kWordSize; }

  // A PATH to the object. It starts at an address where no static field leads the whole way.
  std::string path(NodeId node) const;

 private:
  bool claim(NodeId node, NodeId owner, SlotCode slot);
  // With `services`, it goes no further than the JDK's services, and lists them there.
  void spread_from(std::span<const NodeId> starts, std::vector<NodeId>* services = nullptr);
  std::vector<NodeId> outermost_of(std::span<const NodeId> roots, std::vector<bool>& reached) const;
  NodeId class_holding(NodeId node) const;

  const ObjectGraph& graph_;
  std::vector<NodeId> program_classes_;
  std::vector<NodeId> order_;
  std::vector<NodeId> owners_;
  std::vector<SlotCode> slots_;
  std::vector<uint32_t> owned_words_;
};

}  // namespace heapreel::analysis
