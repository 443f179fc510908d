#include "analysis/state/core_state.h"

#include <sys/stat.h>

#include "analysis/state/state_operand.h"

namespace heapreel::analysis {

bool names_core(const std::string& operand) {
  const auto [path, time] = StateOperand::split(operand);
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || S_ISDIR(status.st_mode)) return false;
  if (!time.empty()) throw Error(path + " is not a heapreel recording, so it has no time @" + time);
  return true;
}

std::shared_ptr<const memory::CoreMemory> open_core(const std::string& path, const OpenOptions& options) {
  auto core = std::make_shared<const memory::CoreMemory>(path, options.sysroot);
  if (options.warn && !core->file().truncation().empty()) options.warn(core->file().truncation());
  return core;
}

std::optional<CoreState> read_core_state(const std::shared_ptr<const memory::CoreMemory>& core,
                                         const OpenOptions& options) {
  std::optional<hotspot::DumpedVm> vm = hotspot::read_dumped_vm(*core);
  if (!vm) return std::nullopt;
  for (const std::string& warning : vm->warnings) {
    if (options.warn) options.warn(core->file().path() + ": " + warning);
  }
  State::Parts parts{.memory = core,
                     .object_layout = vm->layout,
                     .heap_layout = format::HeapLayout::decode(std::exchange(vm->layout_records, {}), vm->heap),
                     .class_records = std::exchange(vm->class_records, {}),
                     .root_records = std::exchange(vm->root_records, {})};
  return CoreState{std::make_unique<State>(std::move(parts), options.progress), std::move(*vm)};
}

}  // namespace heapreel::analysis
