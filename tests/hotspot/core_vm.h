#pragma once

#include "analysis/state/core_state.h"
#include "hotspot/vm/vm.h"
#include "support/catch.h"
#include "support/cores.h"

namespace heapreel::test {

// A JVM's core, read as the recorder reads a running JVM.
struct CoreVm {
  explicit CoreVm(const std::string& path) : core(analysis::open_core(path, {})) {}

  hotspot::SymbolLookup exports() const {
    const auto& modules = core->modules();
    const auto libjvm = std::ranges::find_if(modules, [](auto& each) { return contains(each.path, "/libjvm"); });
    REQUIRE(libjvm != modules.end());
    return [this, libjvm](const char* name) { return libjvm->image.exported_symbol(*core, name); };
  }

  std::shared_ptr<const memory::CoreMemory> core;
  hotspot::Vm vm{*core, exports()};
};

}  // namespace heapreel::test
