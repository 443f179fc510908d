#include "analysis/diff/state_diff.h"

#include <sys/stat.h>

#include <algorithm>

#include "analysis/state/core_state.h"
#include "analysis/state/state_operand.h"

namespace heapreel::analysis {
namespace {

struct Operand {
  std::shared_ptr<const memory::CoreMemory> core;  // Null for an epoch.
  std::unique_ptr<State> state;                    // Null for a core until its heap has been read.
  std::optional<hotspot::DumpedVm> vm;
  std::string no_heap;  // Why it has no state.

  const memory::Memory& memory() const { return core ? *core : state->memory(); }
  uint64_t pid() const { return core ? core->file().pid() : state->timeline()->recording().run().pid; }
  bool heap_is_whole() const { return !vm || vm->heap_is_whole; }
};

bool same_file(const std::string& one, const std::string& other) {
  struct stat first {};
  struct stat second {};
  return stat(one.c_str(), &first) == 0 && stat(other.c_str(), &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

// Two epochs of one recording share its timeline, which is how equal pages and writers are known.
Operand open_operand(const std::string& text, const Operand& other, const OpenOptions& options) {
  if (names_core(text)) return {.core = open_core(text, options)};
  const auto [path, time] = StateOperand::split(text);
  const auto timeline = other.state ? other.state->timeline() : nullptr;
  if (!timeline || !same_file(path, timeline->recording().path())) return {.state = open_state(text, options)};
  return {.state = open_state(timeline, time, options)};
}

// Returns whether a JVM may be there, read or not.
bool read_heap(Operand& operand, const OpenOptions& options) {
  if (operand.state) return true;
  try {
    auto read = read_core_state(operand.core, options);
    if (!read) {
      operand.no_heap = operand.core->file().path() + " is not a JVM's core";
      return false;
    }
    operand.state = std::move(read->state);
    operand.vm = std::move(read->vm);
  } catch (const Error& error) {
    operand.no_heap = error.what();
  }
  return true;
}

// Where the boot loader's data lies, and the salt that the JDK draws for its immutable collections. Both are random,
// and fixed for a JVM's life. Each is 0 if it is not to be had.
std::array<uint64_t, 2> birthmarks_of(const State& state) {
  std::array<uint64_t, 2> marks{};
  for (const auto* type : state.classes().named("java.lang.Object")) marks[0] = type->info->loader_data.value;
  for (const auto* type : state.classes().named("java.util.ImmutableCollections")) {
    for (const char* name : {"SALT", "SALT32L"}) {
      if (const auto* salt = type->info->static_field(name)) {
        marks[1] =
            state.objects().read(hotspot::ObjectReader::slot_of(type->mirror, *salt)).value_or(hotspot::Value{}).bits;
      }
    }
  }
  return marks;
}

// Equal process ids are not enough, as every run in a container gets the same one.
bool same_process(const Operand& before, const Operand& after) {
  if (!before.core && !after.core) return same_run(*before.state, *after.state);
  const auto agree = [](uint64_t one, uint64_t other) { return one == 0 || other == 0 || one == other; };
  return agree(before.pid(), after.pid()) &&
         std::ranges::equal(birthmarks_of(*before.state), birthmarks_of(*after.state), agree);
}

Identity::Relation relation_of(const Operand& before, const Operand& after) {
  if (!same_process(before, after)) return Identity::Relation::kOtherProcess;
  const bool unmoved =
      before.vm && after.vm && before.pid() == after.pid() && before.vm->heap_object == after.vm->heap_object &&
      before.vm->collections == after.vm->collections && before.heap_is_whole() && after.heap_is_whole();
  return unmoved ? Identity::Relation::kUnmoved : Identity::Relation::kSameProcess;
}

}  // namespace

StateDiff diff_states(const std::string& before_text, const std::string& after_text, const DiffOptions& options) {
  const auto warn = [&](const std::string& text) {
    if (options.open.warn) options.open.warn(text);
  };
  Operand before = open_operand(before_text, {}, options.open);
  Operand after = open_operand(after_text, before, options.open);
  if (before.pid() != 0 && after.pid() != 0 && before.pid() != after.pid()) {
    warn("the states have different process ids, " + std::to_string(before.pid()) + " and " +
         std::to_string(after.pid()) + "; equal addresses in two processes need not hold the same things");
  }

  StateDiff diff;
  if (!options.pages_only) {
    bool may_be_java = read_heap(before, options.open);
    may_be_java = read_heap(after, options.open) || may_be_java;
    if (before.state && after.state) {
      diff.census_taken = before.heap_is_whole() && after.heap_is_whole();
      diff.objects = diff_objects(
          *before.state, *after.state,
          {options.statics, options.class_name, options.limit, relation_of(before, after), diff.census_taken});
    } else {
      const std::string& reason = before.state ? after.no_heap : before.no_heap;
      if (options.filters()) throw Error("--statics and --class need two Java heaps: " + reason);
      if (may_be_java) warn("comparing pages only: " + reason);
    }
  }

  diff.pages = diff_pages(before.memory(), after.memory(), options.limit, options.open.progress);
  for (const std::string& note : diff.objects ? std::vector<std::string>() : diff.pages.notes) warn(note);
  diff.differs = (diff.objects && !diff.objects->empty()) || (!options.filters() && !diff.pages.empty());
  return diff;
}

}  // namespace heapreel::analysis
