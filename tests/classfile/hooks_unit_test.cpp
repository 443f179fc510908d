#include "classfile/hooks.h"

#include "classfile/stack_map.h"
#include "support/catch.h"

namespace heapreel::classfile {
namespace {

using namespace std::string_view_literals;

TEST_CASE("a hook is given an argument only while every stack map frame keeps it") {
  // Each has one frame, in a method with a receiver and one argument.
  CHECK(keeps_locals("\0\1\x05"sv, 2, 2));
  constexpr auto kDropsOne = "\0\1\xfa\0\x05"sv;
  CHECK(keeps_locals(kDropsOne, 2, 1));
  CHECK_FALSE(keeps_locals(kDropsOne, 2, 2));
  CHECK(keeps_locals("\0\1\xff\0\x05\0\2\x07\0\1\x07\0\1\0\0"sv, 2, 2));
  CHECK_FALSE(keeps_locals("\0\1\xff\0\x05\0\2\x00\x07\0\1\0\0"sv, 2, 1));
}

TEST_CASE("a jump to the first bytecode passes over the prologue") {
  // nop; goto 0
  const Insertions none;
  const CodeLayout layout("\0\xa7\xff\xff"sv, none, "\x01\x57"sv);
  CHECK(layout.assemble() == "\x01\x57\0\xa7\xff\xff"sv);
  CHECK(layout.moved(0) == 2);
  CHECK(layout.moved_loosely(0) == 0);
}

}  // namespace
}  // namespace heapreel::classfile
