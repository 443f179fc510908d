#include "format/write/compressor.h"

#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

#include <array>
#include <utility>

namespace heapreel::format {
namespace {

// The program competes with this for a core.
constexpr int kBulkLevel = -1;
constexpr int kRecordLevel = 1;

// A table that fits the first cache, and no short matches: a quarter faster on heaps than kBulkLevel, for 3% more
// bytes.
constexpr int kPageHashBits = 12;
constexpr int kShortestPageMatch = 7;
constexpr int kStepThatFindsNoMatches = 255;
constexpr size_t kPoorRatio = 3;
constexpr unsigned kPoorBlocksBeforeTrial = 8;
constexpr unsigned kBlocksBetweenTrials = 32;

}  // namespace

Compressor::Compressor(std::span<char> workspace) : context_(ZSTD_initStaticCCtx(workspace.data(), workspace.size())) {}

Bytes Compressor::compress(Bytes content, Content kind, std::span<char> out) {
  const int level = kind == Content::kBulk ? kBulkLevel : kRecordLevel;
  const size_t size = ZSTD_compressCCtx(context_, out.data(), out.size(), content.data(), content.size(), level);
  return ZSTD_isError(size) != 0 ? Bytes() : Bytes(out.data(), size);
}

Bytes Compressor::compress_by(Method method, Bytes content, char* out) {
  const bool seeks_matches = method == Method::kMatches;
  const std::array<std::pair<ZSTD_cParameter, int>, 5> parameters = {{
      {ZSTD_c_compressionLevel, kBulkLevel},
      {ZSTD_c_hashLog, kPageHashBits},
      {ZSTD_c_minMatch, kShortestPageMatch},
      {ZSTD_c_targetLength, seeks_matches ? 1 : kStepThatFindsNoMatches},
      {ZSTD_c_literalCompressionMode, seeks_matches ? ZSTD_ps_disable : ZSTD_ps_enable},
  }};
  ZSTD_CCtx_reset(context_, ZSTD_reset_session_only);
  for (const auto& [name, value] : parameters) ZSTD_CCtx_setParameter(context_, name, value);
  const size_t size = ZSTD_compress2(context_, out, content.size(), content.data(), content.size());
  return ZSTD_isError(size) != 0 ? Bytes() : Bytes(out, size);
}

// Arrays of numbers have many short matches, which take twice as long to find as coding their bytes does.
Bytes Compressor::compress_pages(Bytes content, char* out) {
  if (blocks_without_matches_ > 0) {
    --blocks_without_matches_;
    return compress_by(Method::kByteFrequencies, content, out);
  }
  const Bytes matched = compress_by(Method::kMatches, content, out);
  poor_blocks_ = matched.size() * kPoorRatio > content.size() ? poor_blocks_ + 1 : 0;
  if (poor_blocks_ % kBlocksBetweenTrials != kPoorBlocksBeforeTrial) return matched;
  const size_t matched_size = matched.size();
  const Bytes coded = compress_by(Method::kByteFrequencies, content, out);
  if (!coded.empty() && coded.size() < matched_size + matched_size / 4) {
    blocks_without_matches_ = kBlocksBetweenTrials;
    --poor_blocks_;
  }
  return coded;
}

}  // namespace heapreel::format
