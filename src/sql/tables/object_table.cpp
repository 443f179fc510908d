#include "sql/tables/object_table.h"

#include <algorithm>

#include "analysis/state/reachability.h"

namespace heapreel::sql {
namespace {

using analysis::State;

// A table's objects in one state.
struct Selection {
  using Index = std::vector<std::pair<uint64_t, Address>>;  // Sorted.

  ObjectTable::Layouts layouts;
  std::optional<hotspot::AddressBitmap> members;  // Once a scan has come to its end.
  // By the columns that are matched. Nothing after the first request.
  std::map<std::vector<size_t>, std::optional<Index>> indexes;
};

// Tells a table's classes from the others, quickly for the few that most objects have.
class ClassTest {
 public:
  explicit ClassTest(const ObjectTable::Layouts& layouts) : layouts_(layouts) {}

  bool accepts(Address klass) {
    auto& [recent, is_wanted] = recent_[klass.hash_byte()];
    if (recent != klass) is_wanted = layouts_.contains(recent = klass);
    return is_wanted;
  }

 private:
  const ObjectTable::Layouts& layouts_;
  std::array<std::pair<Address, bool>, 256> recent_{};
};

// The table that has the state traced learns its own members on the way, which spares it a look at every other object.
const hotspot::AddressBitmap& reachable_in(OpenState& open, Selection& selection) {
  return open.memo<hotspot::AddressBitmap>(nullptr, "reachable", [&] {
    const State& state = open.state();
    hotspot::AddressBitmap members(state.heap_layout());
    ClassTest test(selection.layouts);
    hotspot::AddressBitmap reachable =
        trace(state, objects_of(roots_of(state)), hotspot::Strength::kSoft, [&](const hotspot::Object& object) {
          if (test.accepts(object.type->klass)) members.insert(object.address);
        });
    selection.members = std::move(members);
    return reachable;
  });
}

// A superset of the table's members.
const hotspot::AddressBitmap& candidates_in(OpenState& open, Selection& selection) {
  const hotspot::AddressBitmap& reachable = reachable_in(open, selection);
  return selection.members ? *selection.members : reachable;
}

// The lowest member after `last`, which is null at first. Null at the end.
Address next_member(const State& state, const hotspot::AddressBitmap& members, Address last) {
  const auto& spaces = state.heap_layout().spaces;
  return spaces.empty() ? Address() : members.first_in({last + kWordSize, spaces.back().range.end});
}

uint64_t add_to_hash(uint64_t hash, const Cell& cell) {
  return (std::rotl(hash, 29) ^ equality_hash(cell)) * 0x9e3779b97f4a7c15;
}

class ObjectRows : public Rows {
 public:
  ObjectRows(const ObjectTable& table, std::shared_ptr<OpenState> open, Selection& selection)
      : state_(open->state()), selection_(selection), table_(table), open_(std::move(open)) {}

  Cell cell(size_t column) final { return table_.cell(state_, object_, *fields_, column); }
  std::optional<uint64_t> identity() const final {
    return (object_.address - state_.heap_layout().spaces.front().range.begin) / kWordSize;
  }

  Address address() const { return object_.address; }
  uint64_t hash_of(const std::vector<size_t>& columns) {
    uint64_t hash = 0;
    for (const size_t column : columns) hash = add_to_hash(hash, cell(column));
    return hash;
  }

 protected:
  // False unless it is one of the table's.
  bool move_to(Address address) {
    const auto object = state_.objects().object_at(address);
    if (!object) return false;
    if (object->type != object_.type) {
      const auto found = selection_.layouts.find(object->type->klass);
      fields_ = found != selection_.layouts.end() ? &found->second : nullptr;
    }
    object_ = *object;
    return fields_ != nullptr;
  }

  const State& state_;
  Selection& selection_;

 private:
  const ObjectTable& table_;
  std::shared_ptr<OpenState> open_;
  hotspot::Object object_;
  const ObjectTable::Fields* fields_ = nullptr;
};

// In order of address, so that each block of the recording is unpacked once.
class ScannedRows final : public ObjectRows {
 public:
  ScannedRows(const ObjectTable& table, const std::shared_ptr<OpenState>& open, Selection& selection)
      : ObjectRows(table, open, selection), candidates_(candidates_in(*open, selection)), test_(selection.layouts) {
    if (!selection.members) found_.emplace(state_.heap_layout());
  }

  void keep_only(std::vector<size_t> columns, uint64_t hash) {
    matched_ = std::move(columns);
    hash_ = hash;
  }

  bool next() override {
    while ((last_ = next_member(state_, candidates_, last_))) {
      if (++passed_ % kProgressStride == 0) show_progress();
      if ((found_ && !has_wanted_class(last_)) || !move_to(last_)) continue;
      if (found_) found_->insert(last_);
      if (hash_of(matched_) == hash_) return true;
    }
    if (!selection_.members) selection_.members = std::move(found_);
    return false;
  }

