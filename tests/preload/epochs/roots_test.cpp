// A state claims the VM's own list of roots only if it has all of it.

#include "format/read/recording.h"
#include "support/answers.h"
#include "support/catch.h"

namespace heapreel::test {
namespace {

TEST_CASE("roots come from the stacks, and are not called exact, if the VM's list cannot be read") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  const bool is_readable = GENERATE(true, false);
  CAPTURE(jvm, is_readable);
  const Scratch scratch;
  const std::string reel = scratch / "run.reel";
  const Words agent = is_readable ? Words{} : Words{"-agentpath:" HEAPREEL_BUILD_DIR "/tests/libtest_moved_tags.so"};
  Process program(jvm.record(reel, {"--interval", "0"}, agent + Words{"-Xmx32m", "Squatter"}));
  program.converse("mark here");
  CHECK(program.finish().status == 0);
  const format::Recording recording(reel);
  for (const uint64_t epoch : {1, 2}) CHECK(recording.entry(epoch).has(format::IndexEntry::kExactRoots) == is_readable);
  CHECK(item_with(ask({"histogram", reel + "@mark:here"}), "class", "Squatter$Local")["count"] == 1);
}

}  // namespace
}  // namespace heapreel::test
