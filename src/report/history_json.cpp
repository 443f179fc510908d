#include "report/history_json.h"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>

#include "report/rerun_view.h"
#include "report/value_json.h"
#include "report/writer_view.h"

namespace heapreel::report {
namespace {

using analysis::HistoryEntry;
using analysis::ValueView;

std::string compact(const Json& value) {
  return value.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

// The members of an object that has some.
std::string members_of(const Json& object) {
  const std::string text = compact(object);
  return text.substr(1, text.size() - 2);
}

// Adds members to an object that is open and has one already.
class Members {
 public:
  explicit Members(std::string& out) : out_(out) {}

  void raw(std::string_view key, std::string_view json) { out_.append(",\"").append(key).append("\":").append(json); }
  void flag(std::string_view key, bool value) { raw(key, value ? "true" : "false"); }
  void number(std::string_view key, std::integral auto value) { raw(key, fmt::format_int(value).c_str()); }

  void text(std::string_view key, std::string_view value) {
    const auto is_plain = [](char each) { return each >= ' ' && each <= '~' && each != '"' && each != '\\'; };
    if (!std::ranges::all_of(value, is_plain)) return raw(key, compact(value));
    raw(key, "\"");
    out_.append(value) += '"';
  }

  void address(std::string_view key, Address value) {
    raw(key, value ? fmt::format(FMT_COMPILE("\"{:#x}\""), value.value) : "null");
  }

  void seconds(std::string_view key, uint64_t ns) {
    constexpr uint64_t kNsPerSecond = 1'000'000'000;
    raw(key, fmt::format(FMT_COMPILE("{}.{:09}"), ns / kNsPerSecond, ns % kNsPerSecond));
    while (out_.back() == '0' && out_[out_.size() - 2] != '.') out_.pop_back();
  }

  // What to_json() has under "value".
  void bare(std::string_view key, const ValueView& view) {
    if (is_integer(view)) return number(key, view.primitive.integer());
    if (view.kind == ValueView::Kind::kString || view.kind == ValueView::Kind::kName) return text(key, view.text);
    if (view.kind == ValueView::Kind::kUnopened) return address(key, view.address);
    raw(key, view.kind == ValueView::Kind::kNull ? "null" : compact(to_json(view)["value"]));
  }

  // All that to_json() has.
  void value(const ValueView& view) {
    if (view.length || view.truncated || view.kind == ValueView::Kind::kBroken ||
        view.kind == ValueView::Kind::kUnknown) {
      out_.append(",").append(members_of(to_json(view)));
      return;
    }
    text("type", view.type);
    bare("value", view);
    if (view.address) address("address", view.address);
  }

 private:
  static bool is_integer(const ValueView& view) {
    const hotspot::Type type = view.primitive.type;
    return view.kind == ValueView::Kind::kPrimitive && type >= hotspot::Type::kByte && type <= hotspot::Type::kLong;
  }

  std::string& out_;
};

void append_frames_key(std::string& key, const std::vector<analysis::StackFrame>& frames) {
  for (const analysis::StackFrame& frame : frames) {
    for (const std::string* part : {&frame.class_name, &frame.method, &frame.library, &frame.symbol, &frame.file})
      key.append(*part) += '\0';
    key.append(reinterpret_cast<const char*>(&frame.line), sizeof frame.line) += static_cast<char>(frame.tier);
    append_frames_key(key, frame.candidates);
  }
  key += '\1';
}

}  // namespace

void EntryJsonWriter::append_store(std::string& out, const std::optional<analysis::LoggedWrite>& write,
                                   const std::string& hit) {
  constexpr size_t kMaxSitesKept = 4096;
  if (!write) {
    out += "null";
    return;
  }
  key_.assign(write->store.text) += '\0';
  key_ += {static_cast<char>(write->line), static_cast<char>(write->stack_status), static_cast<char>(write->is_traced)};
  append_frames_key(key_, write->frames);
  if (sites_.size() == kMaxSitesKept) sites_.clear();
  const auto [site, is_new] = sites_.try_emplace(key_);
  if (is_new) site->second = members_of(store_site_json(*write));

  out.append("{").append(site->second);
  Members members(out);
  members.text("thread", write->thread);
  members.seconds("time_s", write->time_ns);
  if (!hit.empty()) members.text("hit", hit);
  out += '}';
}

void EntryJsonWriter::open(std::string& out, const HistoryEntry& entry, std::string_view path) {
  constexpr std::array kEvents = {"first-seen", "changed", "gone"};
  constexpr std::array kSources = {"state", "store", "link-store", "watch", "trace"};
  out.append("{\"epoch\":").append(fmt::format_int(entry.epoch).c_str());
  Members members(out);
  members.seconds("time_s", entry.time_ns);
  if (!path.empty()) members.text("path", path);
  members.text("event", kEvents.at(static_cast<size_t>(entry.event)));
  if (!entry.field.empty()) members.text("field", entry.field);
  if (entry.event == HistoryEntry::Event::kGone) {
    out += R"(,"type":null,"value":null)";
  } else {
    members.value(entry.value);
  }
  if (entry.old_value) members.bare("old_value", *entry.old_value);
  if (!entry.old_value && entry.instance) members.raw("old_value", "null");
  members.address("owner", entry.owner);
  if (const auto& instance = entry.instance) {
    members.text("class", instance->class_name);
    members.address("object", instance->address);
    members.raw("object_epoch", instance->address ? fmt::format_int(instance->epoch).c_str() : "null");
    if (!instance->path.empty()) members.text("object_path", instance->path);
  }
  members.text("identity", name_of(entry.evidence));
  members.flag("after_gap", entry.after_gap);
  members.flag("at_safepoint", entry.at_safepoint);
  members.text("source", kSources.at(static_cast<size_t>(entry.source)));
  if (entry.order_uncertain) members.text("order", "uncertain");
  if (entry.link_uncertain) members.text("link", "uncertain");
  if (!entry.watch.empty()) members.text("watch", entry.watch);

  // The keys of add_attribution() and add_rerun().
  const analysis::Attribution& found = entry.attribution;
  members.text("certainty", name_of(found.certainty));
  members.raw("writer", "");
  append_store(out, found.writer, "");
  members.raw("lead", "");
  append_store(out, found.lead, found.lead_hit);
  if (found.reason.empty()) {
    members.raw("reason", "null");
  } else {
    members.text("reason", found.reason);
  }
  if (!entry.rerun.advice.empty()) members.text("advice", entry.rerun.advice);
  if (!entry.rerun.options.empty()) members.text("rerun", options_text(entry.rerun));
  if (!entry.rerun.trace.empty()) members.text("rerun_trace", options_text({{"--trace", entry.rerun.trace}}));
}

void EntryJsonWriter::close(std::string& out, std::string_view key_of_stops, const analysis::Gaps& gaps) {
  Members members(out);
  members.raw(key_of_stops, gaps.stopped_epochs().empty() ? "[]" : compact(gaps.stopped_epochs()));
  members.raw("unwatched", "[");
  for (const analysis::UnwatchedSpan& span : gaps.unwatched()) {
    out.append(out.back() == '[' ? "" : ",").append("{\"watch\":").append(compact(span.watch));
    members.number("from_epoch", span.first_epoch);
    members.number("to_epoch", span.last_epoch);
    members.seconds("from_s", span.begin_ns);
    members.seconds("to_s", span.end_ns);
    members.text("reason", span.reason);
    out += '}';
  }
  out += "]}";
}

}  // namespace heapreel::report
