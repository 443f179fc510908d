#include "snapshot/child_setup.h"

namespace heapreel::snapshot {
namespace {

constexpr size_t kCopiesSize = (24 << 20) + kMaxSharedPages * kPageSize;

}  // namespace

SharedState::SharedState(AddressRange heap)
    : saved(heap, Mapping::Sharing::kWithChildren),
      pages(heap.size() / kPageSize * sizeof(SavedPage), Mapping::Sharing::kWithChildren),
      copies(kCopiesSize, Mapping::Sharing::kWithChildren),
      message_page(sizeof(Messages), Mapping::Sharing::kWithChildren) {}

}  // namespace heapreel::snapshot
