#include "analysis/leaks/hash_formulas.h"

#include <random>

#include "support/catch.h"

namespace heapreel::analysis {
namespace {

TEST_CASE("a key's changed field is named only if its hash rests on that field") {
  const auto seed = GENERATE(range(0, 24));
  CAPTURE(seed);
  std::mt19937 random(seed);
  const auto storage = static_cast<HashStorage>(seed % 3);
  const uint32_t start = std::array<uint32_t, 4>{0, 1, 17, 23}[random() % 4];
  const bool hashes_state = seed % 2 == 0;
  const bool changes_all = seed % 4 < 2;
  const uint32_t old_state = random();
  const uint32_t new_state = random();

  // An id, a name, a state and a count of reads.
  const std::vector<HashedField> fields = {{false, true}, {true, false}, {true, false}, {true, true}};
  std::vector<HashedKey> keys;
  std::vector<HashedKey> unchanged;
  size_t changed = 0;
  for (uint32_t id = 0; id < 40; ++id) {
    const uint32_t name = random();
    uint32_t hash = (start * 31 + id) * 31 + name;
    if (hashes_state) hash = hash * 31 + old_state;
    const bool changes = changes_all || id % 3 == 0;
    unchanged.push_back({stored_form(storage, hash), {id, name, old_state, id % 5}});
    changed += changes ? 1 : 0;
    keys.push_back({stored_form(storage, hash), {id, name, changes ? new_state : old_state, id % 5}});
  }
  CHECK_FALSE(find_hash_mismatch(fields, unchanged, storage));
  const auto mismatch = find_hash_mismatch(fields, keys, storage);
  REQUIRE(mismatch.has_value() == hashes_state);
  if (!mismatch) return;
  CHECK(mismatch->fields == std::vector<size_t>{2});
  if (start != 23) CHECK(mismatch->keys == changed);

  for (HashedKey& key : keys) key.stored = random();
  CHECK_FALSE(find_hash_mismatch(fields, keys, storage));
}

}  // namespace
}  // namespace heapreel::analysis
