#include "report/writer_view.h"

#include <fmt/format.h>

#include "base/hex.h"
#include "report/text.h"

namespace heapreel::report {
namespace {

using analysis::Attribution;
using analysis::LoggedWrite;
using format::StackStatus;
using Cause = analysis::HistoryEntry::Cause;

constexpr const char* kAnyLine = "the recording cannot tell which line of the compiled method it was";

// Up to a word reads best as a number.
std::string value_text(std::string_view bytes) {
  constexpr size_t kBytesShown = 32;
  if (bytes.empty()) return "?";
  if (bytes.size() > kWordSize) return to_hex(bytes.substr(0, kBytesShown)) + (bytes.size() > kBytesShown ? "..." : "");
  uint64_t number = 0;
  std::memcpy(&number, bytes.data(), bytes.size());
  return fmt::format("{:#x}", number);
}

const char* stack_name(StackStatus status) {
  return status == StackStatus::kComplete ? "complete" : status == StackStatus::kTruncated ? "truncated" : "failed";
}

std::string store_text(const LoggedWrite& write) {
  if (write.window) return fmt::format("opened {} pages", write.window->size() / kPageSize);
  if (!write.store.stored) return write.store.text + "  (failed)";
  return fmt::format("{}  ({} -> {})", write.is_traced ? "traced" : write.store.text, value_text(write.old_bytes),
                     value_text(write.store.value.value_or("")));
}

std::string target_text(const std::optional<analysis::WriteTarget>& target) {
  if (!target) return "";
  const char* separator = target->field.starts_with('(')                            ? " "
                          : target->field.starts_with('[') || target->field.empty() ? ""
                                                                                    : ".";
  // "int[]" and "[3]" read best as "int[3]".
  const size_t brackets = target->field.starts_with('[') && target->class_name.ends_with("[]") ? 2 : 0;
  return printable(target->class_name.substr(0, target->class_name.size() - brackets) + separator + target->field) +
         "  ";
}

void add_candidates(Json& item, const LoggedWrite& write) {
  if (write.line == analysis::LineProof::kProved) return;
  item["candidates"] = to_json(write.java_frame()->candidates);
  item["candidates_complete"] = write.line == analysis::LineProof::kOneOfCandidates;
}

void print_frames(const LoggedWrite& write, size_t limit) {
  print_stack(write.frames, limit);
  if (write.is_traced && write.stack_status == StackStatus::kTruncated && write.frames.size() <= limit)
    fmt::print("    ... callers not logged\n");
  if (limit > 0 && write.line == analysis::LineProof::kNone) fmt::print("    ({})\n", kAnyLine);
}

Json store_json(const std::optional<LoggedWrite>& write) {
  if (!write) return {};
  Json item = {{"thread", write->thread}, {"time_s", static_cast<double>(write->time_ns) / 1e9}};
  item.update(store_site_json(*write));
  return item;
}

std::string by_thread(const LoggedWrite& write) {
  return "by \"" + printable(write.thread) + "\"";
}

std::string writer_unknown(const std::string& reason) {
  return "writer unknown: " + reason;
}

}  // namespace

Json store_site_json(const LoggedWrite& write) {
  Json item = {{"frames", to_json(write.frames)},
               {"stack", stack_name(write.stack_status)},
               {"instruction", write.is_traced ? Json() : Json(write.store.text)}};
  add_candidates(item, write);
  return item;
}

void add_attribution(Json& item, const analysis::Attribution& attribution) {
  item["certainty"] = name_of(attribution.certainty);
  item["writer"] = store_json(attribution.writer);
  item["lead"] = store_json(attribution.lead);
  if (!attribution.lead_hit.empty()) item["lead"]["hit"] = attribution.lead_hit;
  item["reason"] = attribution.reason.empty() ? Json() : Json(attribution.reason);
}

Json write_json(const LoggedWrite& write) {
  Json item;
  item["epoch"] = write.epoch;
  item["time_s"] = static_cast<double>(write.time_ns) / 1e9;
  item["address"] = to_string(write.address);
  item["class"] = write.target ? Json(write.target->class_name) : Json();
  item["field"] = write.target && !write.target->field.empty() ? Json(write.target->field) : Json();
  const bool has_object = write.target && write.target->object;
  item["object"] = has_object ? Json(to_string(write.target->object)) : Json();
  item["object_epoch"] = has_object ? Json(write.target->epoch) : Json();
  item["by"] = write.window ? "collector" : "program";
  if (write.is_traced) item["source"] = "trace";
  item["thread"] = write.thread;
  item["thread_id"] = write.thread_id;
  item["collections"] = write.collections;
  item["pc"] = write.is_traced ? Json() : Json(to_string(write.pc));
  item["instruction"] = write.window || write.is_traced ? Json() : Json(write.store.text);
  item["width"] = write.store.width == 0 ? Json() : Json(write.store.width);
  item["stored"] = write.store.stored;
  item["old_hex"] = write.old_bytes.empty() ? Json() : Json(to_hex(write.old_bytes));
  item["new_hex"] = write.store.value ? Json(to_hex(*write.store.value)) : Json();
  if (write.window) item["pages_opened"] = write.window->size() / kPageSize;
  item["stack"] = stack_name(write.stack_status);
  item["approximate"] = write.line != analysis::LineProof::kProved;
  item["frames"] = to_json(write.frames);
  add_candidates(item, write);
  return item;
}

void print_write(const LoggedWrite& write, size_t frames_shown) {
  fmt::print("epoch {}  {:.6f}s  {}  {}\"{}\"  {}\n", write.epoch, static_cast<double>(write.time_ns) / 1e9,
             to_string(write.address), target_text(write.target), printable(write.thread), store_text(write));
  print_frames(write, frames_shown);
  if (write.stack_status == StackStatus::kFailed && !write.is_traced)
    fmt::print("    (no Java stack; pc {})\n", to_string(write.pc));
}

void print_link_writer(const Attribution& attribution) {
  constexpr size_t kLinkFrames = 2;
  if (!attribution.writer) return;
  fmt::print("    written {}\n", by_thread(*attribution.writer));
  print_frames(*attribution.writer, kLinkFrames);
}

void print_change_writer(const Attribution& attribution, uint64_t epoch) {
  const auto store_by = [](const LoggedWrite& write) {
    return by_thread(write) + (write.frames.empty() ? "" : " at " + describe_in_line(write.frames.front())) +
           (write.line == analysis::LineProof::kNone ? ", or another line" : "");
  };
  if (const auto& writer = attribution.writer) {
    return fmt::print("      written in epoch {} {}{}\n", epoch, store_by(*writer),
                      attribution.certainty == analysis::Certainty::kFirstTouch ? " (first-touch)" : "");
  }
  fmt::print("      in epoch {}; {}\n", epoch, writer_unknown(printable(attribution.reason)));
  if (attribution.lead) fmt::print("      {} {}\n", lead_note(attribution), store_by(*attribution.lead));
}

void HistoryWriterPrinter::print(const analysis::HistoryEntry& entry) {
  const Attribution& found = entry.attribution;
  if (found.writer) {
    return print_known(*found.writer, found.certainty,
                       fmt::format("{} {} ({})", entry.cause() == Cause::kRedirected ? "redirected" : "written",
                                   by_thread(*found.writer), name_of(found.certainty)));
  }
  fmt::print("\n    {}\n", writer_note(entry, printable(found.reason)));
  if (!found.lead) return;
  const bool is_link = entry.source == analysis::HistoryEntry::Source::kLinkStore;
  fmt::print("    {} {}\n", is_link ? "linked in" : lead_note(found), by_thread(*found.lead));
  print_frames(*found.lead, frames_shown_);
}

void HistoryWriterPrinter::print_known(const LoggedWrite& writer, analysis::Certainty certainty,
                                       const std::string& who) {
  has_first_touches_ |= certainty == analysis::Certainty::kFirstTouch;
  if (certainty != analysis::Certainty::kExact || writer.frames.empty()) {
    fmt::print("\n    {}\n", who);
    return print_frames(writer, frames_shown_);
  }
  const auto [number, is_new] = number_of(writer.frames);
  if (!is_new) return fmt::print("  {}, stack {}\n", who, number);
  fmt::print("\n    {}, stack {}\n", who, number);
  print_frames(writer, frames_shown_);
}

void HistoryWriterPrinter::finish() const {
  if (has_first_touches_) fmt::print("\n{}\n", kFirstTouchNote);
}

std::pair<size_t, bool> HistoryWriterPrinter::number_of(const std::vector<analysis::StackFrame>& frames) {
  key_.clear();
  for (const analysis::StackFrame& frame : frames) {
    for (const std::string* part : {&frame.class_name, &frame.method, &frame.library, &frame.symbol})
      key_.append(*part) += '\0';
    key_ += std::to_string(frame.line) + '\0';
    for (const analysis::StackFrame& candidate : frame.candidates) key_ += describe(candidate);
  }
  const auto [known, is_new] = stacks_.try_emplace(key_, stacks_.size() + 1);
  return {known->second, is_new};
}

std::string lead_note(const Attribution& attribution) {
  const std::string& hit = attribution.lead_hit;
  if (hit.empty()) return "a lead only: a store";
  return "a lead only: a store to the object's " +
         (hit.starts_with('(') ? hit.substr(1, hit.size() - 2) : printable(hit));
}

std::string writer_note(const analysis::HistoryEntry& entry, const std::string& reason) {
  const Cause cause = entry.cause();
  if (cause == Cause::kFirstSeen) return "first seen";
  if (cause == Cause::kGone) return reason;
  if (cause == Cause::kUnknown) return writer_unknown(reason);
  const analysis::Attribution& found = entry.attribution;
  const bool is_first = found.certainty == analysis::Certainty::kFirstTouch;
  return fmt::format(
      "{}{}{}{}", name_of(found.certainty), is_first ? "; the epoch's first store, not surely its last" : "",
      cause == Cause::kRedirected ? "; it changed a link on the way" : "",
      found.writer && found.writer->line == analysis::LineProof::kNone ? std::string("; ") + kAnyLine : "");
}

}  // namespace heapreel::report
