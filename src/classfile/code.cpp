#include "classfile/code.h"

#include <algorithm>

namespace heapreel::classfile {

Code::Code(std::string_view body, const ConstantPool& pool) {
  Cursor in(body);
  max_stack = in.u2();
  max_locals = in.u2();
  bytecodes = in.take(in.u4());
  if (bytecodes.empty() || bytecodes.size() > kMaxU2) malformed("a method's code has an impossible size");
  handlers.resize(in.u2());
  for (Handler& handler : handlers) handler = {in.u2(), in.u2(), in.u2(), in.u2()};
  attributes.resize(in.u2());
  for (Attribute& attribute : attributes) {
    const uint16_t name = in.u2();
    attribute = {name, pool.text(name), in.take(in.u4())};
  }
  if (!in.at_end()) malformed("a method's code goes on after its end");
}

LineTable::LineTable(const Code& code) {
  for (const Code::Attribute& attribute : code.attributes) {
    if (attribute.name != "LineNumberTable") continue;
    Cursor in(attribute.body);
    for (uint16_t left = in.u2(); left > 0; --left) entries_.push_back({in.u2(), in.u2()});
  }
  const auto is_earlier = [](Entry left, Entry right) { return left.start < right.start; };
  if (!std::is_sorted(entries_.begin(), entries_.end(), is_earlier)) {
    std::stable_sort(entries_.begin(), entries_.end(), is_earlier);
  }
}

int32_t LineTable::line_at(uint32_t bci) const {
  const auto next =
      std::partition_point(entries_.begin(), entries_.end(), [&](Entry entry) { return entry.start < bci; });
  if (next != entries_.end() && next->start == bci) return next->line;
  return next == entries_.begin() ? -1 : std::prev(next)->line;
}

}  // namespace heapreel::classfile
