#include "protocol/recorder_options.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <vector>

#include "base/error.h"
#include "protocol/mark_pattern.h"
#include "protocol/trace_pattern.h"

namespace heapreel::protocol {
namespace {

constexpr double kPpmPerPercent = 10'000;

struct Switch {
  std::string_view key;
  bool RecorderOptions::*member;
};

constexpr std::array kSwitches = {
    Switch{"force", &RecorderOptions::force},
    Switch{"exact", &RecorderOptions::exact},
    Switch{"self-check", &RecorderOptions::self_check},
    Switch{"at-gc", &RecorderOptions::at_gc},
    Switch{"paused", &RecorderOptions::paused},
    Switch{"tests", &RecorderOptions::tests},
    Switch{"allocations", &RecorderOptions::allocations},
};

struct ListOption {
  std::string_view key;
  std::vector<std::string> RecorderOptions::*items;
  void (RecorderOptions::*add)(const std::string&);
};

constexpr std::array kLists = {
    ListOption{"watch", &RecorderOptions::watches, &RecorderOptions::add_watch},
    ListOption{"trace", &RecorderOptions::traces, &RecorderOptions::add_trace},
    ListOption{"mark-when", &RecorderOptions::mark_whens, &RecorderOptions::add_mark_when},
    ListOption{"mark-on-throw", &RecorderOptions::mark_throws, &RecorderOptions::add_mark_throw},
    ListOption{"mark-at", &RecorderOptions::mark_ats, &RecorderOptions::add_mark_at},
};

std::vector<std::string> split_items(std::string_view text) {
  std::vector<std::string> items(1);
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == ',') {
      items.emplace_back();
      continue;
    }
    if (text[i] == '\\' && i + 1 < text.size()) ++i;
    items.back() += text[i];
  }
  return items;
}

bool parse_switch(const std::string& key, const std::optional<std::string>& value) {
  if (!value || value == "1" || value == "true" || value == "yes" || value == "on") return true;
  if (value == "0" || value == "false" || value == "no" || value == "off") return false;
  throw Error("option '" + key + "' takes true or false, not '" + *value + "'");
}

void apply(RecorderOptions& options, std::string key, const std::optional<std::string>& value) {
  for (char& character : key) character = character == '_' ? '-' : character;
  std::string known = "output, interval, max-size, overhead";
  for (const ListOption& list : kLists) known.append(", ").append(list.key);
  for (const Switch& candidate : kSwitches) {
    if (key == candidate.key) {
      options.*candidate.member = parse_switch(key, value);
      return;
    }
    known.append(", ").append(candidate.key);
  }
  const auto* const list = std::ranges::find(kLists, key, &ListOption::key);
  if (key != "output" && key != "interval" && key != "max-size" && key != "overhead" && list == kLists.end()) {
    throw Error("unknown option '" + key + "'; the options are " + known);
  }
  if (!value || value->empty()) throw Error("option '" + key + "' needs a value");
  if (key == "output") options.output = *value;
  if (key == "interval") options.interval = parse_interval(*value);
  if (key == "max-size") options.max_size = parse_size(*value);
  if (key == "overhead") options.overhead_ppm = parse_overhead(*value);
  if (list != kLists.end()) (options.*list->add)(*value);
}

void add_once(std::vector<std::string>& items, const std::string& item, size_t most, const char* what) {
  if (std::find(items.begin(), items.end(), item) != items.end()) return;
  if (items.size() == most) throw Error("at most " + std::to_string(most) + " " + what);
  items.push_back(item);
}

std::string escaped(std::string_view value) {
  std::string text;
  for (const char character : value) {
    if (character == ',' || character == '\\') text += '\\';
    text += character;
  }
  return text;
}

}  // namespace

std::string literal_output(std::string_view path) {
  std::string output;
  for (const char character : path) output.append(character == '%' ? 2 : 1, character);
  return output;
}

std::chrono::nanoseconds parse_interval(std::string_view text) {
  double number = -1;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed);
  const std::string_view unit = text.substr(parsed.ptr - text.data());
  const double unit_ns = unit == "ms" ? 1e6 : unit == "s" ? 1e9 : unit == "m" ? 60e9 : unit == "h" ? 3600e9 : 0;
  if (parsed.ec != std::errc() || (unit_ns == 0 && (number != 0 || !unit.empty()))) {
    throw Error("bad interval '" + std::string(text) + "': give 0, or a number and a unit as in 50ms, 1.5s, 2m or 1h");
  }
  const double ns = number * unit_ns;
  if (number != 0 && !(ns >= 1e6 && ns <= 24 * 3600e9)) {
    throw Error("bad interval '" + std::string(text) + "': it must be 0, or from 1ms to 24h");
  }
  return std::chrono::microseconds(std::llround(ns / 1e3));
}

