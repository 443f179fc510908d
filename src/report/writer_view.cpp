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

// Up to a word reads best as a number.
std::string value_text(std::string_view bytes) {
  constexpr size_t kBytesShown = 32;
  if (bytes.empty()) return "?";
  if (bytes.size() > kWordSize) return to_hex(bytes.substr(0, kBytesShown)) + (bytes.size() > kBytesShown ? "..." : "");
  uint64_t number = 0;
  std::memcpy(&number, bytes.data(), bytes.size());
  return fmt::format("{:#x}", number);
}

std::string store_text(const LoggedWrite& write) {
  if (write.window) return fmt::format("opened {} pages", write.window->size() / kPageSize);
  if (!write.store.stored) return write.store.text + "  (failed)";
  return fmt::format("{}  ({} -> {})", write.store.text, value_text(write.old_bytes),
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

Json store_json(const std::optional<LoggedWrite>& write) {
  if (!write) return {};
  return {{"thread", write->thread},
          {"frames", to_json(write->frames)},
          {"time_s", static_cast<double>(write->time_ns) / 1e9},
          {"instruction", write->store.text}};
}

std::string by_thread(const LoggedWrite& write) {
  return "by \"" + printable(write.thread) + "\"";
}

std::string writer_unknown(const std::string& reason) {
  return "writer unknown: " + reason;
}

}  // namespace

void add_attribution(Json& item, const analysis::Attribution& attribution) {
  item["certainty"] = name_of(attribution.certainty);
  item["writer"] = store_json(attribution.writer);
  item["lead"] = store_json(attribution.lead);
  item["reason"] = attribution.reason.empty() ? Json() : Json(attribution.reason);
}

Json write_json(const LoggedWrite& write) {
  Json item;
  item["epoch"] = write.epoch;
  item["time_s"] = static_cast<double>(write.time_ns) / 1e9;
  item["address"] = to_string(write.address);
  item["class"] = write.target ? Json(write.target->class_name) : Json();
  item["field"] = write.target && !write.target->field.empty() ? Json(write.target->field) : Json();
  item["object"] = write.target ? Json(to_string(write.target->object)) : Json();
  item["object_epoch"] = write.target ? Json(write.target->epoch) : Json();
  item["by"] = write.window ? "collector" : "program";
  item["thread"] = write.thread;
  item["thread_id"] = write.thread_id;
  item["collections"] = write.collections;
  item["pc"] = to_string(write.pc);
  item["instruction"] = write.window ? Json() : Json(write.store.text);
  item["width"] = write.store.width == 0 ? Json() : Json(write.store.width);
  item["stored"] = write.store.stored;
  item["old_hex"] = write.old_bytes.empty() ? Json() : Json(to_hex(write.old_bytes));
  item["new_hex"] = write.store.value ? Json(to_hex(*write.store.value)) : Json();
  if (write.window) item["pages_opened"] = write.window->size() / kPageSize;
  item["stack"] = write.stack_status == StackStatus::kComplete    ? "complete"
                  : write.stack_status == StackStatus::kTruncated ? "truncated"
                                                                  : "failed";
  item["approximate"] = write.approximate;
  item["frames"] = to_json(write.frames);
  return item;
}

void print_write(const LoggedWrite& write, size_t frames_shown) {
  fmt::print("epoch {}  {:.6f}s  {}  {}\"{}\"  {}\n", write.epoch, static_cast<double>(write.time_ns) / 1e9,
             to_string(write.address), target_text(write.target), printable(write.thread), store_text(write));
  print_stack(write.frames, frames_shown);
  if (frames_shown > 0 && write.approximate) fmt::print("    (near there: the JIT kept no position for this store)\n");
  if (write.stack_status == StackStatus::kFailed) fmt::print("    (no Java stack; pc {})\n", to_string(write.pc));
}

void print_link_writer(const Attribution& attribution) {
  constexpr size_t kLinkFrames = 2;
  if (!attribution.writer) return;
  fmt::print("    written {}\n", by_thread(*attribution.writer));
  print_stack(attribution.writer->frames, kLinkFrames);
}

void print_change_writer(const Attribution& attribution, uint64_t epoch) {
  const auto& writer = attribution.writer;
  if (!writer) return fmt::print("      in epoch {}; {}\n", epoch, writer_unknown(printable(attribution.reason)));
  fmt::print("      written in epoch {} {}{}\n", epoch, by_thread(*writer),
             writer->frames.empty() ? "" : " at " + describe(writer->frames.front()));
}

void HistoryWriterPrinter::print(const analysis::HistoryEntry& entry) {
  const Attribution& found = entry.attribution;
  if (found.writer) {
    return print_known(found, fmt::format("{} {} ({})", entry.cause() == Cause::kRedirected ? "redirected" : "written",
                                          by_thread(*found.writer), name_of(found.certainty)));
  }
  fmt::print("\n    {}\n", writer_note(entry, printable(found.reason)));
  if (!found.lead) return;
  const bool is_link = entry.source == analysis::HistoryEntry::Source::kLinkStore;
  fmt::print("    {} {}\n", is_link ? "linked in" : "a lead only: a store", by_thread(*found.lead));
  print_stack(found.lead->frames, frames_shown_);
}

void HistoryWriterPrinter::print_known(const Attribution& found, const std::string& who) {
  const std::vector<analysis::StackFrame>& frames = found.writer_stack();
  if (found.certainty != analysis::Certainty::kExact || frames.empty()) {
    fmt::print("\n    {}\n", who);
    return print_stack(frames, frames_shown_);
  }
  const auto [number, is_new] = number_of(frames);
  const bool is_lead = found.stack_is_a_lead();
  const char* doubt = is_lead ? " is a lead only" : "";
  if (!is_new) return fmt::print("  {}, stack {}{}\n", who, number, doubt);
  fmt::print("\n    {}, stack {}{}{}\n", who, number, doubt, is_lead ? ": " + printable(found.reason) : "");
  print_stack(frames, frames_shown_);
  if (!found.lead || is_lead || found.lead->frames.empty()) return;
  fmt::print("    {}; the next code is at {}\n", printable(found.reason), describe(found.lead->frames.front()));
}

std::pair<size_t, bool> HistoryWriterPrinter::number_of(const std::vector<analysis::StackFrame>& frames) {
  std::string key;
  for (const analysis::StackFrame& frame : frames) {
    for (const std::string* part : {&frame.class_name, &frame.method, &frame.library, &frame.symbol})
      key.append(*part) += '\0';
    key += std::to_string(frame.line) + '\0';
  }
  const auto [known, is_new] = stacks_.try_emplace(std::move(key), stacks_.size() + 1);
  return {known->second, is_new};
}

std::string writer_note(const analysis::HistoryEntry& entry, const std::string& reason) {
  const Cause cause = entry.cause();
  if (cause == Cause::kFirstSeen) return "first seen";
  if (cause == Cause::kGone) return reason;
  if (cause == Cause::kUnknown) return writer_unknown(reason);
  return fmt::format("{}{}{}", name_of(entry.attribution.certainty),
                     cause == Cause::kRedirected ? "; it changed a link on the way" : "",
                     entry.attribution.stack_is_a_lead() ? "; the stack is a lead only" : "");
}

}  // namespace heapreel::report
