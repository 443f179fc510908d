#pragma once

#include <map>

#include "analysis/state/state.h"
#include "analysis/writes/line_proof.h"
#include "analysis/writes/write_log.h"

namespace heapreel::analysis {

// A first touch is an epoch's first store to a page, not its last. Code that sets a flag and soon resets it would be
// blamed whenever other code leaves the flag set. Such code gives itself away elsewhere: on some object, in some epoch,
// what it stored is gone by the next state.
class FleetingSites {
 public:
  // Looks at the epoch of each store that it is asked about, and at as many others, evenly spread, as hold this many.
  static constexpr uint64_t kSampledStores = 50'000;

  explicit FleetingSites(const format::Recording& recording) : recording_(recording) {}

  // Whether a store from the line of `write`, or from one of its candidates, is seen not to last. `write` hit `slot`,
  // in the epoch that `state` ends.
  bool is_fleeting(const State& state, const LoggedWrite& write, const hotspot::Slot& slot);

 private:
  // The first touches of one epoch.
  struct Touches {
    // They differ only in their data and their callers.
    struct OfInstruction {
      LoggedWrite first;
      std::vector<format::Write> writes;
    };

    Touches(const format::Recording& recording, uint64_t epoch, WriteLog& log);

    uint64_t epoch;
    std::string records;
    StreamCode code;
    std::shared_ptr<const Relocations> moves;  // Read on first use.
    std::vector<OfInstruction> instructions;
    std::unordered_multimap<std::string, size_t> by_line;  // Every line that each may be from.
    std::map<std::string, bool> verdicts;                  // By question.
  };
  struct Question;

  void take_sample();
  bool has_fleeting_store(Touches& touches, const Question& question);

  const format::Recording& recording_;
  WriteLog log_{recording_};
  std::optional<std::map<uint64_t, Touches>> sample_;
  std::optional<Touches> latest_;  // Of an epoch outside the sample.
};

}  // namespace heapreel::analysis
