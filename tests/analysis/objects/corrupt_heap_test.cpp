#include <random>

#include "analysis/graph/biggest.h"
#include "analysis/graph/histogram.h"
#include "analysis/graph/referrers.h"
#include "analysis/graph/retention.h"
#include "analysis/identity/identity.h"
#include "analysis/objects/path.h"
#include "analysis/objects/threads.h"
#include "analysis/state/open_state.h"
#include "analysis/state/reachability.h"
#include "support/catch.h"
#include "support/jvm.h"

namespace heapreel::test {
namespace {

using analysis::State;

// A state's memory with some 4-byte words replaced.
class Overlay final : public memory::Memory {
 public:
  explicit Overlay(const memory::Memory& base) : base_(base) {}

  bool read(Address address, void* out, size_t size) const override {
    if (!base_.read(address, out, size)) return false;
    for (auto byte = bytes_.lower_bound(address); byte != bytes_.end() && byte->first < address + size; ++byte) {
      static_cast<char*>(out)[byte->first - address] = byte->second;
    }
    return true;
  }

  void replace(Address address, uint32_t word) {
    for (int byte = 0; byte < 4; ++byte) bytes_[address + byte] = static_cast<char>(word >> 8 * byte);
  }

 private:
  const memory::Memory& base_;
  std::map<Address, char> bytes_;
};

// Noise, small numbers, and words from elsewhere, which make wrong classes, wrong lengths and cycles.
State::Parts corrupted(const State& sound, const std::vector<hotspot::Object>& objects, unsigned seed) {
  std::mt19937 random(seed);
  const auto any_word = [&] {
    const hotspot::Object& object = objects[random() % objects.size()];
    return object.address + random() % (std::min<uint64_t>(object.size, 128) / 4) * 4;
  };
  const auto overlay = std::make_shared<Overlay>(sound.memory());
  for (unsigned count = 0; count < 10U << seed % 10; ++count) {
    const std::array<uint64_t, 3> words = {random(), random() % 100, sound.memory().load_or_zero<uint32_t>(any_word())};
    overlay->replace(any_word(), words.at(random() % words.size()));
  }
  State::Parts parts{overlay, sound.object_layout(), sound.heap_layout(), "", std::string(sound.root_records())};
  for (uint64_t epoch = 0; epoch <= sound.epoch(); ++epoch) {
    parts.class_records += sound.timeline()->recording().stream(epoch, format::Stream::kClasses);
  }
  return parts;
}

TEST_CASE("a corrupt heap neither crashes nor hangs the reader", "[slow]") {
  const Scratch scratch;
  run_expecting(0, each_jdk().back().record(scratch / "run.reel", {"--interval", "0"}, {"-Xmx128m", "Zoo"}));
  const auto sound = analysis::open_state(scratch / "run.reel@mark:full");
  std::vector<hotspot::Object> objects;
  for_each_object(*sound, analysis::Population::kReachable, [&](const auto& object) { objects.push_back(object); });

  int dead_ends = 0;
  size_t fewest_reached = objects.size();
  for (unsigned seed = 0; seed < 20; ++seed) {
    CAPTURE(seed);
    const State state(corrupted(*sound, objects, seed));
    uint64_t bytes = 0;
    const analysis::Histogram all = histogram(state, analysis::Population::kAll);
    for (const auto& row : all.rows) bytes += row.bytes;
    CHECK(bytes + all.unreadable_bytes <= state.used_bytes());
    size_t reached = 0;
    reachable_objects(state).for_each([&](Address) { ++reached; });
    fewest_reached = std::min(fewest_reached, reached);
    for (const analysis::BigObject& big : biggest_objects(state, std::nullopt, {}).objects)
      CHECK(require_object(state, analysis::Path::parse(big.path)).address == big.object.address);
    CHECK_FALSE(threads_of(state).threads.empty());

    const analysis::Identity identity(*sound, state);
    for (const char* text : {"Zoo", "Zoo.CONCURRENT[SMALL]", "Zoo.LINKED[7]", "Zoo.chain.next"}) {
      try {
        const hotspot::Object object = require_object(state, analysis::Path::parse(text));
        CHECK(view_of(state, hotspot::Value::of(object.address), {.depth = 20}).address == object.address);
        retention_of(state, object);
        referrers_of(state, object.address, 2);
        const Address earlier = identity.backward(object.address).address;
        CHECK((!earlier || identity.forward(earlier).address == object.address));
      } catch (const Error&) {
        ++dead_ends;
      }
    }
  }
  // The damage was felt, yet most questions still had an answer.
  CHECK(fewest_reached < objects.size());
  CHECK(dead_ends < 40);
}

}  // namespace
}  // namespace heapreel::test
