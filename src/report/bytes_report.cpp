#include "report/bytes_report.h"

#include <fmt/format.h>

#include "base/hex.h"
#include "report/json.h"

namespace heapreel::report {

void print_bytes(const analysis::RawBytes& raw, Style style) {
  const std::string_view bytes = raw.bytes;
  if (style == Style::kJson) return print_json({{"address", to_string(raw.address)}, {"hex", to_hex(bytes)}});
  constexpr size_t kBytesPerLine = 16;
  for (size_t offset = 0; offset < bytes.size(); offset += kBytesPerLine) {
    std::string digits;
    std::string characters;
    for (const char byte : bytes.substr(offset, kBytesPerLine)) {
      digits += to_hex({&byte, 1}) + (characters.size() == 7 ? "  " : " ");
      characters += byte >= ' ' && byte <= '~' ? byte : '.';
    }
    fmt::print("{}  {:<49} |{}|\n", to_string(raw.address + offset), digits, characters);
  }
}

}  // namespace heapreel::report
