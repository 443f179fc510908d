#pragma once

// A recording cannot run hashCode(). But nearly every one is a polynomial of some fields' hashes, which can be told
// from the hashes that a map has stored.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace heapreel::analysis {

// How a map turns a hashCode() into what its entry keeps.
enum class HashStorage : uint8_t { kPlain, kSpread, kSpreadPositive };

uint32_t stored_form(HashStorage storage, uint32_t hash);

struct HashedKey {
  uint32_t stored = 0;
  std::vector<uint32_t> fields;  // Each one's hash now.
};

struct HashedField {
  bool can_change = false;
  bool is_number = false;  // Else its hash can be anything.
};

struct HashMismatch {
  std::vector<size_t> fields;  // Those that can have changed.
  size_t keys = 0;             // That no longer have their stored hash.
};

// Nothing if the keys fit their hashes, and also if no usual formula explains them.
std::optional<HashMismatch> find_hash_mismatch(std::span<const HashedField> fields, std::span<const HashedKey> keys,
                                               HashStorage storage);

}  // namespace heapreel::analysis
