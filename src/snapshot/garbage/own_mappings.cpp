#include "snapshot/garbage/own_mappings.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <span>
#include <utility>

#include "base/descriptor.h"

namespace heapreel::snapshot {
namespace {

std::string_view take_until(std::string_view& rest, char delimiter) {
  const std::string_view taken(rest.data(), std::min(rest.find(delimiter), rest.size()));
  rest.remove_prefix(std::min(taken.size() + 1, rest.size()));
  return taken;
}

bool read_address(std::string_view digits, Address& address) {
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), address.value, 16);
  return error == std::errc() && end == digits.end() && address.page_offset() == 0;
}

}  // namespace

std::optional<OwnMapping> parse_mapping(std::string_view line) {
  OwnMapping mapping;
  if (!read_address(take_until(line, '-'), mapping.range.begin) ||
      !read_address(take_until(line, ' '), mapping.range.end) || mapping.range.empty()) {
    return std::nullopt;
  }
  const std::string_view rights = take_until(line, ' ');
  if (rights.size() != 4) return std::nullopt;
  mapping.is_private_data = rights.starts_with("rw") && rights[3] == 'p';
  mapping.is_code = rights[2] == 'x';
  take_until(line, ' ');
  mapping.is_of_file = take_until(line, ' ') != "00:00";
  return mapping;
}

bool for_each_own_mapping(FunctionRef<bool(const OwnMapping&)> visit) {
  const Descriptor file(open("/proc/self/maps", O_RDONLY));
  std::array<char, 4096> buffer;
  std::array<char, kMappingLineSize> line;
  size_t length = 0;
  for (ssize_t size = 0; (size = read(file.get(), buffer.data(), buffer.size())) != 0;) {
    if (size < 0) return false;
    for (const char character : std::span(buffer).first(size)) {
      if (length < line.size()) line[length++] = character;
      if (character != '\n') continue;
      const auto mapping = parse_mapping({line.data(), std::exchange(length, 0)});
      if (!mapping || !visit(*mapping)) return false;
    }
  }
  return true;
}

}  // namespace heapreel::snapshot
