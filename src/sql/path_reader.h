#pragma once

#include <unordered_set>

#include "analysis/objects/path.h"
#include "sql/tables/heap.h"

namespace heapreel::sql {

// Follows the paths of get() and field(). One that leads nowhere gives nothing, since it may lead somewhere in the
// next row. But a name that no class or field has in any state is a mistake, and throws Error.
class PathReader {
 public:
  // Borrows the heap.
  explicit PathReader(Heap& heap) : heap_(heap) {}

  std::optional<hotspot::Value> at_path(const analysis::State& state, const std::string& text);
  // `name` is a field's, or the rest of a path, as in "customer.name".
  std::optional<hotspot::Value> in_object(const analysis::State& state, Address address, const std::string& name);

 private:
  bool is_known(const std::string& word);
  void learn(const hotspot::ClassTable& classes);
  void note_success(const std::string& names);

  Heap& heap_;
  std::unordered_set<std::string> words_ = {"size", "length", "super"};
  bool has_read_anchor_ = false;
  bool has_read_all_ = false;
};

}  // namespace heapreel::sql
