// A JVM's core as a STATE, whole and with parts missing.

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <random>
#include <sstream>

#include "support/answers.h"
#include "support/catch.h"
#include "support/cores.h"

namespace heapreel::test {
namespace {

namespace fs = std::filesystem;

uint64_t count_of(const Json& histogram, const std::string& name) {
  for (const Json& row : histogram) {
    if (row["class"] == name) return row["count"];
  }
  return 0;
}

uint64_t address_of_first(const std::string& core, const std::string& class_name) {
  return std::stoull(ask({"objects", core, class_name})[0]["address"].get<std::string>(), nullptr, 16);
}

// Makes a copy of the core say that its writer left out every segment for which `omit` holds.
std::string copy_without(const std::string& core, const std::string& copy,
                         const std::function<bool(const Elf64_Phdr&)>& omit) {
  fs::copy_file(core, copy, fs::copy_options::overwrite_existing);
  const std::vector<Elf64_Phdr> headers = program_headers(core);
  for (size_t index = 0; index < headers.size(); ++index) {
    Elf64_Phdr header = headers[index];
    if (header.p_type != PT_LOAD || !omit(header)) continue;
    header.p_filesz = 0;
    replace_program_header(copy, index, header);
  }
  return copy;
}

bool covers(const Elf64_Phdr& header, uint64_t address) {
  return address - header.p_vaddr < header.p_memsz;
}

TEST_CASE("a core answers questions about objects, with no JDK to run") {
  const Jvm jvm = GENERATE(from_range(all_jvms()));
  CAPTURE(jvm);
  const Scratch scratch;
  Process shop(dumpable(jvm.java(kSmallJvm + Words{"Shop"})));
  order(shop, "change");
  const std::string core = gcore(shop, scratch / "quiet");

  CHECK(Json::parse(run_expecting(0, Words{"env", "-i"} + heapreel({"get", core, "Shop.SETTINGS.timeout", "--json"}))
                        .out)["value"] == 45);
  CHECK(ask({"get", core, "Shop.SETTINGS.region"})["value"] == "north");
  const Json histogram = ask({"histogram", core});
  CHECK(count_of(histogram, "Shop$Order") == 502);
  CHECK(count_of(histogram, "Shop$Pinned") == 1);
  CHECK(ask({"objects", core, "Shop$Order"}).size() == 502);
  CHECK(item_with(ask({"objects", core, "java.util.Map"}), "class", "java.util.HashMap").is_object());
  const Json slots = ask({"refs", core, "Shop.SETTINGS"});
  CHECK(std::any_of(slots.begin(), slots.end(), [](const Json& slot) { return slot["field"] == "SETTINGS"; }));
  const auto why = [&](const std::string& name) {
    return run_expecting(0, heapreel({"why", core, ask({"objects", core, name})[0]["address"]})).out;
  };
  CHECK(contains(why("Shop$Settings"), "SETTINGS"));
  CHECK(contains(why("Shop$OnStack"), "conservative"));
  CHECK(contains(why("Shop$Pinned"), "jni-global"));
}

TEST_CASE("half-built objects do not stop the walk of a busy JVM's core") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  CAPTURE(jvm);
  const Scratch scratch;
  Process shop(dumpable(jvm.java(kSmallJvm + Words{"Shop"})));
  order(shop, "allocate");
  // In the middle of a collection no count can be relied on, but the walk must still end, and say so.
  const std::string core = scratch / "busy";
  for (int tries = 1;
       contains(run_expecting(0, heapreel({"histogram", gcore(shop, core), "--all"})).err, "during a collection");
       ++tries) {
    REQUIRE(tries < 100);
  }
  CHECK(count_of(ask({"histogram", core}), "Shop$Order") == 502);
  CHECK(count_of(ask({"histogram", core, "--all"}), "Shop$Order") == 502);
  run_expecting(0, heapreel({"export", core, "--all", "--hprof", scratch / "busy.hprof"}));
}

TEST_CASE("what a JVM's core has lost is named, and is never a change") {
  const Scratch scratch;
  Process shop(dumpable(default_jvm().java(kSmallJvm + Words{"Shop"})));
  order(shop, "collect");
  const std::string core = gcore(shop, scratch / "whole");
  const std::string maps = read_file("/proc/" + std::to_string(shop.pid()) + "/maps");
  const std::vector<Elf64_Phdr> headers = program_headers(core);
  const auto segment_of = [&](uint64_t address) {
    return *std::find_if(headers.begin(), headers.end(), [&](const auto& each) { return covers(each, address); });
  };
  const uint64_t settings = address_of_first(core, "Shop$Settings");
  const std::string narrow = ask({"read", core, fmt::format("{:#x}", settings + 8), "4"})["hex"];
  // Class pointers count from the CDS archive, which lies above the heap but for a part inside it.
  const size_t archive = maps.find("classes.jsa", maps.find('\n', maps.rfind("-100000000 ")));
  const uint64_t shared_classes = std::stoull(maps.substr(maps.rfind('\n', archive) + 1), nullptr, 16);
  const uint64_t klass = shared_classes + __builtin_bswap32(std::stoul(narrow, nullptr, 16));

  const auto check_no_change = [&](const std::string& damaged, uint64_t lost, const std::string& cause) {
    for (const Words& pair : {Words{core, damaged}, Words{damaged, core}}) {
      const Outcome outcome = run_expecting(0, heapreel({"diff", "--json"}) + pair);
      CAPTURE(outcome.err);
      const Json diff = Json::parse(outcome.out);
      CHECK(diff["pages_changed"] == 0);
      CHECK(diff["changes"].empty());
      CHECK(diff["mappings_added"].empty());
      CHECK(diff["mappings_removed"].empty());
      CHECK(contains(outcome.err, cause));
      CHECK(std::any_of(diff["missing"].begin(), diff["missing"].end(), [&](const Json& range) {
        return lost - std::stoull(range["address"].get<std::string>(), nullptr, 16) < range["length"];
      }));
    }
  };
  const auto cut_at = [&](uint64_t size) {
    fs::copy_file(core, scratch / "cut", fs::copy_options::overwrite_existing);
    fs::resize_file(scratch / "cut", size);
    return scratch / "cut";
  };

  for (const uint64_t address : {settings, klass}) {
    const Elf64_Phdr segment = segment_of(address);
    const std::string cut = cut_at(segment.p_offset + (address - segment.p_vaddr));
    const std::string error = run_expecting(2, heapreel({"histogram", cut})).err;
    CHECK(contains(error, "is truncated"));
    CHECK(contains(error, fmt::format("{:#x}-", address)));
    CHECK(contains(run_expecting(2, heapreel({"read", cut, fmt::format("{:#x}", address), "8"})).err, "missing"));
    check_no_change(cut, address, "is truncated");

    const std::string holed = copy_without(core, scratch / "holed", [&](auto& each) { return covers(each, address); });
    const Outcome outcome = run_expecting(address == klass ? 2 : 0, heapreel({"histogram", holed}));
    CHECK(contains(outcome.err, fmt::format("{:#x}-{:#x}", segment.p_vaddr, segment.p_vaddr + segment.p_memsz)));
    check_no_change(holed, address, "left out of the core");
  }

  // gcore puts the notes last, so all memory is still there.
  REQUIRE(headers[0].p_type == PT_NOTE);
  const Outcome without_notes = run_expecting(0, heapreel({"histogram", "--json", cut_at(headers[0].p_offset + 100)}));
  CHECK(contains(without_notes.err, "has lost notes"));
  CHECK(count_of(Json::parse(without_notes.out), "Shop$Order") == 502);
  CHECK(ask({"diff", core, scratch / "cut"})["changes"].empty());

  run_expecting(0, {"zstd", "-q", "-1", core, "-o", scratch / "whole.zst"});
  CHECK(ask({"histogram", scratch / "whole.zst"}) == ask({"histogram", core}));
}

TEST_CASE("a corrupt JVM core never crashes the reader") {
  const Scratch scratch;
  Process shop(dumpable(default_jvm().java(kSmallJvm + Words{"Shop"})));
  order(shop, "hello");
  const std::string core = gcore(shop, scratch / "core");
  // The heap, the C heap, metaspace, the VM's globals and the stacks, less what was never used.
  std::fstream file(core, std::ios::binary | std::ios::in | std::ios::out);
  std::vector<uint64_t> pages;
  for (const Elf64_Phdr& header : program_headers(core)) {
    for (uint64_t offset = 0; (header.p_flags & PF_W) != 0 && offset < header.p_filesz; offset += 4096) {
      std::array<uint64_t, 16> start{};
      file.seekg(static_cast<std::streamoff>(header.p_offset + offset))
          .read(reinterpret_cast<char*>(&start), sizeof start);
      if (start != decltype(start){}) pages.push_back(header.p_offset + offset);
    }
  }

  std::mt19937_64 random(1);
  for (int round = 0; round < 10; ++round) {
    for (int flips = 0; flips < 200; ++flips) {
      const uint64_t offset = pages.at(random() % pages.size()) + random() % 4096;
      file.seekp(static_cast<std::streamoff>(offset)).put(static_cast<char>(random()));
    }
    REQUIRE(file.flush().good());
    for (const Words& command : {Words{"export", core, "--all", "--hprof", "/dev/null"}, Words{"threads", core}}) {
      const Outcome outcome = run(heapreel(command));
      CAPTURE(round, command, outcome.err);
      CHECK((outcome.status == 0 || (outcome.status == 2 && outcome.err.starts_with("heapreel: "))));
    }
  }
}

TEST_CASE("pages that a core leaves to libjvm.so come from the same build, or the file is named") {
  // Of these, some have a build id and some do not.
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  CAPTURE(jvm);
  const Scratch scratch;
  Process shop(dumpable(jvm.java(kSmallJvm + Words{"Shop"})));
  order(shop, "hello");
  const std::string core = gcore(shop, scratch / "core");

  // Leave only a page of the library's first mapping, as the kernel's default coredump_filter does.
  std::istringstream maps(read_file("/proc/" + std::to_string(shop.pid()) + "/maps"));
  std::string libjvm;
  const std::vector<Elf64_Phdr> headers = program_headers(core);
  for (std::string line; std::getline(maps, line);) {
    if (!line.ends_with("/libjvm.so")) continue;
    const bool is_first = std::exchange(libjvm, line.substr(line.find('/'))).empty();
    for (size_t index = 0; index < headers.size() && is_first; ++index) {
      Elf64_Phdr header = headers[index];
      header.p_filesz = 4096;
      if (header.p_vaddr == std::stoull(line, nullptr, 16)) replace_program_header(core, index, header);
    }
  }
  const Words question = {"get", core, "Shop.SETTINGS.timeout"};
  CHECK(ask(question)["value"] == 30);

  const fs::path sysroot = scratch / "sysroot";
  const Words in_sysroot = question + Words{"--sysroot", sysroot};
  fs::create_directories(sysroot / fs::path(libjvm).relative_path().parent_path());
  CHECK(contains(run_expecting(2, heapreel(in_sysroot)).err, "it needs the file " + libjvm));
  fs::copy_file(fs::path(libjvm).parent_path().parent_path() / "libjava.so", sysroot.string() + libjvm);
  CHECK(contains(run_expecting(2, heapreel(in_sysroot)).err, "is another build"));
  fs::create_directories(sysroot / "elsewhere");
  fs::create_symlink(libjvm, sysroot / "elsewhere/libjvm.so");
  CHECK(ask(in_sysroot)["value"] == 30);
}

}  // namespace
}  // namespace heapreel::test
