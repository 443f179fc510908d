#pragma once

#include <sstream>

#include "support/answers.h"

namespace heapreel::test {

// A query's rows as arrays, in the order of its columns.
inline Json rows_in(const std::string& json) {
  Json rows = Json::array();
  for (const auto& row : nlohmann::ordered_json::parse(json)) {
    Json& cells = rows.emplace_back(Json::array());
    for (const auto& cell : row) cells.push_back(Json::parse(cell.dump()));
  }
  return rows;
}

inline Json rows_of(const std::string& state, const std::string& query) {
  return rows_in(run_expecting(0, heapreel({"sql", state, query, "--json"})).out);
}

inline const std::string kByStatus = R"(select status, count(*), sum(total) from "Market$Order" group by 1 order by 1)";
inline const std::string kByName = R"(select c.name, count(*), sum(o.total) from "Market.Order" o
                                      join "Market.Customer" c on o.customer = c.address group by 1 order by 1)";

// A recording of Market.java, and what that printed in each round.
struct Market {
  explicit Market(const Jvm& jvm = default_jvm(), const Words& options = {}) {
    const Words command = jvm.record(recording, Words{"--interval", "0"} + options, {"-Xmx64m", "Market"});
    std::istringstream lines(run_expecting(0, command).out);
    for (std::string line; std::getline(lines, line);) truths.push_back(Json::parse(line));
  }

  std::string at(int round) const { return recording + "@mark:round" + std::to_string(round); }
  // These ask the last round.
  Json rows(const std::string& query) const { return rows_of(at(3), query); }
  Json row(const std::string& query) const { return rows(query).at(0); }
  std::string refusal_of(const std::string& query) const { return refusal({"sql", at(3), query}); }
  Outcome outcome_of(const std::string& query, const Words& options = {}) const {
    return run_expecting(0, heapreel({"sql", at(3), query}) + options);
  }

  Scratch scratch;
  std::string recording = scratch / "market.reel";
  Json truths;
};

}  // namespace heapreel::test
