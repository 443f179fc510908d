#include "analysis/graph/tree_encoding.h"

#include "analysis/state/large_vector.h"

// All is varints: the number of objects and the words that the root retains, and then for each object in order its
// distance in words from the last, the words that it retains, its dominator less itself, and its holder less its
// dominator. Differences are zigzagged.

namespace heapreel::analysis {
namespace {

constexpr size_t kNumbersPerObject = 4;

std::optional<RetainedTree> decode_objects(format::Decoder& decoder, size_t nodes, const format::HeapLayout& heap) {
  hotspot::AddressBitmap members(heap);
  auto dominators = large_vector(nodes, kNoNode);
  auto retained = large_vector<uint64_t>(nodes);
  auto holders = large_vector(nodes, kRootNode);
  retained[kRootNode] = decoder.varint() * kWordSize;
  Address last;
  for (NodeId node = 1; node < nodes; ++node) {
    const Address address = last + decoder.varint() * kWordSize;
    retained[node] = decoder.varint() * kWordSize;
    const uint64_t dominator = node + static_cast<uint64_t>(format::unzigzag(decoder.varint()));
    const uint64_t holder = dominator + static_cast<uint64_t>(format::unzigzag(decoder.varint()));
    if (address <= last || !members.insert(address) || dominator >= nodes || holder >= nodes) return std::nullopt;
    dominators[node] = dominator;
    holders[node] = holder;
    last = address;
  }
  // Sizes that rise all the way up leave no room for a circle.
  for (NodeId node = 1; node < nodes; ++node) {
    if (dominators[node] != kRootNode && retained[dominators[node]] <= retained[node]) return std::nullopt;
  }
  if (!decoder.done()) return std::nullopt;
  return RetainedTree{AddressIndex(heap, members), std::move(dominators), std::move(retained), std::move(holders)};
}

}  // namespace

std::string encode_tree(const RetainedTree& tree) {
  constexpr size_t kUsualBytesPerObject = 8;
  constexpr size_t kPieceSize = 1 << 16;
  std::string bytes;
  bytes.reserve(tree.nodes() * kUsualBytesPerObject);
  std::vector<char> piece(kPieceSize + kNumbersPerObject * format::kMaxVarintSize);
  format::Encoder encoder(piece.data());
  encoder(tree.nodes() - 1, tree.retained_bytes[kRootNode] / kWordSize);
  NodeId node = kRootNode;
  Address last;
  tree.index.for_each([&](Address address) {
    const int64_t dominator = tree.dominators[++node];
    // A copy, which no store to the piece can be feared to change.
    format::Encoder local = encoder;
    local((address - last) / kWordSize, tree.retained_bytes[node] / kWordSize, dominator - node,
          tree.holders[node] - dominator);
    encoder = local;
    last = address;
    if (encoder.size() < kPieceSize) return;
    bytes.append(piece.data(), encoder.size());
    encoder = format::Encoder(piece.data());
  });
  bytes.append(piece.data(), encoder.size());
  return bytes;
}

std::optional<RetainedTree> decode_tree(format::Bytes bytes, const format::HeapLayout& heap) {
  try {
    format::Decoder decoder(bytes);
    const uint64_t objects = decoder.varint();
    if (objects > bytes.size() / kNumbersPerObject || objects >= kNoNode) return std::nullopt;
    return decode_objects(decoder, objects + 1, heap);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace heapreel::analysis
