#include "analysis/history/writer_counts.h"

#include <algorithm>

namespace heapreel::analysis {
namespace {

void append_site(std::string& key, const StackFrame& frame) {
  for (const std::string* part : {&frame.class_name, &frame.method, &frame.library, &frame.symbol})
    key.append(*part) += '\0';
  key.append(std::to_string(frame.line)) += '\0';
  for (const StackFrame& candidate : frame.candidates) append_site(key, candidate);
}

}  // namespace

void WriterCounts::add(const HistoryEntry& entry) {
  const std::optional<LoggedWrite>& writer = entry.attribution.writer;
  const StackFrame* site = writer ? writer->java_frame() : nullptr;
  if (writer && site == nullptr && !writer->frames.empty()) site = &writer->frames.front();
  key_.clear();
  if (writer) key_.append(writer->thread) += '\0';
  if (site != nullptr) append_site(key_, *site);

  const auto [position, is_new] = positions_.try_emplace(key_, rows_.size());
  if (is_new) {
    rows_.push_back({0, entry.attribution.certainty, writer ? writer->thread : ""});
    if (site != nullptr) rows_.back().site = *site;
  }
  WriterCount& row = rows_[position->second];
  ++row.count;
  row.certainty = std::min(row.certainty, entry.attribution.certainty);
}

std::vector<WriterCount> WriterCounts::rows() const {
  std::vector<WriterCount> sorted = rows_;
  std::ranges::stable_sort(sorted, std::greater(), &WriterCount::count);
  return sorted;
}

}  // namespace heapreel::analysis
