// The tarball, the .deb and what they hold, and heapreel under Maven.

#include "support/answers.h"
#include "support/sandbox.h"

namespace heapreel::test {
namespace {

namespace fs = std::filesystem;

const std::string kManual = HEAPREEL_BUILD_DIR "/src/cli/manual";

std::string between(const std::string& text, const std::string& before, const std::string& after) {
  const size_t start = text.find(before);
  if (start == std::string::npos) throw std::runtime_error("found no '" + before + "' in:\n" + text);
  return text.substr(start + before.size(), text.find(after, start + before.size()) - start - before.size());
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

std::string make_package(const std::string& generator, const Scratch& scratch) {
  const std::string config = HEAPREEL_BUILD_DIR "/CPackConfig.cmake";
  const Outcome made = run_expecting(0, {"cpack", "--config", config, "-G", generator, "-B", scratch.path()});
  fs::remove_all(scratch / "_CPack_Packages");
  return between(made.out, "package: ", " generated");
}

void check_installed(const std::string& prefix) {
  for (const char* file :
       {"heapreel/heapreel.jar", "heapreel/heapreel.vsix", "bash-completion/completions/heapreel",
        "doc/heapreel/copyright", "doc/heapreel/licences/libzstd", "doc/heapreel/licences/libstdc++",
        "doc/heapreel/licences/json", "zsh/vendor-completions/_heapreel", "fish/vendor_completions.d/heapreel.fish"}) {
    CHECK(fs::file_size(prefix + "/share/" + file) > 0);
  }
  CHECK(contains(run_expecting(0, {"man", "-M", prefix + "/share/man", "-w", "heapreel"}).out, prefix));

  const Scratch scratch;
  const std::string tool = prefix + "/bin/heapreel";
  const Words java = default_jvm().java({"-Xmx32m", "Tenant"});
  for (const Words& command :
       {Words{tool, "record", "-o", "run.reel", "--"} + java,
        Words{"env", "HEAPREEL_OPTIONS=output=run.reel", "HEAPREEL_JAVA=" + java[0], tool + "-java"} +
            Words(java.begin() + 1, java.end())}) {
    Process tenant(command, scratch.path());
    tenant.converse("note installed");
    CHECK(contains(read_file("/proc/" + std::to_string(tenant.pid()) + "/maps"),
                   prefix + "/lib/heapreel/libheapreel.so"));
    CHECK(tenant.finish().err.empty());
    CHECK(Json::parse(run_expecting(0, {tool, "get", scratch / "run.reel", "Tenant.note", "--json"}).out)["value"] ==
          "installed");
    fs::remove_all(scratch / "run.reel");
  }
}

TEST_CASE("the tarball records and answers from anywhere, and needs only glibc", "[slow]") {
  const Scratch scratch;
  const std::string prefix = scratch / "moved tree";
  fs::create_directory(prefix);
  run_expecting(0, {"tar", "-xf", make_package("TGZ", scratch), "-C", prefix, "--strip-components=1"});
  check_installed(prefix);
  Words outside;
  for (const fs::path library : libraries_of(prefix + "/bin/heapreel")) {
    const std::string name = library.filename();
    if (!library.string().starts_with(prefix)) outside.push_back(name.substr(0, name.find('.')));
  }
  std::ranges::sort(outside);
  CHECK(outside == Words{"ld-linux-x86-64", "libc", "libm"});
}

TEST_CASE("the .deb records and answers, and depends on each library that it loads", "[slow]") {
  if (!machine_can("make a .deb", {"dpkg-shlibdeps", "--version"})) return;
  const Scratch scratch;
  const std::string package = make_package("DEB", scratch);
  run_expecting(0, {"dpkg-deb", "--extract", package, scratch / "root"});
  check_installed(scratch / "root/usr");
  CHECK_FALSE(fs::exists(scratch / "root/usr/lib/heapreel/bundled"));

  const std::string depends = " " + run_expecting(0, {"dpkg-deb", "--field", package, "Depends"}).out;
  CAPTURE(depends);
  Words search = {"dpkg-query", "--search"};
  std::istringstream dynamic(run_expecting(0, {"readelf", "--dynamic", scratch / "root/usr/bin/heapreel"}).out);
  for (std::string line; std::getline(dynamic, line);) {
    if (contains(line, "NEEDED")) search.push_back("*/x86_64-linux-gnu/" + between(line, "[", "]"));
  }
  std::istringstream owners(run_expecting(0, search).out);
  for (std::string line; std::getline(owners, line);) CHECK(contains(depends, " " + line.substr(0, line.find(':'))));
}

TEST_CASE("on musl or another CPU the wrapper says so, and runs java without the library") {
  const Scratch scratch;
  const auto write_program = [&](const std::string& name, const std::string& content) {
    write_file(scratch / name, content);
    fs::permissions(scratch / name, fs::perms::owner_all);
  };
  // As far as the wrapper can tell, this is a program that musl's loader runs.
  write_program("musl-java", "# /lib/ld-musl-x86_64.so.1\necho \"$* [$LD_PRELOAD]\"\n");
  write_program("java", "#!/bin/sh\necho \"$* [$LD_PRELOAD]\"\n");
  const auto start = [&](const Words& prefix, const std::string& java) {
    return run_expecting(
        0, prefix + Words{"env", "HEAPREEL_JAVA=" + scratch / java, HEAPREEL_BUILD_DIR "/bin/heapreel-java", "a b"});
  };
  CHECK(start({}, "java").out == "a b [" + kLibrary + "]\n");

  const Outcome on_musl = start({}, "musl-java");
  CHECK(on_musl.out == "a b []\n");
  CHECK(contains(on_musl.err, "runs on musl, and the recorder needs glibc\n"));
  if (!machine_can("pose as another CPU", {"setarch", "i686", "true"})) return;
  const Outcome on_other_cpu = start({"setarch", "i686"}, "java");
  CHECK(on_other_cpu.out == "a b []\n");
  CHECK(on_other_cpu.err == "heapreel-java: not recording: the recorder is for x86-64, and this machine is i686\n");
}

// What bash offers for the last of the words, one a line.
std::string completions(const Words& words) {
  const std::string script =
      R"(. "$0"; COMP_WORDS=(heapreel "$@") COMP_CWORD=$#; _heapreel; printf '%s\n' "${COMPREPLY[@]}")";
  return run_expecting(0, Words{"bash", "-c", script, kManual + "/heapreel.bash"} + words).out;
}

TEST_CASE("the man page and the completions have every command and option of --help") {
  const Outcome page =
      run_expecting(0, {"env", "MANWIDTH=200", "LC_ALL=C", "man", "--warnings", "-l", kManual + "/heapreel.1"});
  CHECK(page.err.empty());
  const std::string zsh = read_file(kManual + "/heapreel.zsh");
  const std::string fish = read_file(kManual + "/heapreel.fish");
  int options = 0;
  std::istringstream commands(between(run_expecting(0, heapreel({"--help"})).out, "Subcommands:\n", "\n\n"));
  for (std::string line; std::getline(commands, line);) {
    const std::string name = between(line, "  ", " ");
    CAPTURE(name);
    CHECK(contains(completions({name.substr(0, 2)}), name + "\n"));
    const std::string help = run_expecting(0, heapreel({name, "--help"})).out;
    const std::string section = between(page.out, "\n   heapreel " + name + " [", "\n   heapreel ");
    CHECK(contains(section, between(help, "Example:\n  ", "\n")));
    const std::string offered = completions({name, "--"});
    std::istringstream lines(between(help, "Options:\n", "\n\n"));
    for (std::string entry; std::getline(lines, entry);) {
      if (!entry.starts_with("  -")) continue;
      const std::string option = between(entry + " ", "--", " ");
      CAPTURE(option);
      CHECK(contains(section, "--" + option));
      CHECK(contains(offered, "--" + option + "\n"));
      CHECK(contains(between(zsh, "  " + name + ") ", ") ;;"), "--" + option + "["));
      CHECK(contains(between(fish, " -a " + name + " ", "__fish_use_subcommand"), " -l " + option + " "));
      ++options;
    }
  }
  CHECK(options > 40);
  CHECK(completions({"record", "--", "java", "--"}) == "\n");
  CHECK(contains(completions({"record", "--", "bas"}), "bash\n"));
}

TEST_CASE("mvn test gives a recording for each JVM that Surefire forks, and keeps its exit status", "[slow]") {
  const std::string repository = "/usr/share/maven-repo";
  if (!machine_can("run Surefire offline", {"ls", repository + "/org/apache/maven/surefire"})) return;
  const auto [by_profile, fails] = GENERATE(table<bool, bool>({{false, false}, {false, true}, {true, true}}));
  CAPTURE(by_profile, fails);
  const Scratch scratch;
  fs::copy(HEAPREEL_SOURCE_DIR "/tests/packaging/maven", scratch.path(), fs::copy_options::recursive);
  const std::string profile = between(read_file(HEAPREEL_SOURCE_DIR "/docs/reference/tests.md"), "```xml\n", "```");
  write_file(scratch / "pom.xml", replaced(read_file(scratch / "pom.xml"), "<profiles/>",
                                           replaced(profile, ">/usr/", ">" HEAPREEL_BUILD_DIR "/")));

  const Words maven = Words{"env", "JAVA_HOME=" + default_jvm().home.string(), "MAVEN_OPTS=-XX:TieredStopAtLevel=1"} +
                      Words{"mvn", "--offline", "--batch-mode", "-Dmaven.repo.local=" + repository, "test"} +
                      Words{fails ? "-Dfail=true" : "-Dfail=false"};
  const Outcome outcome =
      run_expecting(fails ? 1 : 0,
                    by_profile ? maven + Words{"-Pheapreel"} : heapreel({"record", "-o", "test-%p.reel", "--"}) + maven,
                    scratch.path());
  CAPTURE(outcome.out, outcome.err);
  CHECK(contains(outcome.out, fails ? "Tests run: 2, Failures: 1, Errors: 0" : "Tests run: 2, Failures: 0, Errors: 0"));
  CHECK_FALSE(contains(outcome.out + outcome.err, "heapreel: "));

  const fs::path folder = by_profile ? scratch.path() / "target" : scratch.path();
  for (const std::string test : {"first", "second"}) {
    const std::string recording = folder / ("test-" + between(outcome.out, test + " ran in ", "@") + ".reel");
    CHECK(value_at(recording, "Fork.test") == test);
    CHECK(ask({"verify", recording})["complete"] == true);
    if (by_profile) CHECK(item_with(ask({"pollution", recording}), "path", "Fork.test")["after"] == test);
  }
  // `record` also records Maven's own JVM.
  CHECK(std::ranges::count_if(fs::directory_iterator(folder), [](const auto& entry) {
          return entry.path().extension() == ".reel";
        }) == (by_profile ? 2 : 3));
}

}  // namespace
}  // namespace heapreel::test
