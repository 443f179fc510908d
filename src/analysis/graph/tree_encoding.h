#pragma once

#include "analysis/graph/retained_tree.h"

namespace heapreel::analysis {

// A RetainedTree as the cache keeps it, in about 6 bytes an object.
std::string encode_tree(const RetainedTree& tree);
// Nothing unless the bytes are a tree of addresses in that heap. Its holders may still go in circles.
std::optional<RetainedTree> decode_tree(format::Bytes bytes, const format::HeapLayout& heap);

}  // namespace heapreel::analysis
