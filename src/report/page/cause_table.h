#pragma once

#include <map>
#include <unordered_map>

#include "analysis/history/history_entry.h"
#include "report/page/embedding.h"

namespace heapreel::report {

// How a history's changes came about. Many have the same cause, and many causes the same frames, so each is held once.
class CauseTable {
 public:
  size_t number_of(const analysis::HistoryEntry& entry);

  // {causes, frames} for the causes of these numbers, in that order. A stack is cut after `depth` frames, and says so.
  Json to_json(const std::vector<size_t>& numbers, size_t depth) const;

 private:
  struct Store {
    std::string role;
    std::string thread;
    std::vector<uint32_t> frames;
    std::string remark;
    auto operator<=>(const Store&) const = default;
  };
  struct Cause {
    std::string note;
    std::optional<Store> writer;
    std::optional<Store> lead;
    std::string rerun;
    auto operator<=>(const Cause&) const = default;
  };

  Store store_of(const analysis::LoggedWrite& write, std::string role);

  std::map<Cause, size_t> cause_numbers_;
  std::vector<const Cause*> causes_;
  std::unordered_map<std::string, uint32_t> frame_numbers_;
  std::vector<const std::string*> frames_;
};

}  // namespace heapreel::report
