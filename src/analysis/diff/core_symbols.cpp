#include "analysis/diff/core_symbols.h"

#include <algorithm>

#include "base/covering.h"
#include "decoder/library_files.h"

namespace heapreel::analysis {

using Module = memory::CoreMemory::Module;

const Module* CoreSymbols::module_at(Address address) const {
  const std::vector<Module>& modules = core_.modules();
  return covering(modules, address, [](const Module& each) { return each.image.range; });
}

const decoder::SymbolTable& CoreSymbols::symbols_of(const Module& module) {
  Library& library = libraries_[module.image.range.begin];
  if (library.symbols) return *library.symbols;

  std::vector<const decoder::ElfFile*> files;
  const auto add = [&](const std::string& path) {
    auto file = decoder::ElfFile::open(path);
    if (!file || file->build_id() != module.image.build_id) return;
    files.push_back(library.files.emplace_back(std::move(file)).get());
  };
  const memory::FoundFile* found = module.path.empty() ? nullptr : &core_.mapped_file(module.path);
  if (found != nullptr && found->content && found->verified) add(found->path);
  if (!module.image.build_id.empty()) {
    add(core_.sysroot() + decoder::kSystemDebugDirectory + memory::build_id_path(module.image.build_id) + ".debug");
  }
  if (files.empty() && found != nullptr && !found->content) problems_.push_back(found->problem);
  return library.symbols.emplace(files);
}

std::optional<CoreSymbols::Place> CoreSymbols::symbol_at(Address address) {
  const Module* module = module_at(address);
  const auto* symbol = module != nullptr ? symbols_of(*module).containing(address - module->image.load_bias) : nullptr;
  if (symbol == nullptr) return std::nullopt;
  const Address begin = module->image.load_bias + symbol->address;
  return Place{decoder::demangle(symbol->name), {begin, begin + symbol->size}};
}

}  // namespace heapreel::analysis