uint64_t parse_size(std::string_view text) {
  if (text == "0") return 0;
  double number = -1;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed);
  const std::string_view unit = text.substr(parsed.ptr - text.data());
  const size_t power = unit.empty() ? std::string_view::npos : std::string_view("kKmMgGtT").find(unit[0]);
  if (parsed.ec != std::errc() || power == std::string_view::npos ||
      (unit.size() > 1 && unit.substr(1) != "B" && unit.substr(1) != "iB")) {
    throw Error("bad size '" + std::string(text) + "': give 0, or a number and a unit as in 500M or 2G");
  }
  const double kibibytes = std::ldexp(number, static_cast<int>(power / 2 * 10));
  if (!(kibibytes >= 1024 && kibibytes <= 0x1p40)) {
    throw Error("bad size '" + std::string(text) + "': it must be 0, or from 1M to 1024T");
  }
  return static_cast<uint64_t>(kibibytes) * 1024;
}

uint32_t parse_overhead(std::string_view text) {
  double percent = -1;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), percent, std::chars_format::fixed);
  const std::string_view unit = text.substr(parsed.ptr - text.data());
  // A bare 1 could be meant as 1% or as all.
  if (parsed.ec != std::errc() || (unit != "%" && unit != " %"))
    throw Error("bad overhead '" + std::string(text) + "': give a number and a percent sign, as in 5% or 2.5%");
  if (!(percent >= 1 && percent <= 100))
    throw Error("bad overhead '" + std::string(text) + "': it must be from 1% to 100%");
  return static_cast<uint32_t>(std::lround(percent * kPpmPerPercent));
}

std::string overhead_text(uint32_t ppm) {
  std::array<char, 32> digits;
  return std::string(digits.data(), std::to_chars(digits.begin(), digits.end(), ppm / kPpmPerPercent).ptr) + "%";
}

void RecorderOptions::add_watch(const std::string& path) {
  WatchPath::parse(path);
  add_once(watches, path, kMaxWatches, "paths can be watched");
}

void RecorderOptions::add_trace(const std::string& pattern) {
  add_once(traces, TracePattern::parse(pattern).text(), kMaxTraces, "patterns can be traced");
}

void RecorderOptions::add_mark_when(const std::string& condition) {
  const MarkCondition parsed = MarkCondition::parse(condition);
  if (parsed.needs_watch) add_watch(parsed.comparison.path.text);
  add_once(mark_whens, condition, kMaxTraces, "conditions can cut marks");
}

void RecorderOptions::add_mark_throw(const std::string& class_name) {
  add_once(mark_throws, MarkPattern::parse_exception(class_name).typed, kMaxTraces, "exceptions can cut marks");
}

void RecorderOptions::add_mark_at(const std::string& method) {
  add_once(mark_ats, MarkPattern::parse_method(method).typed, kMaxTraces, "methods can cut marks");
}

void RecorderOptions::add_probes_of(const RecorderOptions& more) {
  for (const ListOption& list : kLists) {
    for (const std::string& item : more.*list.items) (this->*list.add)(item);
  }
  tests |= more.tests;
}

RecorderOptions RecorderOptions::parse(std::string_view text) {
  RecorderOptions options;
  for (const std::string& item : split_items(text)) {
    if (item.empty()) continue;
    const size_t equals = item.find('=');
    apply(options, item.substr(0, equals),
          equals == std::string::npos ? std::nullopt : std::optional(item.substr(equals + 1)));
  }
  return options;
}

std::string RecorderOptions::to_string() const {
  std::string text = "output=" + escaped(output);
  const int64_t microseconds = interval.count() / 1000;
  text += ",interval=" + std::to_string(microseconds / 1000);
  if (microseconds % 1000 != 0) text += "." + std::to_string(1000 + microseconds % 1000).substr(1);
  text += "ms";
  if (max_size != 0) text += ",max-size=" + std::to_string(max_size / 1024) + "K";
  if (overhead_ppm != 0) text += ",overhead=" + overhead_text(overhead_ppm);
  for (const Switch& candidate : kSwitches) {
    if (this->*candidate.member) text.append(",").append(candidate.key);
  }
  for (const ListOption& list : kLists) {
    for (const std::string& item : this->*list.items) text.append(",").append(list.key).append("=") += escaped(item);
  }
  return text;
}

std::string RecorderOptions::output_for(int pid) const {
  std::string path;
  for (size_t i = 0; i < output.size(); ++i) {
    const std::string_view rest = std::string_view(output).substr(i);
    path += rest.starts_with("%p") ? std::to_string(pid) : std::string(1, output[i]);
    if (rest.starts_with("%p") || rest.starts_with("%%")) ++i;
  }
  while (path.size() > 1 && path.back() == '/') path.pop_back();
  return path;
}

}  // namespace heapreel::protocol
