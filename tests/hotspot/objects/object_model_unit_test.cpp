#include <nlohmann/json.hpp>
#include <random>
#include <set>

#include "analysis/objects/path.h"
#include "base/utf16.h"
#include "hotspot/objects/address_bitmap.h"
#include "hotspot/objects/class_table.h"
#include "hotspot/objects/java_text.h"
#include "support/catch.h"

namespace heapreel::test {
namespace {

using analysis::Comparison;
using analysis::Literal;
using analysis::Path;

TEST_CASE("an address bitmap behaves as a set") {
  const AddressRange heap{Address(0x7000'0000), Address(0x7050'0008)};
  hotspot::AddressBitmap bitmap({.spaces = {{heap}}});
  std::set<Address> model;
  std::mt19937 random(1);
  // Near the edges of words, of chunks and of the heap.
  const auto any = [&] { return heap.begin + (random() % 11 << 19) + random() % 1200 - 600; };
  for (int step = 0; step < 20000; ++step) {
    const Address address = any();
    if (random() % 3 == 0) {
      bitmap.erase(address);
      model.erase(address);
    } else {
      REQUIRE(bitmap.insert(address) ==
              (heap.contains(address) && address.value % 8 == 0 && model.insert(address).second));
    }
    const AddressRange range{any(), any()};
    const auto first = model.lower_bound(range.begin);
    REQUIRE(bitmap.first_in(range).value == (first != model.end() && *first < range.end ? first->value : 0));
  }
}

TEST_CASE("the VM's names and strings become valid UTF-8") {
  CHECK(hotspot::class_display_name("[[Ljava/util/Map$Entry;") == "java.util.Map$Entry[][]");
  CHECK(hotspot::class_display_name("[J") == "long[]");
  CHECK(hotspot::class_display_name("a/B$$Lambda+0x01") == "a.B$$Lambda/0x01");
  CHECK(hotspot::utf8_from_modified_utf8("\xed\xa0\xbd\xed\xb8\x80\xc0\x80") == std::string("😀\0", 5));
  CHECK(hotspot::utf8_from_utf16(std::u16string{0xd800, 'a'}) == "\uFFFDa");
  std::mt19937 random(2);
  for (int round = 0; round < 2000; ++round) {
    std::string bytes(random() % 8, 0);
    for (char& byte : bytes) byte = static_cast<char>(random());
    const std::string text = hotspot::utf8_from_modified_utf8(bytes);
    REQUIRE_NOTHROW(nlohmann::json(text).dump());
    REQUIRE(hotspot::utf8_from_modified_utf8(text) == text);
  }
}

TEST_CASE("text that is cut to fit a buffer ends with a whole character") {
  const std::u16string units = u"aé€😀z";
  const std::string whole = "aé€😀z";
  const size_t fitting[] = {0, 1, 1, 3, 3, 3, 6, 6, 6, 6, 10, 11, 11};
  for (size_t room = 0; room < std::size(fitting); ++room) {
    std::vector<char> buffer(room);
    CHECK(to_utf8(units, buffer) == whole.substr(0, fitting[room]));
  }
}

TEST_CASE("a name gets the VM's spelling and back") {
  CHECK(modified_utf8_from_utf8(std::string("é😀\0", 7)) == "é\xed\xa0\xbd\xed\xb8\x80\xc0\x80");
  std::mt19937 random(4);
  for (int round = 0; round < 2000; ++round) {
    std::u16string units(random() % 6, 0);
    for (char16_t& unit : units) unit = random() % 2 == 0 ? 0xd800 + random() % 0x800 : random() >> random() % 32;
    const std::string text = hotspot::utf8_from_utf16(units);
    REQUIRE(hotspot::utf8_from_modified_utf8(modified_utf8_from_utf8(text)) == text);
  }
}

TEST_CASE("the shift of class pointers matters only where they are compressed") {
  CHECK(hotspot::ObjectModel({.klass_shift = UINT32_MAX}).is_possible());
  CHECK_FALSE(hotspot::ObjectModel({.compressed_klass = true, .klass_shift = UINT32_MAX}).is_possible());
}

TEST_CASE("a class table takes subclasses first, unloading, and a hierarchy with a loop") {
  format::StringSink fields;
  fields.put(format::Field{.name = "count", .signature = "I", .offset = 12});
  format::StringSink records;
  records.put(format::Class{.klass = Address(2), .name = "Child", .super = Address(1), .layout_helper = 16});
  records.put(
      format::Class{.klass = Address(1), .name = "Parent", .layout_helper = 16, .field_records = fields.bytes()});
  records.put(format::Class{.klass = Address(3), .name = "Loop", .super = Address(3), .layout_helper = 16});
  hotspot::ClassTable table;
  table.apply(records.bytes());
  CHECK(table.find(Address(2))->info->instance_field("count")->declarer->name == "Parent");
  CHECK_FALSE(table.find(Address(3))->info->extends("Parent"));

  format::StringSink gone;
  gone.put(format::ClassGone{Address(2)});
  hotspot::ClassTable later = table;
  later.apply(gone.bytes());
  CHECK(later.named("Child").empty());
  CHECK(table.named("Child").size() == 1);
}

TEST_CASE("paths and comparisons parse, or say what was expected") {
  const Comparison comparison = Comparison::parse(R"( 0x10.users["a>\"\u00e9"][3].age>=-1.5 )");
  CHECK(comparison.path.address == Address(0x10));
  CHECK(comparison.path.before(1) == "0x10.users");
  CHECK(comparison.path.steps.at(1).index.units == u"a>\"é");
  CHECK(comparison.path.steps.at(2).index.kind == Literal::Kind::kInteger);
  CHECK((comparison.if_greater && comparison.if_equal && !comparison.if_less && comparison.literal.number == -1.5));
  CHECK(static_cast<int64_t>(Comparison::parse("A.b == 9223372036854775807").literal.number) == INT64_MAX);
  CHECK_THROWS_WITH(Path::parse("A.b[1"), "bad path 'A.b[1': expected ']' at the end");
  CHECK_THROWS_WITH(Path::parse("A..b"), "bad path 'A..b': expected a name at '.b'");
  CHECK_THROWS_AS(Comparison::parse("A.b = 1"), Error);

  const std::vector<std::string> pieces = {"A", ".", "[", "]", "\"", "'", "\\", "u", "0x1", "-", "<", "=", " ", "1"};
  std::mt19937 random(3);
  for (int round = 0; round < 20000; ++round) {
    std::string text;
    for (size_t count = random() % 9; count > 0; --count) text += pieces[random() % pieces.size()];
    std::optional<Path> path;
    try {
      path = Path::parse(text);
    } catch (const Error&) {
      continue;
    }
    REQUIRE(Path::parse(path->text).steps.size() == path->steps.size());
  }
}

}  // namespace
}  // namespace heapreel::test
