#pragma once

// How data gets into the page: as text, and within a budget.

#include "base/function_ref.h"
#include "report/json.h"

namespace heapreel::report {

inline constexpr size_t kMaxPageText = 300;

// Printable, and cut with an ellipsis after about `limit` bytes.
std::string page_text(std::string_view text, size_t limit = kMaxPageText);

// JSON that holds no '<', so that nothing in it can end its script element.
std::string embedded(const Json& data);

// The first of make(limit), make(limit / 2) and so on that takes no more than `bytes`, or else make(1).
Json fit_within(size_t bytes, size_t limit, FunctionRef<Json(size_t limit)> make);

// Rounded to microseconds, which keeps the digits few.
double page_seconds(uint64_t ns);
double page_milliseconds(uint64_t ns);

}  // namespace heapreel::report
