#include <map>
#include <random>
#include <set>

#include "memory/live_memory.h"
#include "snapshot/garbage/left_out.h"
#include "snapshot/garbage/newborn_tracer.h"
#include "snapshot/garbage/own_mappings.h"
#include "support/catch.h"

namespace heapreel::test {
namespace {

using snapshot::NewbornTracer;

// Objects with whole pointers: a mark word, a class and then words. A class is 8 times its objects' size.
class ToyEden {
 public:
  static constexpr uint64_t kUnlocked = 1;

  explicit ToyEden(std::mt19937_64& random) {
    for (Address next = range_.begin; range_.end - next >= 1024; next += sizes_[next]) {
      objects_.push_back(next);
      sizes_[next] = (3 + random() % (random() % 8 == 0 ? 100 : 5)) * kWordSize;
      word(next) = kUnlocked;
      word(next + kWordSize) = sizes_[next] * 8;
    }
    range_.end = objects_.back() + sizes_[objects_.back()];
    for (const Address object : objects_) {
      if (random() % 4 != 0) word(object + sizes_[object] - kWordSize) = any(random).value;
    }
  }

  static uint64_t& word(Address address) { return *static_cast<uint64_t*>(memory::as_pointer(address)); }
  AddressRange range() const { return range_; }
  const std::vector<Address>& objects() const { return objects_; }
  Address any(std::mt19937_64& random) const { return objects_[random() % objects_.size()]; }
  AddressRange extent(Address object) const { return {object, object + sizes_.at(object)}; }

  void follow(Address object, std::set<Address>& reached) const {
    while (object && reached.insert(object).second) object = Address(word(extent(object).end - kWordSize));
  }

  const WordBitmap& trace(std::span<const char> roots, NewbornTracer::Holds holds) {
    storage_.assign(NewbornTracer::storage_size({&range_, 1}) / kWordSize, 0);
    tracer_.emplace(hotspot::ObjectModel(format::ObjectLayout{}), kShapeOf, std::span(&range_, 1), storage_.data());
    tracer_->add_roots(roots, holds);
    return tracer_->find_unreached([] {});
  }

 private:
  static constexpr auto kShapeOf = [](Address klass) {
    return hotspot::Shape{.base_size = klass.value < 1 << 20 ? static_cast<uint32_t>(klass.value / 8) : 0};
  };

  Mapping memory_{32 * kPageSize};
  AddressRange range_{Address::of(&memory_.as<char>()[40]), Address::of(&memory_.as<char>().back())};
  std::vector<Address> objects_;
  std::map<Address, uint64_t> sizes_;
  std::vector<uint64_t> storage_;
  std::optional<NewbornTracer> tracer_;
};

TEST_CASE("the tracer leaves just the objects that no root leads to, and a walk can skip them") {
  std::mt19937_64 random(11);
  for (int round = 0; round < 20; ++round) {
    ToyEden eden(random);
    const bool is_code = round % 2 == 0;
    std::string roots(1000, '\x90');
    std::set<Address> reached;
    for (size_t place = 0; place + 24 <= roots.size(); place += 24) {
      const Address root = eden.any(random);
      std::memcpy(&roots[place + (is_code ? random() % 16 : 8)], &root, sizeof root);
      eden.follow(root, reached);
    }
    const WordBitmap& garbage =
        eden.trace(roots, is_code ? NewbornTracer::Holds::kCode : NewbornTracer::Holds::kAddresses);

    snapshot::LeftOut left_out({eden.range().begin.page_floor(), eden.range().end.page_ceiling()});
    left_out.add(eden.range(), garbage);
    std::set<Address> kept;
    uint64_t kept_bytes = 0;
    left_out.for_each_kept(eden.range(), [&](AddressRange stretch) {
      for (Address object = stretch.begin; object < stretch.end; object = eden.extent(object).end) kept.insert(object);
      kept_bytes += stretch.size();
      return true;
    });
    const bool same = kept == reached;
    REQUIRE(same);
    REQUIRE(kept_bytes + left_out.bytes() == eden.range().size());
  }
}

TEST_CASE("the tracer loses nothing to bytes that lead its walk astray") {
  std::mt19937_64 random(12);
  for (int round = 0; round < 20; ++round) {
    ToyEden eden(random);
    const size_t stale = random() % (eden.objects().size() - 10);
    const Address first = eden.objects()[stale];
    // A header that names no class, or one that swallows the next objects.
    ToyEden::word(first + kWordSize) = round % 2 == 0 ? 0 : (eden.objects()[stale + 5] - first) * 8;
    const Address root = eden.objects()[stale + 2];
    std::set<Address> reached;
    eden.follow(root, reached);
    const WordBitmap& garbage = eden.trace(format::as_bytes(std::span(&root, 1)), NewbornTracer::Holds::kAddresses);
    for (const Address object : reached) REQUIRE(garbage.find(true, eden.extent(object)) == eden.extent(object).end);
  }
}

TEST_CASE("lines of a process's mappings are read, and others refused") {
  const auto code = snapshot::parse_mapping("7f10a000-7f10c000 rwxp 00000000 00:00 0 \n");
  REQUIRE(code);
  CHECK(code->range == AddressRange{Address(0x7f10a000), Address(0x7f10c000)});
  CHECK((code->is_private_data && code->is_code && !code->is_of_file));
  const auto shared = snapshot::parse_mapping("1000-2000 rw-s 00000000 fe:01 77 /tmp/a b\n");
  CHECK((shared && !shared->is_private_data && shared->is_of_file));
  for (const char* line : {"", "1000", "2000-1000 rw-p 0 00:00 0", "1000-200x rw-p 0 00:00 0", "1000-2000 rw"})
    CHECK(!snapshot::parse_mapping(line));
}

}  // namespace
}  // namespace heapreel::test
