// Writes each fuzzer's first inputs into FOLDER/NAME.

#include <zstd.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <vector>

#include "fuzz/samples.h"

namespace heapreel::fuzz {
namespace {

std::string compressed(const std::string& bytes) {
  std::string packed(ZSTD_compressBound(bytes.size()), '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), bytes.data(), bytes.size(), 1));
  return packed;
}

std::map<std::string, std::vector<std::string>> all_seeds() {
  std::map<std::string, std::vector<std::string>> seeds;
  seeds["parsers"] = {
      "25 1 8:1 / / rw - ext4 /dev/sda1 rw\n26 25 8:1 /srv/a\\040b /data rw - ext4 /dev/sda1 rw\n",
      "0\n     bool UseZGC  := true  {product}\n",
      "0\nreturn code: 0\n",
      "app.Shop.MAP[\"a\\u00e9\\n\"].super.next[0x10]",
      "0xf0000010.next['c'][null][true][RED] <= -1.5e3",
      "Shop.TOTAL != NaN",
      "output=a\\,b%p%%/,interval=1.5s,max-size=1.5GiB,force=no,exact,self_check=1,at-gc,paused",
      "interval=0,max-size=0",
      "Shop.ALL[1][3..10]",
      "watch=Shop.MAP[\"a\\,..\"].next,watch=Shop.TOTAL",
      "trace=shop.*,trace= shop/Order#total,mark-when=Order.total < 0,mark-when=Shop.ALL[1].paid == true",
      "Pool.open != Pool.LIVE[\"a\"].size",
      "id, total,tags[\"a,b\"]",
      "select 'a''b', [c] from \"app.Shop\" s, (A join a) /* ; */; values (0x10) -- ;",
      "app.Outer$Inner.*"};
  seeds["dap"] = {
      "Content-Length: 46\r\n\r\n"
      R"({"seq":2,"type":"request","command":"threads"})"
      "Content-Type: json\r\ncontent-length: 99999999999\r\n\r\n{}",
      R"(initialize {"linesStartAt1":false}
configurationDone {}
stackTrace {"threadId":1,"startFrame":0,"levels":2}
evaluate {"expression":"Depot.SLOTS","context":"hover"}
variables {"variablesReference":1,"filter":"indexed","start":2048,"count":3}
dataBreakpointInfo {"variablesReference":1,"name":"[2049]"})",
      R"(setDataBreakpoints {"breakpoints":[{"dataId":"Depot.SETTINGS.timeout","condition":"timeout > 0"}]}
reverseContinue {"threadId":1}
stackTrace {"threadId":1}
scopes {"frameId":1}
variables {"variablesReference":1}
stepBack {"granularity":"instruction"}
evaluate {"expression":"Depot.SLOTS[2048]","frameId":1})",
      R"(evaluate {"expression":"@first"}
setFunctionBreakpoints {"breakpoints":[{"name":"Depot.SLOTS[2049] != 0"}]}
setBreakpoints {"source":{"path":"Depot.java"},"breakpoints":[{"line":3}]}
continue {}
exceptionInfo {"threadId":1}
disconnect {})"};
  const std::string jvm = sample_core("/lib/libjvm.so");
  seeds["core"] = {sample_core("/lib/libsample.so"), sample_core("/intact"), jvm, jvm.substr(0, 600), compressed(jvm)};
  for (unsigned seed = 1; seed <= 8; ++seed) seeds["classfile"].push_back(sample_class(seed));

  const std::vector<std::string> paths = {"Shop.ORDER.cents",
                                          "app.Shop.ORDER",
                                          "Shop.MAP[\"a\"]",
                                          "Shop.ALL[1][7]",
                                          "Shop.ALL[2].referent",
                                          "Shop.ALL",
                                          "Shop"};
  const std::vector<std::string> times = {"first", "mark:paid", "0.002s", "after-gc:1", "00:00:00", "1", "last"};
  for (size_t index = 0; index < paths.size(); ++index) {
    // Sizes choose options, so each remainder gets a seed. Spaces before a path mean nothing.
    for (size_t spaces = 0; spaces < 4; ++spaces) {
      const auto headers = static_cast<Headers>((index + spaces) % 3);
      const std::string path = std::string(spaces, ' ') + paths[index];
      seeds["objects"].push_back(sample_heap(headers, path));
      seeds["recording"].push_back(sample_recording(headers, path, times[index]));
    }
  }
  for (const char* step : {"[0][2]", "[1][\"a\"]", "[2].size", "[6][\"b\"]", "[30][\"a\"]"}) {
    const auto headers = static_cast<Headers>(seeds["objects"].size() % 3);
    seeds["objects"].push_back(sample_values(headers, std::string("Shop.ALL") + step));
  }
  return seeds;
}

}  // namespace
}  // namespace heapreel::fuzz

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("give one folder");
  for (const auto& [fuzzer, seeds] : heapreel::fuzz::all_seeds()) {
    const std::filesystem::path folder = std::filesystem::path(argv[1]) / fuzzer;
    std::filesystem::create_directories(folder);
    for (size_t index = 0; index < seeds.size(); ++index) {
      std::ofstream file(folder / std::to_string(index), std::ios::binary);
      if (!(file << seeds[index] << std::flush)) throw std::runtime_error("cannot write in " + folder.string());
    }
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "write_seeds: %s\n", error.what());
  return 2;
}
