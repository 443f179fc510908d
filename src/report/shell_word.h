#pragma once

#include <string>
#include <string_view>

namespace heapreel::report {

// `text` as one word of a command line, quoted only if it must be. The result is printable: what is not, is written
// in the $'...' form of bash and zsh.
std::string shell_word(std::string_view text);

}  // namespace heapreel::report
