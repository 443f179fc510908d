// Input that no recorder or kernel writes: what the fuzzers found, and the limits on sizes that a file claims.

#include "analysis/objects/threads.h"
#include "export/core_writer.h"
#include "memory/core_file.h"
#include "support/catch.h"
#include "support/cores.h"

namespace heapreel::test {
namespace {

using analysis::State;
using namespace format;

constexpr Address kStart(0x1'0000'0000);
constexpr uint64_t kUnlocked = 1;
constexpr int32_t kByteArray = INT32_MIN | 24 << 16 | 8 << 8;
constexpr int32_t kObjectArray = INT32_MIN | 24 << 16 | 12 << 8;

// A few words at kStart, in a space that claims 8 GiB. Pointers are not compressed.
struct Heap : memory::Memory {
  bool read(Address address, void* out, size_t size) const override {
    largest_read = std::max(largest_read, size);
    const Bytes bytes = format::as_bytes(std::span(words));
    const uint64_t offset = address - kStart;
    return offset <= bytes.size() && bytes.copy(static_cast<char*>(out), size, offset) == size;
  }

  State state() const {
    return State({.memory = {std::shared_ptr<void>(), this},
                  .object_layout = {.mirror_klass_offset = 16, .mirror_size_offset = 24},
                  .heap_layout = {.spaces = {{space}}},
                  .class_records = classes.bytes(),
                  .root_records = roots.bytes()});
  }

  AddressRange space{kStart, kStart + (uint64_t{8} << 30)};
  std::vector<uint64_t> words;
  StringSink classes;
  StringSink roots;
  mutable size_t largest_read = 0;
};

std::string error_of(FunctionRef<void()> step) {
  try {
    step();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

size_t count_values(const analysis::ValueView& view) {
  size_t count = 1;
  for (const analysis::ValueView& child : view.children) count += count_values(child);
  return count;
}

TEST_CASE_METHOD(Heap, "a string's claimed length is not allocated before its bytes are found") {
  StringSink fields;
  fields.put(Field{"value", "[B", 16});
  classes.put(
      Class{.klass = Address(8), .name = "java/lang/String", .layout_helper = 24, .field_records = fields.bytes()});
  classes.put(Class{.klass = Address(16), .name = "[B", .layout_helper = kByteArray});
  words = {kUnlocked, 8, (kStart + 24).value, kUnlocked, 16, 64 << 20};
  const State opened = state();
  CHECK_FALSE(opened.objects().text(opened.objects().object_at(kStart).value()));
  CHECK(largest_read <= 1 << 20);

  words.back() = 200'001;
  words.resize(30'000, 0x6161'6161'6161'6161);
  CHECK(opened.objects().text(opened.objects().object_at(kStart).value()) == std::string(200'001, 'a'));
}

TEST_CASE_METHOD(Heap, "a class whose instances would be over 64 MiB has none") {
  const int32_t size = GENERATE(64 << 20, (64 << 20) + 8);
  classes.put(Class{.klass = Address(8), .name = "Huge", .layout_helper = size});
  words = {kUnlocked, 8};
  CHECK(state().objects().object_at(kStart).has_value() == (size == 64 << 20));
}

TEST_CASE_METHOD(Heap, "a small class table cannot claim billions of inherited fields") {
  StringSink fields;
  for (int field = 0; field < 60'000; ++field) fields.put(Field{"f", "I", 16});
  classes.put(Class{.klass = Address(8), .name = "Wide", .layout_helper = 24, .field_records = fields.bytes()});
  for (uint64_t child = 2; child < 1200; ++child) classes.put(Class{Address(8 * child), "Child", Address(8), 24});
  CHECK(contains(error_of([&] { state(); }), "more than the limit of 67,108,864 fields"));
}

TEST_CASE_METHOD(Heap, "a class does not become an array by naming one as its superclass") {
  classes.put(Class{.klass = Address(16), .name = "[B", .layout_helper = kByteArray});
  classes.put(Class{Address(8), "Child", Address(16), 24});
  words = {kUnlocked, 8, 1000};
  CHECK(state().objects().object_at(kStart).value().length == 0);
}

TEST_CASE_METHOD(Heap, "a heap at the very end of the address space is refused") {
  space = {Address(0 - 2 * kPageSize), Address(0 - kPageSize)};
  CHECK(contains(error_of([&] { state(); }), "outside a process's address space"));
}

TEST_CASE_METHOD(Heap, "a scalar-replaced array that holds itself is opened once") {
  classes.put(Class{.klass = Address(8), .name = "java/lang/Class", .layout_helper = 32});
  classes.put(Class{.klass = Address(16), .name = "[LLoop;", .layout_helper = kObjectArray});
  classes.put(ClassAnchors{Address(16), kStart});
  words = {kUnlocked, 8, 16, 4};
  const std::vector<ScalarValue> elements(12, {ScalarValue::Kind::kScalarObject, 1});
  roots.put(Thread{.object = kStart});
  roots.put(ScalarObject{kStart, -1, 0, 1, kStart, format::as_bytes(std::span(elements))});
  CHECK(count_values(threads_of(state()).threads.at(0).other_objects.at(0).value) == 13);
}

TEST_CASE("a stack is refused if it is deeper, or a name in it longer, than the recorder writes") {
  StringSink records;
  records.put(Frame{.key = 0});
  const analysis::FrameTable table(records.bytes());
  CHECK(table.resolve(std::string(16'384 * kWordSize, '\0')).size() == 16'384);
  CHECK(contains(error_of([&] { table.resolve(std::string(16'385 * kWordSize, '\0')); }), "16,384 frames"));
  records.put(Frame{.method = std::string(65'536, 'm')});
  CHECK(contains(error_of([&] { const analysis::FrameTable refused(records.bytes()); }), "65,535 bytes"));
}

TEST_CASE_METHOD(Heap, "a core's segments cannot claim more bytes than its file has") {
  const Scratch scratch;
  const std::string core = scratch / "core";
  words.resize(16 * kPageSize / kWordSize);
  exports::OutputFile file(core, false);
  const std::array<AddressRange, 2> ranges = {{{kStart, kStart + 8}, {kStart + kPageSize, kStart + 16 * kPageSize}}};
  exports::write_core(file, *this, ranges, 1);
  file.commit();
  CHECK(memory::CoreFile(core).segments().size() == 2);

  Elf64_Phdr alias = program_headers(core).at(2);
  alias.p_vaddr *= 2;
  replace_program_header(core, 1, alias);
  CHECK(contains(error_of([&] { const memory::CoreFile refused(core); }), "its segments share bytes"));
}

}  // namespace
}  // namespace heapreel::test
