#include "attach/mount_table.h"

#include <fmt/format.h>

#include <random>

#include "support/catch.h"

namespace heapreel::test {
namespace {

TEST_CASE("a file under a bind mount has its name on either side, whatever characters the names hold") {
  std::mt19937 random(GENERATE(range(0, 50)));
  const auto random_path = [&] {
    constexpr std::string_view kCharacters = "ab \\\t\n0";
    std::string path;
    for (size_t steps = 1 + random() % 3; steps > 0; --steps) {
      path += '/';
      for (size_t size = 1 + random() % 4; size > 0; --size) path += kCharacters[random() % kCharacters.size()];
    }
    return path;
  };
  const auto as_kernel_writes = [](const std::string& path) {
    std::string field;
    for (const char each : path)
      field += each <= ' ' || each == '\\' ? fmt::format("\\{:03o}", int{each}) : std::string(1, each);
    return field;
  };
  const std::string volume = random_path();
  const std::string place = random_path();
  const std::string file = random_path();
  const auto host = attach::parse_mounts("1 0 8:1 / /disk rw - ext4 sda rw\n2 1 8:2 / /other rw - ext4 sdb rw\n");
  const auto container =
      attach::parse_mounts(fmt::format("3 0 0:9 / / rw - overlay overlay rw\n4 3 8:1 {} {} rw - ext4 sda rw\n",
                                       as_kernel_writes(volume), as_kernel_writes(place)));
  using Paths = std::vector<std::filesystem::path>;
  CHECK(attach::names_among(host, container, place + file) == Paths{"/disk" + volume + file});
  CHECK(attach::names_among(container, host, "/disk" + volume + file) == Paths{place + file});
  CHECK(attach::names_among(host, container, place + "x" + file).empty());
}

}  // namespace
}  // namespace heapreel::test
