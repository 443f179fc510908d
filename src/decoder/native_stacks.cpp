#include "decoder/native_stacks.h"

namespace heapreel::decoder {

void NativeStacks::set_libraries(std::span<const format::Library> libraries) {
  mapped_.clear();
  namings_.clear();
  for (const format::Library& library : libraries) {
    const std::pair key(std::string(library.build_id), std::string(library.path));
    LibraryFiles& files = files_.try_emplace(key, library.path, library.build_id, debug_directory_).first->second;
    mapped_.push_back({library.range, library.load_bias, files.binary()});
    namings_.push_back({std::string(library.path.substr(library.path.rfind('/') + 1)), &files});
  }
}

std::vector<NativeFrame> NativeStacks::unwind(const format::Write& write) {
  if (write.registers.size() != sizeof(format::Registers)) return {locate(write.pc)};
  const auto registers = format::item_at<format::Registers>(write.registers, 0);
  std::vector<NativeFrame> frames;
  for (const UnwoundFrame& unwound : unwinder_.unwind(write.pc, registers, write.native_stack, mapped_)) {
    frames.push_back(describe(unwound));
  }
  return frames;
}

NativeFrame NativeStacks::describe(UnwoundFrame unwound) {
  const MappedLibrary* library = library_at(mapped_, unwound.pc);
  if (library == nullptr) return {.pc = unwound.pc, .symbol = to_string(unwound.pc)};

  const Naming& naming = namings_[library - mapped_.data()];
  NativeFrame frame{.pc = unwound.pc, .library = naming.file_name, .offset = unwound.pc - library->load_bias};
  const uint64_t place = frame.offset - (unwound.is_return_address ? 1 : 0);
  const Symbol* symbol = naming.files->symbols().containing(place);
  frame.symbol = symbol != nullptr ? demangle(symbol->name) : frame.library + "+" + to_string(Address(frame.offset));
  if (std::optional<SourceLine> source = naming.files->line_at(place)) {
    frame.file = std::move(source->file);
    frame.line = source->line;
  }
  return frame;
}

}  // namespace heapreel::decoder
