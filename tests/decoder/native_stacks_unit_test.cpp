// Built with line tables and without frame pointers.

#include "decoder/native_stacks.h"

#include <link.h>
#include <sys/stat.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <random>

#include "base/hex.h"
#include "support/catch.h"

using namespace heapreel;
using decoder::NativeFrame;
using decoder::NativeStacks;
using format::Bytes;

extern "C" {
extern void* __libc_stack_end;
int native_stacks_test_datum = 7;
}

namespace native_stacks_test {

struct Capture {
  Address pc;
  format::Registers registers{};
  std::string stack;
  int call_line = 0;

  format::Write write() const {
    return {.pc = pc, .registers = format::as_bytes(std::span<const uint64_t>(registers)), .native_stack = stack};
  }
};

Capture captured;

[[gnu::noinline]] int compare(const void*, const void*) {
  ucontext_t context;
  getcontext(&context);
  const greg_t* saved = context.uc_mcontext.gregs;
  captured.pc = Address(saved[REG_RIP]);
  using namespace format;
  for (const auto& [number, slot] : {std::pair(kRsp, REG_RSP),
                                     {kRbp, REG_RBP},
                                     {kRbx, REG_RBX},
                                     {kR12, REG_R12},
                                     {kR13, REG_R13},
                                     {kR14, REG_R14},
                                     {kR15, REG_R15}}) {
    captured.registers[number] = saved[slot];
  }
  captured.stack.assign(reinterpret_cast<const char*>(saved[REG_RSP]), static_cast<const char*>(__libc_stack_end));
  return 0;
}

[[gnu::noinline]] void sort_through_libc() {
  std::array<int, 2> items{};
  std::qsort(items.data(), items.size(), sizeof(int), compare);
  captured.call_line = __LINE__ - 1;
}

}  // namespace native_stacks_test

namespace {

using native_stacks_test::captured;

// From memory, as the recorder takes it.
Bytes build_id_in(Bytes notes) {
  const auto padded = [](size_t size) { return (size + 3) / 4 * 4; };
  while (notes.size() >= sizeof(Elf64_Nhdr)) {
    const auto note = format::item_at<Elf64_Nhdr>(notes, 0);
    notes.remove_prefix(sizeof note + padded(note.n_namesz));
    if (note.n_type == NT_GNU_BUILD_ID) return notes.substr(0, note.n_descsz);
    notes.remove_prefix(padded(note.n_descsz));
  }
  return {};
}

// The program comes first.
std::vector<format::Library> loaded_libraries() {
  std::vector<format::Library> libraries;
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* out) {
        const Address bias(info->dlpi_addr);
        format::Library library{.path = *info->dlpi_name != 0 ? info->dlpi_name : "/proc/self/exe", .load_bias = bias};
        for (const Elf64_Phdr& segment : std::span(info->dlpi_phdr, info->dlpi_phnum)) {
          const Address begin = bias + segment.p_vaddr;
          if (segment.p_type == PT_LOAD) {
            library.range = {library.range.empty() ? begin : library.range.begin, begin + segment.p_memsz};
          } else if (segment.p_type == PT_NOTE && library.build_id.empty()) {
            library.build_id = build_id_in({reinterpret_cast<const char*>(begin.value), segment.p_memsz});
          }
        }
        static_cast<std::vector<format::Library>*>(out)->push_back(library);
        return 0;
      },
      &libraries);
  return libraries;
}

std::vector<NativeFrame> unwind_with(const std::vector<format::Library>& libraries, NativeStacks&& stacks = {}) {
  stacks.set_libraries(libraries);
  return stacks.unwind(captured.write());
}

constexpr const char* kInnermost = "native_stacks_test::compare(void const*, void const*)";

}  // namespace

TEST_CASE("a saved stack unwinds through libc to the program's entry", "[decoder]") {
  native_stacks_test::sort_through_libc();
  const std::vector<NativeFrame> frames = unwind_with(loaded_libraries());
  REQUIRE(frames.size() > 4);
  CHECK(frames[0].pc == captured.pc);
  CHECK(frames[0].symbol == kInnermost);
  CHECK(frames[0].library == "exe");
  CHECK(frames[1].library == "libc.so.6");
  // ASan puts a qsort of its own in the program.
  const auto caller = std::find_if(frames.begin() + 1, frames.end(), [](auto& frame) {
    return frame.library == "exe" && frame.symbol.find("qsort") == std::string::npos;
  });
  REQUIRE(caller != frames.end());
  CHECK(caller->symbol == "native_stacks_test::sort_through_libc()");
  CHECK(caller->file.ends_with("native_stacks_unit_test.cpp"));
  CHECK(caller->line == captured.call_line);
  CHECK(frames.back().symbol == "_start");
}

