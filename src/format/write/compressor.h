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
  // The same for a block of pages. Blocks should come in address order, as it learns from each for the next.
  Bytes compress_pages(Bytes content, char* out);

 private:
  enum class Method { kMatches, kByteFrequencies };

  Bytes compress_by(Method method, Bytes content, char* out);

  unsigned poor_blocks_ = 0;             // In a row.
  unsigned blocks_without_matches_ = 0;  // Still to come.
  ZSTD_CCtx_s* context_;
};

}  // namespace heapreel::format
