#pragma once

#include <string>
#include <string_view>

namespace heapreel::classfile {

// Copies bytes with some parts replaced. Each part is a view of the original, and comes after the one before.
class PatchedCopy {
 public:
  explicit PatchedCopy(std::string_view original) : rest_(original) { copy_.reserve(original.size()); }

  void replace(std::string_view part, std::string_view replacement) {
    const size_t kept = part.data() - rest_.data();
    copy_.append(rest_.substr(0, kept)).append(replacement);
    rest_.remove_prefix(kept + part.size());
  }

  // For a part that follows a length or a count of `width` bytes, which becomes `number`.
  void replace_counted(std::string_view part, size_t width, size_t number, std::string_view replacement) {
    replace({part.data() - width, width + part.size()}, {});
    while (width-- > 0) copy_.push_back(static_cast<char>(number >> 8 * width));
    copy_.append(replacement);
  }

  std::string finish() && { return std::move(copy_.append(rest_)); }

 private:
  std::string_view rest_;
  std::string copy_;
};

}  // namespace heapreel::classfile