TEST_CASE("unwinding stops before code that is in no library", "[decoder]") {
  native_stacks_test::sort_through_libc();
  CHECK(unwind_with({loaded_libraries().front()}).size() == 1);

  const std::vector<NativeFrame> frames = unwind_with({});
  REQUIRE(frames.size() == 1);
  CHECK(frames[0].library.empty());
  CHECK(frames[0].symbol == to_string(captured.pc));
}

TEST_CASE("a file of another build names and unwinds nothing", "[decoder]") {
  native_stacks_test::sort_through_libc();
  std::vector<format::Library> libraries = loaded_libraries();
  libraries.front().build_id = GENERATE("another build", "");
  const std::vector<NativeFrame> frames = unwind_with(libraries);
  REQUIRE(frames.size() == 1);
  CHECK(frames[0].symbol == "exe+" + to_string(Address(captured.pc - libraries.front().load_bias)));
  CHECK(frames[0].line == -1);
}

TEST_CASE("a library that has moved is found by its build id", "[decoder]") {
  native_stacks_test::sort_through_libc();
  std::vector<format::Library> libraries = loaded_libraries();
  libraries.front().path = "/nonexistent/moved";
  const bool only_debug_file = GENERATE(false, true);

  std::string root = P_tmpdir "/heapreel-debug-XXXXXX";
  REQUIRE(mkdtemp(root.data()) != nullptr);
  const std::string id = to_hex(libraries.front().build_id);
  const std::string index = root + "/.build-id";
  const std::string bucket = index + "/" + id.substr(0, 2);
  const std::string link = bucket + "/" + id.substr(2) + (only_debug_file ? ".debug" : "");
  for (const std::string& directory : {index, bucket}) mkdir(directory.c_str(), 0700);
  CHECK(symlink("/proc/self/exe", link.c_str()) == 0);
  const std::vector<NativeFrame> frames = unwind_with(libraries, NativeStacks(root));
  for (const std::string& path : {link, bucket, index, root}) std::remove(path.c_str());

  CHECK(frames[0].library == "moved");
  CHECK(frames[0].symbol == kInnermost);
  CHECK(frames[0].line > 0);
  CHECK((frames.size() == 1) == only_debug_file);
}

TEST_CASE("a short stack gives the innermost frames, and a damaged one ends", "[decoder]") {
  native_stacks_test::sort_through_libc();
  NativeStacks stacks;
  stacks.set_libraries(loaded_libraries());
  const std::vector<NativeFrame> whole = stacks.unwind(captured.write());
  std::mt19937_64 random(1);
  for (int round = 0; round < 200; ++round) {
    native_stacks_test::Capture changed = captured;
    changed.stack.resize(random() % captured.stack.size());
    const std::vector<NativeFrame> frames = stacks.unwind(changed.write());
    REQUIRE(frames.size() <= whole.size());
    CHECK(frames.back().pc == whole[frames.size() - 1].pc);

    for (char& byte : changed.stack) byte = random() % 16 == 0 ? static_cast<char>(random()) : byte;
    changed.pc += random() % 4096;
    CHECK(stacks.unwind(changed.write()).front().pc == changed.pc);
  }
  CHECK(stacks.unwind({.pc = captured.pc}).size() == 1);
}

TEST_CASE("data symbols are found by name and by address", "[decoder]") {
  const format::Library program = loaded_libraries().front();
  decoder::LibraryFiles files(program.path, program.build_id);
  const decoder::Symbol* symbol = files.symbols().named("native_stacks_test_datum");
  REQUIRE(symbol != nullptr);
  CHECK(program.load_bias + symbol->address == Address::of(&native_stacks_test_datum));
  CHECK(files.symbols().containing(symbol->address + 3) == symbol);
  CHECK(files.symbols().containing(symbol->address + 4) != symbol);
  CHECK(files.symbols().named("no such symbol") == nullptr);
}

TEST_CASE("only regular ELF files open", "[decoder]") {
  for (const char* path : {"/", "/dev/null", "/nonexistent", __FILE__}) CHECK(decoder::ElfFile::open(path) == nullptr);
}
