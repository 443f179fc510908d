#include "report/writes_report.h"

#include <fmt/format.h>

#include "base/hex.h"
#include "report/json.h"

namespace heapreel::report {
namespace {

using analysis::LoggedWrite;
using format::StackStatus;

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

}  // namespace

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

WritesPrinter::WritesPrinter(Style style, size_t frames_shown)
    : json_(style == Style::kJson ? std::make_unique<JsonArrayPrinter>() : nullptr), frames_shown_(frames_shown) {}

WritesPrinter::~WritesPrinter() = default;

void WritesPrinter::add(const LoggedWrite& write) {
  empty_ = false;
  if (json_) return json_->add(write_json(write));
  print_write(write, frames_shown_);
}

void WritesPrinter::finish() const {
  if (json_) return json_->finish();
  if (empty_) fmt::print("No logged write matches.\n");
}

void TopSitesPrinter::add(const LoggedWrite& write) {
  auto frame = std::find_if(write.frames.begin(), write.frames.end(), [](const analysis::StackFrame& each) {
    return each.is_java && each.tier != format::Tier::kNative;
  });
  if (frame == write.frames.end()) frame = write.frames.begin();
  Site& site =
      sites_[frame == write.frames.end() ? "(no stack)" : (write.approximate ? "near " : "") + describe(*frame)];
  if (site.count++ == 0) site.first = write;
}

void TopSitesPrinter::finish(Style style, size_t limit) const {
  std::vector<const decltype(sites_)::value_type*> ranked;
  ranked.reserve(sites_.size());
  for (const auto& site : sites_) ranked.push_back(&site);
  std::stable_sort(ranked.begin(), ranked.end(),
                   [](const auto* left, const auto* right) { return left->second.count > right->second.count; });
  ranked.resize(std::min(limit, ranked.size()));

  Json list = Json::array();
  Table table({">first touches", "site"});
  for (const auto* site : ranked) {
    table.add({fmt::to_string(site->second.count), site->first});
    // Each site is shown as its first write, so that the keys are those of the plain log.
    Json& item = list.emplace_back(write_json(site->second.first));
    item["site"] = site->first;
    item["count"] = site->second.count;
  }
  style == Style::kJson ? print_json(list) : table.print();
}

}  // namespace heapreel::report
