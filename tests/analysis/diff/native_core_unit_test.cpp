// Cores of a C program, and files that are not whole cores.

#include <algorithm>
#include <random>

#include "analysis/diff/page_diff.h"
#include "export/core_writer.h"
#include "format/wire.h"
#include "hotspot/core/dumped_vm.h"
#include "support/catch.h"
#include "support/cores.h"

namespace heapreel::test {
namespace {

namespace fs = std::filesystem;

const std::string kCounter = HEAPREEL_BUILD_DIR "/tests/test_counter";

std::string counter_core(const Scratch& scratch) {
  Process counter({kCounter});
  REQUIRE(counter.read_line() == "done");
  return gcore(counter, scratch / "whole");
}

Words changed_globals(const Json& diff, const std::string& program) {
  Words changes;
  for (const Json& change : diff["changes"]) {
    if (change["mapping"] != program) continue;
    changes.push_back(change["path"].get<std::string>() + " " + change["before"].get<std::string>() + " " +
                      change["after"].get<std::string>());
  }
  return changes;
}

TEST_CASE("diff of a C program's cores names the changed globals and mappings") {
  const bool from_kernel = GENERATE(false, true);
  if (from_kernel && !has_kernel_cores()) return;
  const Scratch scratch;
  const std::string program = fs::canonical(scratch.path()) / "counter";
  fs::copy_file(kCounter, program);
  Process counter(dumpable({program}), scratch.path());
  REQUIRE(counter.read_line() == "done");
  const std::string before = gcore(counter, scratch / "before");
  order(counter, "");
  const std::string after = from_kernel ? kernel_core(counter, scratch.path()) : gcore(counter, scratch / "after");

  const Words expected = {"requests_served 0x29 0x2a", "history+0x1f40 00 00 02 01"};
  const Json diff = ask({"diff", before, after}, 1);
  const auto own_changes = [&](const Json& of) {
    Words changes = changed_globals(of, program);
    std::erase_if(changes, [](const std::string& each) { return each.starts_with("_GLOBAL_OFFSET_TABLE_"); });
    return changes;
  };
  CHECK(own_changes(diff) == expected);
  CHECK(diff["mappings_added"][0] == Json{{"address", "0x20000000"}, {"length", 8192}, {"name", "anonymous"}});
  CHECK(diff["mappings_removed"][0] == Json{{"address", "0x10000000"}, {"length", 8192}, {"name", "anonymous"}});
  CHECK(contains(run_expecting(1, heapreel({"diff", before, after})).out, "requests_served: 0x29 -> 0x2a"));
  CHECK(contains(run_expecting(2, heapreel({"histogram", after})).err, "not a JVM's core"));
  CHECK(contains(run_expecting(2, heapreel({"diff", before, after, "--statics"})).err, "not a JVM's core"));

  // Another program's symbols would give wrong names.
  fs::remove(program);
  fs::copy_file("/bin/sh", program);
  const Outcome replaced = run_expecting(1, heapreel({"diff", before, after, "--json"}));
  CHECK(changed_globals(Json::parse(replaced.out), program).empty());
  const std::string key = "with build id ";
  REQUIRE(contains(replaced.err, "it needs the file " + program + " " + key));

  const std::string id = replaced.err.substr(replaced.err.find(key) + key.size(), 40);
  const fs::path by_id = scratch / "root/usr/lib/.build-id/" + id.substr(0, 2);
  fs::create_directories(by_id);
  fs::copy_file(kCounter, by_id / id.substr(2));
  CHECK(own_changes(ask({"diff", before, after, "--sysroot", scratch / "root"}, 1)) == expected);
}

TEST_CASE("a file that is no whole x86-64 core gets the cause") {
  const Scratch scratch;
  const std::string core = counter_core(scratch);
  const std::string whole = read_file(core);
  const auto with = [&](size_t offset, const std::string& bytes) {
    return std::string(whole).replace(offset, bytes.size(), bytes);
  };
  const auto packed = [&](const std::string& tool, const std::string& content) {
    write_file(scratch / "plain", content);
    return run_expecting(0, {tool, "-c", scratch / "plain"}).out;
  };
  const std::string zstd = packed("zstd", whole);

  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "is empty"},
      {"some text, long enough to hold an ELF header if that were what it is", "is not an ELF file"},
      {whole.substr(0, 2), "ends inside its ELF header"},
      {whole.substr(0, 40), "ends inside its ELF header"},
      {whole.substr(0, 200), "ends inside its table of segments"},
      {with(offsetof(Elf64_Ehdr, e_machine), "\xb7"), "another architecture (AArch64)"},
      {with(offsetof(Elf64_Ehdr, e_machine), "\x03"), "another architecture (32-bit x86)"},
      {with(sizeof(Elf64_Ehdr) + sizeof(Elf64_Phdr),
            whole.substr(sizeof(Elf64_Ehdr) + 2 * sizeof(Elf64_Phdr), sizeof(Elf64_Phdr))),
       "overlap"},
      {read_file(kCounter), "not a core dump"},
      {"JAVA PROFILE 1.0.2", "HPROF"},
      {packed("gzip", whole), "gzip"},
      {packed("zstd", "text"), "is not an ELF file"},
      {zstd.substr(0, 20), "truncated"},
      {std::string(zstd).replace(zstd.size() - 2, 2, 2, static_cast<char>(~zstd.back())), "is damaged"},
  };
  for (const auto& [content, cause] : cases) {
    write_file(scratch / "bad", content);
    for (const Words& command : {Words{"diff", core, scratch / "bad"}, Words{"histogram", scratch / "bad"}}) {
      const std::string error = run_expecting(2, heapreel(command)).err;
      CAPTURE(error, cause);
      CHECK(contains(error, scratch / "bad"));
      CHECK(contains(error, cause));
    }
  }
  CHECK(contains(run_expecting(2, heapreel({"diff", core, core + "@last"})).err, "has no time"));
  CHECK(contains(run_expecting(2, heapreel({"diff", core, "/dev/null"})).err, "not a regular file"));
  CHECK(contains(run_expecting(2, heapreel({"diff", core, core, "--sysroot", core})).err, "not a folder"));

