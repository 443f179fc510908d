// refs(address): the slots of reachable objects that hold an address.

#include <algorithm>

#include "analysis/objects/names.h"
#include "analysis/objects/population.h"
#include "sql/tables/table.h"

namespace heapreel::sql {
namespace {

struct Edge {
  Address target;
  Address owner;
  Address slot;

  auto operator<=>(const Edge&) const = default;
};

// Sorted. All of them, if `target` is null.
std::vector<Edge> edges_to(const analysis::State& state, Address target) {
  std::vector<Edge> edges;
  for_each_object(state, analysis::Population::kReachable, [&](const hotspot::Object& owner) {
    state.objects().for_each_reference(owner, [&](const hotspot::Reference& reference) {
      if (!target || reference.target == target)
        edges.push_back({reference.target, owner.address, reference.slot.address});
    });
  });
  std::sort(edges.begin(), edges.end());
  return edges;
}

// One address costs a pass over the heap. A second is taken for the start of a join, and gets an index.
struct KnownEdges {
  Address first_target;
  std::vector<Edge> to_first;
  std::optional<std::vector<Edge>> all;
};

class RefRows final : public Rows {
 public:
  RefRows(std::shared_ptr<OpenState> open, std::span<const Edge> edges)
      : open_(std::move(open)), reader_(open_->state().objects()), edges_(edges) {}

  bool next() override { return passed_++ < edges_.size(); }

  Cell cell(size_t column) override {
    const Edge& edge = edges_[passed_ - 1];
    const auto owner = reader_.object_at(edge.owner);
    if (column == kOwner || !owner) return edge.owner;
    const hotspot::Slot slot = reader_.slot_at(*owner, edge.slot).value_or(hotspot::Slot{});
    if (column == kClass) return analysis::owner_name(*owner, slot);
    if (column == kField) return analysis::slot_name(*owner, slot);
    if (column == kIsStatic) return flag_cell(analysis::is_static_slot(slot));
    constexpr std::array kStrengths = {"strong", "soft", "weak"};
    return std::string(kStrengths.at(static_cast<size_t>(strength_of(*owner, edge.slot))));
  }

 private:
  enum ColumnNumber : size_t { kOwner, kClass, kField, kIsStatic };

  hotspot::Strength strength_of(const hotspot::Object& owner, Address slot) const {
    auto strength = hotspot::Strength::kStrong;
    if (owner.type->kind != hotspot::ClassKind::kReference) return strength;
    reader_.for_each_reference(owner, [&](const hotspot::Reference& reference) {
      if (reference.slot.address == slot) strength = reference.strength;
    });
    return strength;
  }

  std::shared_ptr<OpenState> open_;
  const hotspot::ObjectReader& reader_;
  std::span<const Edge> edges_;
  size_t passed_ = 0;
};

class RefsTable final : public Table {
 public:
  explicit RefsTable(Heap& heap)
      : Table(heap, {.name = "refs",
                     .columns = {{"owner", true}, {"class"}, {"field"}, {"is_static"}, {"strength"}},
                     .rows = 5,
                     .argument = Column{"target", true}}) {}

  std::unique_ptr<Rows> rows(const Request& request) override {
    const Address target = address_in(request.argument);
    if (!target) return nullptr;
    const std::shared_ptr<OpenState> open = heap().open(request.epoch);
    auto& known = open->memo<KnownEdges>(this, "", [&] { return KnownEdges{target, edges_to(open->state(), target)}; });
    if (target == known.first_target) return std::make_unique<RefRows>(open, known.to_first);
    if (!known.all) known.all = edges_to(open->state(), Address());
    const auto first = std::lower_bound(known.all->begin(), known.all->end(), Edge{target});
    const auto last = std::lower_bound(first, known.all->end(), Edge{target + 1});
    return std::make_unique<RefRows>(open, std::span(*known.all).subspan(first - known.all->begin(), last - first));
  }
};

}  // namespace

std::unique_ptr<Table> refs_table(Heap& heap) {
  return std::make_unique<RefsTable>(heap);
}

}  // namespace heapreel::sql
