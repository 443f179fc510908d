#include "support/jvm.h"

#include <fmt/format.h>

#include <algorithm>

namespace heapreel::test {
namespace {

namespace fs = std::filesystem;

const Words kCollectors = {"G1", "Parallel", "Serial"};

std::string variable(const char* name, const std::string& fallback = "") {
  const char* value = getenv(name);
  return value == nullptr || *value == '\0' ? fallback : value;
}

// Where scripts/setup puts them.
std::vector<Jvm> installed_jdks() {
  const fs::path cache = variable("XDG_CACHE_HOME", variable("HOME") + "/.cache");
  std::vector<Jvm> jdks;
  for (const int major : {8, 11, 17, 21, 22, 23, 24, 25, 26, 27}) {
    const fs::path java = cache / "heapreel/jdks" / std::to_string(major) / "bin/java";
    if (major == default_jvm().major) {
      jdks.push_back(default_jvm());
    } else if (fs::exists(java)) {
      jdks.push_back({major, fs::canonical(java).parent_path().parent_path()});
    }
  }
  return jdks;
}

// The others are left to scripts/soak, for time's sake. JDK 24 stands for the two whose compiled code differs.
bool is_usual(const Jvm& jvm) {
  const bool has_long_support = std::ranges::count(std::array{8, 11, 17, 21, 25}, jvm.major) > 0;
  return has_long_support || jvm.major == default_jvm().major || (jvm.major == 24 && jvm.collector == "Parallel");
}

bool is_selected(const Jvm& jvm) {
  const std::string selection = "," + variable("HEAPREEL_TEST_JVMS") + ",";
  const auto names = [&](const std::string& word) { return contains(selection, "," + word + ","); };
  if (names("default") && jvm.major == default_jvm().major && jvm.collector == default_jvm().collector) return true;
  return names(std::to_string(jvm.major)) || names(fmt::format("{}/{}", jvm.major, jvm.collector)) ||
         (is_usual(jvm) && (selection == ",," || names(jvm.collector)));
}

}  // namespace

Words Jvm::java(const Words& arguments) const {
  const std::string build = HEAPREEL_BUILD_DIR;
  Words command = {tool("java"),
                   "-XX:+Use" + collector + "GC",
                   "-XX:ErrorFile=" + build + "/hs_err_%p.log",
                   "-Djava.library.path=" + build + "/tests",
                   "-cp",
                   build + "/tests/test_programs.jar:" + build + "/share/heapreel/heapreel.jar"};
  if (major >= 24)
    command = command + Words{"--enable-native-access=ALL-UNNAMED", "--sun-misc-unsafe-memory-access=allow"};
  return command + arguments;
}

Words Jvm::record(const std::string& recording, const Words& options, const Words& arguments) const {
  return heapreel({"record", "-o", recording}) + options + Words{"--"} + java(arguments);
}

Words Jvm::own_page_flags() const {
  return collector == "Parallel" && major < 23 ? Words{"-XX:-ScavengeBeforeFullGC"} : Words{};
}

std::ostream& operator<<(std::ostream& out, const Jvm& jvm) {
  return out << "JDK " << jvm.major << " with " << jvm.collector;
}

std::vector<Jvm> all_jvms() {
  std::vector<Jvm> pairs;
  for (Jvm jvm : installed_jdks()) {
    for (const std::string& collector : kCollectors) {
      jvm.collector = collector;
      if (is_selected(jvm)) pairs.push_back(jvm);
    }
  }
  return pairs;
}

std::vector<Jvm> each_jdk() {
  const std::vector<Jvm> pairs = all_jvms();
  std::vector<Jvm> chosen;
  int turn = 2;
  for (auto first = pairs.begin(); first != pairs.end();) {
    const auto last = std::find_if(first, pairs.end(), [&](const Jvm& jvm) { return jvm.major != first->major; });
    chosen.push_back(first[turn % (last - first)]);
    if (last - first > 1) ++turn;
    first = last;
  }
  return chosen;
}

Jvm default_jvm() {
  const std::string release = read_file(HEAPREEL_BUILD_JDK "/release");
  const std::string key = "JAVA_VERSION=\"";
  return {std::stoi(release.substr(release.find(key) + key.size())), HEAPREEL_BUILD_JDK, "G1"};
}

int line_labelled(const std::string& file, const std::string& label) {
  const fs::path programs = HEAPREEL_SOURCE_DIR "/tests/programs";
  const std::string source = read_file(programs / (file.ends_with(".java") ? "java" : "native") / file);
  const size_t position = source.find("// " + label + "\n");
  if (position == std::string::npos) throw std::runtime_error(file + " has no line labelled " + label);
  return 1 + static_cast<int>(std::count(source.begin(), source.begin() + static_cast<int64_t>(position), '\n'));
}

}  // namespace heapreel::test
