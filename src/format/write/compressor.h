#pragma once

#include <span>

#include "format/wire.h"

struct ZSTD_CCtx_s;

namespace heapreel::format {

// zstd in memory that the caller provides. Allocates nothing and uses no thread-local storage.
class Compressor {
 public:
  static constexpr size_t kWorkspaceSize = 2 << 20;
  enum class Content { kRecords, kBulk };

  explicit Compressor(std::span<char> workspace);

  // `out` has room for `content`. Empty if the result would be no smaller.
  Bytes compress(Bytes content, Content kind, char* out) { return compress(content, kind, {out, content.size()}); }
  // Empty if the result would not fit.
  Bytes compress(Bytes content, Content kind, std::span<char> out);

 private:
  ZSTD_CCtx_s* context_;
};

}  // namespace heapreel::format
