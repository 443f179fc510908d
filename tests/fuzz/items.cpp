#include "fuzz/items.h"

#include <algorithm>

namespace heapreel::fuzz {
namespace {

using format::Stream;
using format::Tag;

bool belongs_in(Stream stream, uint64_t tag) {
  const auto among = [&](Tag first, Tag last) {
    return tag >= static_cast<uint64_t>(first) && tag <= static_cast<uint64_t>(last);
  };
  switch (stream) {
    case Stream::kLayout:
      return among(Tag::kSpace, Tag::kGap);
    case Stream::kSelfCheck:
      return among(Tag::kPageHashes, Tag::kPageHashes);
    case Stream::kWrites:
      return among(Tag::kFrame, Tag::kLibrary) || among(Tag::kCompilation, Tag::kCompilation);
    case Stream::kCollections:
      return among(Tag::kCollection, Tag::kVacated);
    case Stream::kMoves:
      return among(Tag::kMoves, Tag::kMoves);
    case Stream::kClasses:
      return among(Tag::kClassReset, Tag::kClassGone);
    case Stream::kRoots:
      return among(Tag::kThread, Tag::kScalarObject) || among(Tag::kVariables, Tag::kLocals) ||
             among(Tag::kFrame, Tag::kFrame);
    case Stream::kDirectory:
      return among(Tag::kPageSources, Tag::kPageSources);
    case Stream::kWatches:
      return belongs_in(Stream::kWrites, tag) || among(Tag::kWatchStatus, Tag::kWatchedChange);
    case Stream::kTraceNames:
      return among(Tag::kTracePattern, Tag::kTraceStack) || among(Tag::kFrame, Tag::kFrame);
    case Stream::kTraceStores:
      return among(Tag::kTraceChunk, Tag::kTraceChunk);
    case Stream::kFrozenSites:
      return among(Tag::kVariables, Tag::kFrozenSite) || among(Tag::kFrame, Tag::kFrame);
    case Stream::kMarks:
      return among(Tag::kMarkRule, Tag::kRequester);
    case Stream::kAllocations:
      return among(Tag::kAllocationSampling, Tag::kAllocationSample) || among(Tag::kFrame, Tag::kFrame);
    default:
      return false;
  }
}

}  // namespace

std::vector<Item> split_items(format::Bytes input) {
  std::vector<Item> items;
  try {
    format::for_each_record(input, [&](const format::AnyRecord& record) {
      items.push_back({record.tag, std::string(record.body)});
    });
  } catch (const DamageError&) {
    return items;
  }
  return items;
}

std::string framed(const Item& item) {
  std::string bytes(item.body.size() + 2 * format::kMaxVarintSize, '\0');
  format::Encoder encoder(bytes.data());
  encoder(item.tag, format::Bytes(item.body));
  bytes.resize(encoder.size());
  return bytes;
}

std::string stream_of(std::span<const Item> items, Stream stream) {
  std::string records;
  for (const Item& item : items) {
    if (belongs_in(stream, item.tag)) records += framed(item);
  }
  return records;
}

void apply_heap_bytes(std::span<const Item> items, std::string& image) {
  for (const Item& item : items) {
    if (item.tag != HeapBytes::kTag) continue;
    const auto piece = item.record().as<HeapBytes>();
    if (piece.offset < image.size()) piece.bytes.copy(&image[piece.offset], image.size() - piece.offset);
  }
}

std::vector<std::string> questions_of(std::span<const Item> items) {
  constexpr size_t kMaxQuestions = 2;
  std::vector<std::string> questions;
  for (auto item = items.rbegin(); item != items.rend() && questions.size() < kMaxQuestions; ++item) {
    if (item->tag == kQuestionTag) questions.push_back(item->body);
  }
  return questions;
}

}  // namespace heapreel::fuzz