 private:
  static constexpr uint64_t kProgressStride = 1 << 16;

  bool has_wanted_class(Address object) {
    return test_.accepts(state_.objects().model().klass_of(state_.memory(), object));
  }

  void show_progress() const {
    if (!state_.progress()) return;
    uint64_t done = 0;
    for (const format::Space& space : state_.heap_layout().spaces)
      done += std::clamp(last_, space.range.begin, space.range.end) - space.range.begin;
    state_.progress()("reading objects", done, state_.used_bytes());
  }

  const hotspot::AddressBitmap& candidates_;
  std::optional<hotspot::AddressBitmap> found_;
  ClassTest test_;
  std::vector<size_t> matched_;
  uint64_t hash_ = 0;
  Address last_;
  uint64_t passed_ = 0;
};

class LookedUpRows final : public ObjectRows {
 public:
  using Entries = std::span<const Selection::Index::value_type>;

  using ObjectRows::ObjectRows;

  void look_at(Entries entries) { entries_ = entries; }
  void look_at(Address address) {
    only_.second = address;
    entries_ = {&only_, 1};
  }

  bool next() override {
    while (passed_ < entries_.size()) {
      if (move_to(entries_[passed_++].second)) return true;
    }
    return false;
  }

 private:
  Selection::Index::value_type only_;
  Entries entries_;
  size_t passed_ = 0;
};

Selection::Index index_by(ScannedRows rows, const std::vector<size_t>& columns) {
  Selection::Index index;
  while (rows.next()) index.emplace_back(rows.hash_of(columns), rows.address());
  std::sort(index.begin(), index.end());
  return index;
}

std::string class_wanted(std::span<const Match> matches) {
  const auto found = std::ranges::find(matches, ObjectTable::kClassColumn, &Match::column);
  const auto* name = found != matches.end() ? std::get_if<std::string>(&found->value) : nullptr;
  return name != nullptr ? *name : "";
}

}  // namespace

Cell ObjectTable::cell(const State& state, const hotspot::Object& object, const Fields& fields, size_t column) const {
  if (column == kAddressColumn) return object.address;
  if (column == kClassColumn) return object.type->name;
  Cell found = own_cell(state, object, fields, column - kFirstOwnColumn);
  // A scan may drop the row before SQLite sees it.
  if (std::holds_alternative<Address>(found) && !shape().columns[column].is_address)
    heap().remarks().gave_plain_address = true;
  return found;
}

std::unique_ptr<Rows> ObjectTable::rows(const Request& request) {
  const std::shared_ptr<OpenState> open = heap().open(request.epoch);
  const State& state = open->state();
  const auto address = std::ranges::find(request.matches, kAddressColumn, &Match::column);
  const std::string class_name = address == request.matches.end() ? class_wanted(request.matches) : "";
  // A join can ask for every class in turn, which an index serves better than a scan for each.
  constexpr size_t kMostClassScans = 4;
  auto& scanned_classes = open->memo<std::set<std::string>>(&shape(), "", [] { return std::set<std::string>(); });
  if (!class_name.empty() && scanned_classes.size() < kMostClassScans) scanned_classes.insert(class_name);
  const std::string only_class = scanned_classes.contains(class_name) ? class_name : "";
  auto& selection = open->memo<Selection>(this, only_class, [&] {
    Selection made{layouts_in(state)};
    if (only_class.empty()) return made;
    std::erase_if(made.layouts,
                  [&](const auto& each) { return state.classes().find(each.first)->info->name != only_class; });
    return made;
  });
  if (selection.layouts.empty()) return nullptr;

  if (address != request.matches.end()) {
    if (!reachable_in(*open, selection).contains(address_in(address->value))) return nullptr;
    auto found = std::make_unique<LookedUpRows>(*this, open, selection);
    found->look_at(address_in(address->value));
    return found;
  }

  std::vector<size_t> columns;
  uint64_t hash = 0;
  for (const Match& match : request.matches) {
    if (match.column == kClassColumn && !only_class.empty()) continue;
    columns.push_back(match.column);
    hash = add_to_hash(hash, match.value);
  }
  const auto [known, is_first] = selection.indexes.try_emplace(columns);
  if (is_first || columns.empty()) {
    auto scanned = std::make_unique<ScannedRows>(*this, open, selection);
    scanned->keep_only(std::move(columns), hash);
    return scanned;
  }
  std::optional<Selection::Index>& index = known->second;
  if (!index) index = index_by({*this, open, selection}, columns);
  const auto first = std::lower_bound(index->begin(), index->end(), std::pair(hash, Address()));
  const auto last = std::upper_bound(first, index->end(), std::pair(hash, Address(UINT64_MAX)));
  auto found = std::make_unique<LookedUpRows>(*this, open, selection);
  found->look_at(LookedUpRows::Entries(index->data() + (first - index->begin()), last - first));
  return found;
}

}  // namespace heapreel::sql
