// The recorder reads objects straight from the VM's structures, and the tool through a class table. Both can read a
// core, so here they meet on one heap.

#include "analysis/objects/path.h"
#include "hotspot/core_vm.h"
#include "hotspot/live/live_path.h"
#include "hotspot/objects/heap_walk.h"

namespace heapreel::test {
namespace {

struct TwoReaders : CoreVm {
  using CoreVm::CoreVm;

  // As a watch does it.
  std::optional<hotspot::LiveFields::Slots> follow_live(const std::string& text) const {
    const hotspot::LivePath path(fields, protocol::WatchPath::parse(text));
    for (const auto* type : state->classes().all()) {
      if (const auto start = path.start_at(type->info->klass, type->info->name)) {
        return path.follow(type->info->klass, *start, [&](const auto& slots) { return fields.read(slots); }).slots;
      }
    }
    return std::nullopt;
  }

  void check_path(const std::string& path, const std::string& truth) const {
    CAPTURE(path);
    const auto live = follow_live(path);
    const auto offline = analysis::try_evaluate(*state, analysis::Path::parse(path));
    REQUIRE((live ? std::to_string(fields.read(live).integer()) : "nowhere") == truth);
    REQUIRE((offline ? std::to_string(offline->value.integer()) : "nowhere") == truth);
    if (live && offline) CHECK(live->first == offline->links.back().slot.address);
  }

  bool agree_on(const hotspot::Object& object) const {
    const hotspot::Shape shape = objects.shape_of(objects.klass_of(object.address));
    const auto units = state->objects().string_units(object);
    return vm.model.measure(*core, object.address, shape).size == object.size &&
           (!units || fields.has_text(object.address, *units));
  }

  std::unique_ptr<analysis::State> state = analysis::read_core_state(core, {}).value().state;
  hotspot::LiveObjects objects{vm};
  hotspot::LiveFields fields{vm, objects};
};

TEST_CASE("the recorder and the tool agree on every path, size and string of one heap") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  CAPTURE(jvm);
  const Scratch scratch;
  Process program(dumpable(jvm.java(kSmallJvm + Words{"Signposts"})));
  Words lines;
  for (std::string line; !(line = program.read_line()).empty();) lines.push_back(line);
  const TwoReaders readers(gcore(program, scratch / "core"));

  CHECK(lines.size() > 150);
  for (const std::string& line : lines) {
    readers.check_path(line.substr(0, line.find('\t')), line.substr(line.find('\t') + 1));
  }
  size_t count = 0;
  Words disputed;
  hotspot::walk_heap(readers.state->objects(), nullptr, [&](const hotspot::Object& object) {
    ++count;
    if (!readers.agree_on(object)) disputed.push_back(object.type->name);
  });
  CHECK(count > 2000);
  CAPTURE(disputed);
  CHECK(disputed.empty());
}

}  // namespace
}  // namespace heapreel::test
