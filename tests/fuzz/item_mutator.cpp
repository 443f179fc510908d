// libFuzzer's mutator for inputs that are made of items.

#include <random>

#include "fuzz/items.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace heapreel::fuzz {
namespace {

using Random = std::mt19937_64;

void mutate_bytes(std::string& bytes, size_t growth) {
  const size_t size = bytes.size();
  bytes.resize(std::max<size_t>(size + growth, 1));
  const size_t kept = LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(bytes.data()), size, bytes.size());
  bytes.resize(growth == 0 ? size : kept);
}

// Replaces one number of a record, which may change its length, and keeps the fields after it in place.
void mutate_number(std::string& body, Random& random) {
  if (body.empty()) return;
  size_t begin = random() % body.size();
  size_t end = begin;
  while (begin > 0 && (body[begin - 1] & 0x80) != 0) --begin;
  while (end < body.size() && (body[end] & 0x80) != 0) ++end;
  const uint64_t power = uint64_t{1} << random() % 64;
  const std::array<uint64_t, 4> choices = {power, power - 1, 0 - power,
                                           (kHeapStart + random() % kImageSize / kWordSize * kWordSize).value};
  std::array<char, format::kMaxVarintSize> digits{};
  format::Encoder encoder(digits.data());
  encoder.varint(choices[random() % choices.size()]);
  body.replace(begin, end + 1 - begin, digits.data(), encoder.size());
}

// Copies a word from another object, or stores its address: so come loops, and objects of the wrong class.
void mix_objects(Item& object, const Item& other, Random& random) {
  const auto from = other.record().as<HeapBytes>();
  const format::Bytes to = object.record().as<HeapBytes>().bytes;
  const size_t words = std::min(from.bytes.size(), to.size()) / 4;
  if (words == 0) return;
  const bool copy = random() % 2 == 0;
  const size_t index = random() % (copy ? words : to.size() / 4);
  const auto word =
      static_cast<uint32_t>(copy ? format::item_at<uint32_t>(from.bytes, index) : (kHeapStart + from.offset).value);
  std::memcpy(&object.body[to.data() - object.body.data() + index * 4], &word, 4);
}

void mutate(std::vector<Item>& items, Random& random) {
  const auto anywhere = [&] { return items.begin() + static_cast<ptrdiff_t>(random() % items.size()); };
  Item& item = *anywhere();
  const Item other = *anywhere();
  const uint64_t choice = random() % 16;
  if (choice == 0) {
    items.erase(anywhere());
  } else if (choice == 1) {
    items.insert(anywhere(), other);
  } else if (item.tag == HeapBytes::kTag && other.tag == HeapBytes::kTag) {
    mix_objects(item, other, random);
  } else if (item.tag != HeapBytes::kTag && choice < 7) {
    mutate_number(item.body, random);
  } else {
    mutate_bytes(item.body, item.tag == kQuestionTag || choice == 7 ? 16 : 0);
  }
}

}  // namespace
}  // namespace heapreel::fuzz

extern "C" __attribute__((visibility("default"))) size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size,
                                                                                 size_t max_size, unsigned seed) {
  using namespace heapreel::fuzz;
  std::vector<Item> items = split_items({reinterpret_cast<const char*>(data), size});
  Random random(seed);
  try {
    for (uint64_t left = 1 + random() % 4; left > 0 && !items.empty(); --left) mutate(items, random);
  } catch (const heapreel::DamageError&) {
    return LLVMFuzzerMutate(data, size, max_size);
  }
  std::string bytes;
  for (const Item& item : items) bytes += framed(item);
  return bytes.copy(reinterpret_cast<char*>(data), max_size);
}
