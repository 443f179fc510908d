#include "memory/core_memory.h"

#include <algorithm>
#include <cstring>

#include "base/covering.h"

namespace heapreel::memory {

CoreMemory::CoreMemory(const std::string& path, std::string sysroot) : core_(path), search_(std::move(sysroot), path) {
  add_extents();
}

void CoreMemory::add_extents() {
  std::vector<Address> bounds;
  for (const CoreSegment& segment : core_.segments()) {
    const Address begin = segment.range.begin;
    bounds.insert(bounds.end(), {begin, begin + segment.available, begin + segment.dumped, segment.range.end});
  }
  for (const FileMapping& file : core_.file_mappings()) bounds.insert(bounds.end(), {file.range.begin, file.range.end});
  std::sort(bounds.begin(), bounds.end());

  for (size_t index = 1; index < bounds.size(); ++index) {
    Extent extent{.range = {bounds[index - 1], bounds[index]}, .source = Source::kLeftOut};
    const CoreSegment* segment = covering(core_.segments(), extent.range.begin);
    extent.file = covering(core_.file_mappings(), extent.range.begin);
    if (extent.range.empty() || (segment == nullptr && extent.file == nullptr)) continue;
    if (segment != nullptr) extent.flags = segment->flags;

    if (segment != nullptr && extent.range.begin - segment->range.begin < segment->dumped) {
      const uint64_t within = extent.range.begin - segment->range.begin;
      extent.source = within < segment->available ? Source::kCore : Source::kCutOff;
      extent.offset = segment->offset + within;
    } else if (extent.file != nullptr) {
      extent.source = Source::kFile;
      extent.offset = extent.file->offset + (extent.range.begin - extent.file->range.begin);
    }
    extents_.push_back(extent);
  }
}

const CoreMemory::Extent* CoreMemory::extent_at(Address address) const {
  return covering(extents_, address);
}

const FoundFile& CoreMemory::mapped_file(const std::string& path) const {
  if (const auto known = files_.find(path); known != files_.end()) return known->second;
  std::string first_page;
  for (const FileMapping& mapping : core_.file_mappings()) {
    const Extent* extent = mapping.offset == 0 && mapping.path == path ? extent_at(mapping.range.begin) : nullptr;
    if (extent == nullptr || extent->source != Source::kCore) continue;
    first_page = core_.content().bytes().substr(extent->offset, std::min(extent->range.size(), kPageSize));
    break;
  }
  return files_.emplace(path, search_.find(path, first_page)).first->second;
}

const std::vector<CoreMemory::Module>& CoreMemory::modules() const {
  if (modules_) return *modules_;
  std::vector<Module> modules;
  for (const Extent& extent : extents_) {
    const FileMapping* file = extent.file;
    // A core that has lost its notes still has the images' headers.
    const bool starts_file =
        file != nullptr ? file->offset == 0 && file->range.begin == extent.range.begin : core_.file_mappings().empty();
    if (!starts_file || (!modules.empty() && extent.range.begin < modules.back().image.range.end)) continue;
    std::string first_page(kPageSize, '\0');
    if (extent.range.size() < kPageSize || !read_part(extent, extent.range.begin, first_page.data(), kPageSize))
      continue;
    if (auto image = LoadedImage::parse(std::move(first_page), extent.range.begin)) {
      modules.push_back({std::move(*image), file != nullptr ? file->path : ""});
    }
  }
  return modules_.emplace(std::move(modules));
}

bool CoreMemory::read_part(const Extent& extent, Address address, char* out, size_t size) const {
  const uint64_t offset = extent.offset + (address - extent.range.begin);
  if (extent.source == Source::kCore) {
    recent_ = extent.range;
    recent_bytes_ = core_.content().bytes().data() + extent.offset;
    return core_.content().read(offset, out, size);
  }
  if (extent.source != Source::kFile) return false;
  const std::optional<InputFile>& content = mapped_file(extent.file->path).content;
  if (!content || offset >= content->size() + kPageSize) return false;
  // A mapping reads as zeros from the file's end to the end of that page.
  if (offset + size > Address(content->size()).page_ceiling().value) return false;
  const uint64_t in_file = std::min(size, content->size() - std::min(content->size(), offset));
  std::memset(out + in_file, 0, size - in_file);
  return in_file == 0 || content->read(offset, out, in_file);
}

bool CoreMemory::read(Address address, void* out, size_t size) const {
  if (size < kPageSize && recent_.contains(address) && size <= recent_.end - address) {
    std::memcpy(out, recent_bytes_ + (address - recent_.begin), size);
    return true;
  }
  for (auto* next = static_cast<char*>(out); size > 0;) {
    const Extent* extent = extent_at(address);
    if (extent == nullptr) return false;
    const size_t part = std::min(size, extent->range.end - address);
    if (!read_part(*extent, address, next, part)) {
      misses_.insert(extent);
      return false;
    }
    next += part;
    address += part;
    size -= part;
  }
  return true;
}

std::string CoreMemory::describe_missing(const Extent& extent) const {
  const std::string range = to_string(extent.range.begin) + "-" + to_string(extent.range.end);
  if (extent.source == Source::kCutOff) return range + " is missing because the core is truncated";
  if (extent.source != Source::kFile) return range + " was left out of the core (see /proc/PID/coredump_filter)";
  const FoundFile& found = mapped_file(extent.file->path);
  return range + " is not in the core, and " + (found.content ? found.path + " is too short" : found.problem);
}

}  // namespace heapreel::memory
