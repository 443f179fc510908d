// The cache's folder, and the parser of what it keeps.

#include "analysis/state/cache.h"

#include <random>

#include "analysis/graph/tree_encoding.h"
#include "support/catch.h"
#include "support/process.h"

namespace heapreel::test {
namespace {

using analysis::Cache;
using analysis::NodeId;
using analysis::RetainedTree;

RetainedTree random_retained_tree(const format::HeapLayout& heap, std::mt19937& random) {
  constexpr NodeId kObjects = 60;
  hotspot::AddressBitmap members(heap);
  Address address = heap.spaces.front().range.begin;
  for (NodeId count = 0; count < kObjects; ++count) members.insert(address += (2 + random() % 3000) * kWordSize);
  RetainedTree tree{analysis::AddressIndex(heap, members), {analysis::kNoNode}, {0}, {analysis::kRootNode}};
  for (NodeId node = 1; node <= kObjects; ++node) {
    tree.dominators.push_back(random() % node);
    tree.holders.push_back(random() % (kObjects + 1));
    tree.retained_bytes.push_back((2 + (uint64_t{random()} << random() % 8)) * kWordSize);
  }
  for (NodeId node = kObjects; node > 0; --node)
    tree.retained_bytes[tree.dominators[node]] += tree.retained_bytes[node];
  return tree;
}

TEST_CASE("a cached tree reads back whole, and a damaged one is refused or is still a tree") {
  std::mt19937 random(5);
  const format::HeapLayout heap{{{{Address(0x7'0000'0000), Address(0x7'0020'0000)}}}};
  const RetainedTree tree = random_retained_tree(heap, random);
  const std::string sound = analysis::encode_tree(tree);
  const RetainedTree read = analysis::decode_tree(sound, heap).value();
  CHECK(read.dominators == tree.dominators);
  CHECK(read.retained_bytes == tree.retained_bytes);
  CHECK(read.holders == tree.holders);
  for (NodeId node = 1; node < tree.nodes(); ++node) REQUIRE(read.index.find(tree.index.address_of(node)) == node);

  for (size_t size = 0; size < sound.size(); ++size) REQUIRE_FALSE(analysis::decode_tree(sound.substr(0, size), heap));
  CHECK_FALSE(analysis::decode_tree(sound + '\0', heap));
  int refused = 0;
  constexpr int kRounds = 5000;
  for (int round = 0; round < kRounds; ++round) {
    std::string damaged = sound;
    for (int count = 0; count <= round % 3; ++count) damaged[random() % damaged.size()] = static_cast<char>(random());
    const auto decoded = analysis::decode_tree(damaged, heap);
    refused += decoded ? 0 : 1;
    if (!decoded) continue;
    REQUIRE(decoded->index.size() + 1 == decoded->nodes());
    REQUIRE(std::ranges::max(decoded->holders) < decoded->nodes());
    bool all_lead_to_root = true;
    for (NodeId node = 1; node < decoded->nodes(); ++node) {
      NodeId above = node;
      for (size_t step = 0; step < decoded->nodes() && above != analysis::kRootNode; ++step)
        above = decoded->dominators.at(above);
      all_lead_to_root &= above == analysis::kRootNode;
    }
    REQUIRE(all_lead_to_root);
  }
  CHECK(refused > kRounds / 2);
  CHECK(refused < kRounds);
}

TEST_CASE("the cache keeps to its size, dropping what was used longest ago") {
  namespace fs = std::filesystem;
  const Scratch scratch;
  const Cache cache(scratch / "deep/cache", 2500);
  const std::string content(1000, 'x');
  cache.store("used", content);
  cache.store("unused", content);
  for (const auto& entry : fs::directory_iterator(scratch / "deep/cache/graphs"))
    fs::last_write_time(entry, entry.last_write_time() - std::chrono::hours(1));
  write_file(scratch / "deep/cache/graphs/foreign", content);
  CHECK(cache.load("used") == content);
  cache.store("new", content);
  cache.store("too large", std::string(2500, 'x'));
  CHECK(cache.load("used") == content);
  CHECK(cache.load("new") == content);
  CHECK_FALSE(cache.load("unused"));
  CHECK_FALSE(cache.load("too large"));
  CHECK(fs::exists(scratch / "deep/cache/graphs/foreign"));
}

TEST_CASE("a cache folder that others can use is neither read nor written") {
  namespace fs = std::filesystem;
  const Scratch scratch;
  const Cache cache(scratch.path());
  cache.store("before", "kept");
  fs::permissions(scratch / "graphs", fs::perms::others_all, fs::perm_options::add);
  CHECK_FALSE(cache.load("before"));
  cache.store("meanwhile", "kept");
  fs::permissions(scratch / "graphs", fs::perms::owner_all);
  CHECK(cache.load("before") == "kept");
  CHECK_FALSE(cache.load("meanwhile"));
}

}  // namespace
}  // namespace heapreel::test
