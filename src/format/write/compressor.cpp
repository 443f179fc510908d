#include "format/write/compressor.h"

#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

namespace heapreel::format {
namespace {

// Pages and traced stores are most of the work, and the program competes with it for a core.
constexpr int kBulkLevel = -1;
constexpr int kRecordLevel = 1;

}  // namespace

Compressor::Compressor(std::span<char> workspace) : context_(ZSTD_initStaticCCtx(workspace.data(), workspace.size())) {}

Bytes Compressor::compress(Bytes content, Content kind, std::span<char> out) {
  const int level = kind == Content::kBulk ? kBulkLevel : kRecordLevel;
  const size_t size = ZSTD_compressCCtx(context_, out.data(), out.size(), content.data(), content.size(), level);
  return ZSTD_isError(size) != 0 ? Bytes() : Bytes(out.data(), size);
}

}  // namespace heapreel::format
