#include "snapshot/class_deltas.h"

#include <algorithm>

namespace heapreel::snapshot {

ClassDeltas::ClassDeltas()
    : table_(sizeof(Table), Mapping::Sharing::kWithChildren),
      current_(sizeof(Table)),
      scratch_(hotspot::ClassReader::kScratchSize) {}

void ClassDeltas::write(const hotspot::ClassReader& classes, bool afresh, format::RecordSink& sink) const {
  Table& current = current_.as<Table>()[0];
  classes.for_each([&](Address klass) {
    const format::ClassAnchors anchors = classes.anchors(klass);
    if (current.count == current.classes.size()) return;
    current.classes[current.count++] = {klass, classes.fingerprint(klass), anchors.mirror, anchors.constants,
                                        anchors.is_initialised};
  });
  const std::span now(current.classes.data(), current.count);
  std::sort(now.begin(), now.end(), [](const Known& left, const Known& right) { return left.klass < right.klass; });

  Table& table = table_.as<Table>()[0];
  const std::span before(table.classes.data(), afresh ? 0 : table.count);
  if (afresh) sink.put(format::ClassReset{});
  auto old = before.begin();
  for (const Known& known : now) {
    for (; old != before.end() && old->klass < known.klass; ++old) sink.put(format::ClassGone{old->klass});
    const Known* earlier = old != before.end() && old->klass == known.klass ? &*old++ : nullptr;
    const bool is_new = earlier == nullptr || earlier->fingerprint != known.fingerprint;
    if (is_new) sink.put(classes.describe(known.klass, scratch_.as<char>()));
    if (is_new || earlier->mirror != known.mirror || earlier->constants != known.constants ||
        earlier->is_initialised != known.is_initialised) {
      sink.put(format::ClassAnchors{known.klass, known.mirror, known.constants, known.is_initialised});
    }
  }
  for (; old != before.end(); ++old) sink.put(format::ClassGone{old->klass});

  std::copy(now.begin(), now.end(), table.classes.begin());
  table.count = now.size();
}

}  // namespace heapreel::snapshot
