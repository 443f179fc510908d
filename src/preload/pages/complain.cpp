#include "preload/pages/complain.h"

#include <unistd.h>

#include "format/files.h"

namespace heapreel::preload {

void complain(std::initializer_list<std::string_view> parts) {
  std::array<char, 1024> line;
  size_t size = std::string_view("heapreel: ").copy(line.data(), line.size());
  for (const std::string_view part : parts) {
    for (const char character : part.substr(0, line.size() - 1 - size)) {
      line[size++] = static_cast<unsigned char>(character) < ' ' ? '?' : character;
    }
  }
  line[size++] = '\n';
  format::write_fully(STDERR_FILENO, {line.data(), size});
}

}  // namespace heapreel::preload