  // From a pipe zstd cannot tell that a smaller window would do.
  for (const std::string packer : {"zstd", "zstd -1 --long=31", "pzstd -1 -p 2"}) {
    CAPTURE(packer);
    write_file(scratch / "packed", run_expecting(0, {"sh", "-c", "cat \"$0\" | " + packer + " -c", core}).out);
    CHECK(ask({"diff", core, scratch / "packed"})["pages_compared"] == ask({"diff", core, core})["pages_compared"]);
  }
}

TEST_CASE("a core cut anywhere shows no change, and a corrupt one never crashes the reader") {
  const Scratch scratch;
  const std::string path = counter_core(scratch);
  const std::string whole = read_file(path);
  const memory::CoreMemory original(path);
  const std::vector<Elf64_Phdr> headers = program_headers(path);
  const size_t table_end = sizeof(Elf64_Ehdr) + headers.size() * sizeof(Elf64_Phdr);
  std::mt19937_64 random(1);

  for (int round = 0; round < 60; ++round) {
    write_file(scratch / "cut", whole.substr(0, table_end + random() % (whole.size() - table_end)));
    const memory::CoreMemory cut(scratch / "cut");
    CHECK(analysis::diff_pages(original, cut, 10, {}).empty());
  }

  int opened = 0;
  for (int round = 0; round < 300; ++round) {
    std::string bytes = whole;
    // In the tables, the notes and the first image's header.
    const std::array<std::pair<size_t, size_t>, 3> parts = {
        {{0, table_end}, {headers[0].p_offset, headers[0].p_filesz}, {headers[2].p_offset, 1024}}};
    for (const auto& [start, size] : parts) {
      for (int flips = 0; flips < 2; ++flips) bytes[start + random() % size] = static_cast<char>(random());
    }
    write_file(scratch / "corrupt", bytes);
    try {
      const memory::CoreMemory corrupt(scratch / "corrupt");
      analysis::diff_pages(original, corrupt, 10, {});
      // Outside the check, which would take a refusal for a failure.
      const bool is_jvm = hotspot::read_dumped_vm(corrupt).has_value();
      CHECK_FALSE(is_jvm);
      ++opened;
    } catch (const Error&) {
      continue;
    }
  }
  CHECK(opened > 30);
}

// Every word holds its own address.
class Ruler final : public memory::Memory {
 public:
  bool read(Address address, void* out, size_t size) const override {
    for (size_t word = 0; word < size / kWordSize; ++word)
      static_cast<Address*>(out)[word] = address + word * kWordSize;
    return true;
  }
};

TEST_CASE("a core may have more than 65,535 segments, even if it is cut short") {
  const Scratch scratch;
  const std::string path = scratch / "many";
  std::vector<AddressRange> ranges;
  for (uint64_t index = 1; index <= 70'000; ++index) ranges.push_back({Address(index << 16), Address(index << 16) + 8});
  exports::OutputFile file(path, false);
  exports::write_core(file, Ruler(), ranges, 1);
  file.commit();
  CHECK(contains(run_expecting(0, {"readelf", "-h", path}).out, "65535 (70001)"));
  CHECK(memory::CoreMemory(path).pointer(ranges.back().begin) == ranges.back().begin);

  // The kernel and gcore keep the count in a section header at the end, which a cut takes away.
  std::string bytes = read_file(path);
  const uint64_t end = bytes.size();
  bytes.replace(offsetof(Elf64_Ehdr, e_shoff), sizeof end, format::as_bytes(std::span(&end, 1)));
  write_file(scratch / "cut", bytes.substr(0, end - 8));
  const memory::CoreMemory cut(scratch / "cut");
  CHECK(cut.extents().size() == ranges.size());
  CHECK(cut.pointer(ranges[69'998].begin) == ranges[69'998].begin);
  CHECK_FALSE(cut.load<uint64_t>(ranges.back().begin));
  const Json diff = ask({"diff", path, scratch / "cut"});
  CHECK(diff["pages_changed"] == 0);
  CHECK(diff["missing"] == Json::array({{{"address", to_string(ranges.back().begin)},
                                         {"length", 8},
                                         {"reason", "cut off from " + scratch / "cut"}}}));
}

}  // namespace
}  // namespace heapreel::test
