#include "report/page/embedding.h"

#include <cmath>

#include "report/text.h"

namespace heapreel::report {

std::string page_text(std::string_view text, size_t limit) {
  if (text.size() <= limit) return printable(text);
  size_t end = limit;
  while (end > 0 && (text[end] & 0xc0) == 0x80) --end;
  return printable(text.substr(0, end)) + "…";
}

std::string embedded(const Json& data) {
  std::string text;
  for (const char each : data.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace)) {
    if (each == '<') {
      text += "\\u003c";
    } else {
      text += each;
    }
  }
  return text;
}

Json fit_within(size_t bytes, size_t limit, FunctionRef<Json(size_t limit)> make) {
  for (;; limit /= 2) {
    Json data = make(limit);
    if (limit <= 1 || embedded(data).size() <= bytes) return data;
  }
}

double page_seconds(uint64_t ns) {
  return std::round(static_cast<double>(ns) / 1e3) / 1e6;
}

double page_milliseconds(uint64_t ns) {
  return std::round(static_cast<double>(ns) / 1e3) / 1e3;
}

}  // namespace heapreel::report
