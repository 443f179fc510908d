#include "analysis/leaks/hash_formulas.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/function_ref.h"

namespace heapreel::analysis {
namespace {

constexpr size_t kMostTerms = 4;
// Of different hashes that a formula must give, so that its fit is no chance.
constexpr size_t kLeastEvidence = 4;
// Those of Objects.hash, records, the IDEs' templates, Commons Lang and Lombok.
constexpr std::array<uint32_t, 3> kMultipliers = {31, 37, 59};
constexpr std::array<uint32_t, 4> kSeeds = {0, 1, 7, 17};

struct Formula {
  std::vector<size_t> terms;
  uint32_t multiplier = 0;
  uint32_t seed = 0;

  uint32_t of(const HashedKey& key) const {
    uint32_t hash = seed;
    for (const size_t term : terms) hash = hash * multiplier + key.fields[term];
    return hash;
  }

  uint32_t weight_of(size_t position) const {
    uint32_t weight = 1;
    for (size_t later = position + 1; later < terms.size(); ++later) weight *= multiplier;
    return weight;
  }
};

// Shortest first.
void for_each_formula(size_t field_count, FunctionRef<void(const Formula&)> visit) {
  std::vector<std::vector<size_t>> orders = {{}};
  for (size_t next = 0; next < orders.size(); ++next) {
    for (size_t field = 0; field < field_count && orders[next].size() < kMostTerms; ++field) {
      if (std::ranges::count(orders[next], field) > 0) continue;
      std::vector<size_t> longer = orders[next];
      longer.push_back(field);
      for (const uint32_t multiplier : kMultipliers) {
        for (const uint32_t seed : kSeeds) visit({longer, multiplier, seed});
      }
      orders.push_back(std::move(longer));
    }
  }
}

uint32_t inverse_of(uint32_t odd) {
  uint32_t inverse = odd;
  for (int round = 0; round < 4; ++round) inverse *= 2 - odd * inverse;
  return inverse;
}

bool is_small(uint32_t number) {
  constexpr uint32_t kLargest = 1000;
  return number + kLargest <= 2 * kLargest;
}

class FormulaSearch {
 public:
  FormulaSearch(std::span<const HashedField> fields, std::span<const HashedKey> keys, HashStorage storage)
      : fields_(fields), keys_(keys), storage_(storage) {}

  std::optional<HashMismatch> run() const {
    Formula best;
    size_t most_fitting = 0;
    for_each_formula(fields_.size(), [&](const Formula& formula) {
      const size_t fitting = count_fitting([&](const HashedKey& key) { return formula.of(key); });
      if (fitting <= most_fitting) return;
      best = formula;
      most_fitting = fitting;
    });
    if (most_fitting == keys_.size()) return std::nullopt;

    bool has_unusual_seed = false;
    std::optional<HashMismatch> found;
    for_each_formula(fields_.size(), [&](const Formula& formula) {
      has_unusual_seed = has_unusual_seed || fits_with_another_seed(formula);
      for (size_t position = 0; position < formula.terms.size(); ++position) {
        const auto mismatch = with_earlier_value(formula, position);
        if (mismatch && (!found || mismatch->keys < found->keys)) found = mismatch;
      }
    });
    if (has_unusual_seed) return std::nullopt;
    if (found || most_fitting == 0) return found;
    // It fits some keys as they are. Unless each field's part in it shows, it may be only a part of the true one.
    HashMismatch rest{.keys = keys_.size() - most_fitting};
    std::ranges::copy_if(best.terms, std::back_inserter(rest.fields),
                         [&](size_t field) { return fields_[field].can_change; });
    return rest.fields.empty() || best.terms.size() < 2 ? std::nullopt : std::optional(rest);
  }

 private:
  // 0 if too few differ to prove anything.
  size_t count_fitting(FunctionRef<uint32_t(const HashedKey&)> hash_of) const {
    const auto fits = [&](const HashedKey& key) { return stored_form(storage_, hash_of(key)) == key.stored; };
    const size_t count = std::ranges::count_if(keys_, fits);
    if (count < kLeastEvidence) return 0;
    std::set<uint32_t> different;
    for (const HashedKey& key : keys_) {
      if (fits(key)) different.insert(key.stored);
    }
    return different.size() >= kLeastEvidence ? count : 0;
  }

  // What the first key's hash may have been, less what the formula gives. A spread hash can have lost its top bit.
  std::array<uint32_t, 2> shortfalls(const Formula& formula) const {
    constexpr uint32_t kTopBitSpread = 0x8000'8000;
    const HashedKey& first = keys_.front();
    const uint32_t hash =
        storage_ == HashStorage::kPlain ? first.stored : stored_form(HashStorage::kSpread, first.stored);
    return {hash - formula.of(first), (hash ^ kTopBitSpread) - formula.of(first)};
  }

  bool fits_with_another_seed(const Formula& formula) const {
    return std::ranges::any_of(shortfalls(formula), [&](uint32_t shortfall) {
      return is_small(shortfall * inverse_of(formula.weight_of(0) * formula.multiplier)) &&
             count_fitting([&](const HashedKey& key) { return formula.of(key) + shortfall; }) == keys_.size();
    });
  }

  // Whether all keys fit if one field held the same in each when it was put, or has since been counted up alike.
  std::optional<HashMismatch> with_earlier_value(const Formula& formula, size_t position) const {
    const size_t field = formula.terms[position];
    if (!fields_[field].can_change || formula.terms.size() < 2) return std::nullopt;
    const uint32_t weight = formula.weight_of(position);
    for (const uint32_t shortfall : shortfalls(formula)) {
      const uint32_t step = shortfall * inverse_of(weight);
      const uint32_t earlier = keys_.front().fields[field] + step;
      // A first term that was always the same may be only a seed.
      const bool is_plausible =
          fields_[field].is_number
              ? position > 0 ? is_small(earlier) || is_small(step) : earlier == 0 || step == 1 || step == UINT32_MAX
              : position > 0 || earlier == 0 || !is_small(earlier);
      if (!is_plausible) continue;
      const auto was_the_same = [&](const HashedKey& key) {
        return formula.of(key) + (earlier - key.fields[field]) * weight;
      };
      const auto was_counted = [&](const HashedKey& key) { return formula.of(key) + step * weight; };
      if (count_fitting(was_the_same) < keys_.size() &&
          (!fields_[field].is_number || count_fitting(was_counted) < keys_.size()))
        continue;
      const auto differs = [&](const HashedKey& key) { return stored_form(storage_, formula.of(key)) != key.stored; };
      return HashMismatch{{field}, static_cast<size_t>(std::ranges::count_if(keys_, differs))};
    }
    return std::nullopt;
  }

  std::span<const HashedField> fields_;
  std::span<const HashedKey> keys_;
  HashStorage storage_;
};

}  // namespace

uint32_t stored_form(HashStorage storage, uint32_t hash) {
  if (storage == HashStorage::kPlain) return hash;
  return (hash ^ hash >> 16) & (storage == HashStorage::kSpread ? UINT32_MAX : INT32_MAX);
}

std::optional<HashMismatch> find_hash_mismatch(std::span<const HashedField> fields, std::span<const HashedKey> keys,
                                               HashStorage storage) {
  if (keys.size() < kLeastEvidence || std::ranges::none_of(fields, &HashedField::can_change)) return std::nullopt;
  return FormulaSearch(fields, keys, storage).run();
}

}  // namespace heapreel::analysis
