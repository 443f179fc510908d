#include "export/hprof_writer.h"

#include <algorithm>

#include "analysis/state/progress_meter.h"
#include "analysis/state/reachability.h"
#include "export/hprof_stream.h"
#include "hotspot/objects/heap_walk.h"

namespace heapreel::exports {
namespace {

using format::RootKind;
using hotspot::ClassInfo;
using hotspot::FieldInfo;
using hotspot::Object;
using hotspot::ObjectReader;
using hotspot::Type;
using hotspot::Value;
using Entry = hotspot::ClassTable::Entry;
using Record = HprofStream::Record;
using HeapRecord = HprofStream::HeapRecord;

constexpr uint32_t kId = 8;
// Every object must name the stack that allocated it. This one is empty.
constexpr uint32_t kNoTrace = 1;

// HPROF numbers the primitive types as HotSpot does.
uint8_t code_of(Type type) {
  return type == Type::kReference ? 2 : static_cast<uint8_t>(type);
}

bool is_filler(const ClassInfo& type) {
  return type.vm_name.find("jdk/internal/vm/Filler") != std::string::npos;
}

hotspot::AddressBitmap all_objects(const analysis::State& state) {
  hotspot::AddressBitmap objects(state.heap_layout());
  hotspot::walk_heap(state.objects(), &reachable_objects(state), [&](const Object& object) {
    if (!is_filler(*object.type)) objects.insert(object.address);
  });
  return objects;
}

class HprofWriter {
 public:
  HprofWriter(OutputFile& out, const analysis::State& state, const HprofOptions& options)
      : out_(out, options.unix_ms),
        state_(state),
        reader_(state.objects()),
        redact_(options.redact),
        dead_too_(options.include_dead ? std::optional(all_objects(state)) : std::nullopt),
        included_(dead_too_ ? *dead_too_ : reachable_objects(state)) {}

  void write();

 private:
  struct Static {
    uint64_t name = 0;
    Value value;
  };

  struct Class {
    uint64_t id = 0;
    uint32_t serial = 0;
    std::vector<Static> statics;
    std::vector<std::pair<uint64_t, Type>> declared;  // Names and types of its own instance fields.
    std::vector<const FieldInfo*> fields;             // An instance's values: its own, then its superclass's.
    uint32_t values_size = 0;
  };

  void announce_class(const Entry& entry);
  void find_statics(const Entry& entry, Class& described);
  void write_threads();
  void write_class(const Entry& entry);
  void write_roots();
  void write_instance(const Object& object);
  void write_array(const Object& array);

  uint32_t width_of(Type type) const { return type == Type::kReference ? kId : reader_.size_of(type); }
  // Null for an object that is not in the file, as a collection would leave a weak reference.
  uint64_t id_of(Address object) const { return included_.contains(object) ? object.value : 0; }
  uint64_t id_of_class(Address klass) const { return classes_.contains(klass) ? classes_.at(klass).id : 0; }
  // Into bytes_. The format cannot say that a value is missing, and zero would be a wrong one.
  void read(Address address, size_t size) {
    if (!reader_.memory().read(address, bytes_.data(), size)) {
      throw Error("cannot export the object at or before " + to_string(address) + ": part of it is missing");
    }
  }
  void write_value(Value value) {
    out_.number(value.is_reference() ? id_of(value.address()) : redact_ ? 0 : value.bits, width_of(value.type));
  }

  HprofStream out_;
  const analysis::State& state_;
  const ObjectReader& reader_;
  bool redact_;
  std::optional<hotspot::AddressBitmap> dead_too_;
  const hotspot::AddressBitmap& included_;
  std::unordered_map<Address, Class> classes_;
  std::unordered_map<std::string_view, uint32_t> class_serials_;
  std::unordered_map<Address, uint32_t> thread_serials_;
  std::string bytes_;
};

void HprofWriter::announce_class(const Entry& entry) {
  const ClassInfo& info = *entry.info;
  // A class that is still being loaded has no mirror. Its Klass is outside the heap, so no object has that id.
  const auto mirror = reader_.object_at(entry.mirror);
  Class& described = classes_[info.klass];
  described.id = mirror && reader_.mirrored_class(*mirror) == &entry ? entry.mirror.value : info.klass.value;
  described.serial = class_serials_[info.vm_name] = classes_.size();
  for (const ClassInfo* type = &info; type != nullptr; type = type->super.get()) {
    for (const FieldInfo& field : type->declared_fields) {
      if (field.is_static() || field.injected) continue;
      if (type == &info) described.declared.emplace_back(out_.text_id(field.name), field.type);
      described.fields.push_back(&field);
      described.values_size += width_of(field.type);
    }
  }
  find_statics(entry, described);

  const uint64_t name = out_.text_id(info.vm_name);
  out_.begin(Record::kLoadClass, 4 + kId + 4 + kId);
  out_.u4(described.serial);
  out_.id(described.id);
  out_.u4(kNoTrace);
  out_.id(name);
}

// HPROF has no place for what a class holds beyond its static fields, so that goes in statics with names in brackets.
void HprofWriter::find_statics(const Entry& entry, Class& described) {
  const auto add = [&](const std::string& name, Value value) {
    if (described.statics.size() < UINT16_MAX) described.statics.push_back({out_.text_id(name), value});
  };
  for (const FieldInfo* field : entry.info->static_fields) {
    add(field->name, reader_.read(ObjectReader::slot_of(entry.mirror, *field)).value_or(Value{field->type}));
  }
  if (id_of(entry.constants) != 0) add("<resolved_references>", Value::of(entry.constants));
  const auto mirror = reader_.object_at(entry.mirror);
  if (!mirror) return;
  for (const FieldInfo* field : mirror->type->reference_fields) {
    const Value value = reader_.read(ObjectReader::slot_of(entry.mirror, *field)).value_or(Value{});
    if (field->name != "classLoader" && id_of(value.address()) != 0) add("<" + field->name + ">", value);
  }
}

void HprofWriter::write_threads() {
  constexpr int32_t kUnknownLine = -1;
  constexpr int32_t kNativeLine = -3;
  const auto begin_trace = [&](uint32_t serial, uint32_t thread, size_t frames) {
    out_.begin(Record::kTrace, 3 * 4 + frames * kId);
    out_.u4(serial);
    out_.u4(thread);
    out_.u4(frames);
  };
  begin_trace(kNoTrace, 0, 0);

  std::unordered_map<uint64_t, uint64_t> frame_ids;
  format::for_each<format::Frame>(state_.root_records(), [&](const format::Frame& frame) {
    const auto [entry, added] = frame_ids.try_emplace(frame.key, frame_ids.size() + 1);
    if (!added) return;
    const std::array names = {
        out_.text_id(std::string(frame.method)), out_.text_id(std::string(frame.signature)),
        out_.text_id(frame.source_file.empty() ? "Unknown Source" : std::string(frame.source_file))};
    // Readers fail on a frame with no class.
    auto type = class_serials_.find(frame.class_name);
    if (type == class_serials_.end()) type = class_serials_.find("java/lang/Object");
    out_.begin(Record::kFrame, 4 * kId + 2 * 4);
    out_.id(entry->second);
    for (const uint64_t name : names) out_.id(name);
    out_.u4(type != class_serials_.end() ? type->second : 0);
    out_.u4(frame.tier == format::Tier::kNative ? kNativeLine : frame.line > 0 ? frame.line : kUnknownLine);
  });

  format::for_each<format::Thread>(state_.root_records(), [&](const format::Thread& thread) {
    if (id_of(thread.object) == 0) return;
    const auto [entry, added] = thread_serials_.try_emplace(thread.object, thread_serials_.size() + 1);
    if (!added) return;
    const size_t frames = thread.frames.size() / sizeof(uint64_t);
    begin_trace(kNoTrace + entry->second, entry->second, frames);
    for (size_t depth = 0; depth < frames; ++depth) {
      const auto frame = frame_ids.find(format::item_at<uint64_t>(thread.frames, depth));
      if (frame == frame_ids.end()) throw DamageError("a stack names a frame that is not defined");
      out_.id(frame->second);
    }
  });
}

void HprofWriter::write_class(const Entry& entry) {
  const Class& described = classes_.at(entry.info->klass);
  uint64_t size = 7 * kId + 2 * 4 + 3 * 2 + described.declared.size() * (kId + 1);
  for (const Static& each : described.statics) size += kId + 1 + width_of(each.value.type);
  const auto loader = reader_.loader_of(entry.mirror);
  // To Java every array extends Object, though the VM has String[] extend Object[].
  const ClassInfo* super = entry.info->super.get();
  while (super != nullptr && super->is_array()) super = super->super.get();

  out_.begin(HeapRecord::kClass, size);
  out_.id(described.id);
  out_.u4(kNoTrace);
  out_.id(super != nullptr ? id_of_class(super->klass) : 0);
  out_.id(loader ? id_of(loader->address) : 0);
  for (int unused = 0; unused < 4; ++unused) out_.id(0);  // Signers, protection domain and two reserved.
  out_.u4(described.values_size);
  out_.u2(0);  // Constant pool entries.
  out_.u2(described.statics.size());
  for (const Static& each : described.statics) {
    out_.id(each.name);
    out_.u1(code_of(each.value.type));
    write_value(each.value);
  }
  out_.u2(described.declared.size());
  for (const auto& [name, type] : described.declared) {
    out_.id(name);
    out_.u1(code_of(type));
  }
}

void HprofWriter::write_roots() {
  const auto write_root = [&](HeapRecord tag, Address object, std::initializer_list<uint32_t> numbers) {
    out_.begin(tag, kId + numbers.size() * 4);
    out_.id(object.value);
    for (const uint32_t number : numbers) out_.u4(number);
  };
  std::vector<std::pair<uint32_t, Address>> threads;
  for (const auto& [object, serial] : thread_serials_) threads.emplace_back(serial, object);
  std::sort(threads.begin(), threads.end());
  for (const auto& [serial, object] : threads) write_root(HeapRecord::kThreadRoot, object, {serial, kNoTrace + serial});

  for (const analysis::Root& root : analysis::roots_of(state_)) {
    const auto thread = thread_serials_.find(root.thread);
    if (id_of(root.object) == 0 || (root.kind == RootKind::kThread && thread_serials_.contains(root.object))) continue;
    if (root.type != nullptr) {
      write_root(HeapRecord::kClassRoot, root.object, {});
    } else if (root.kind == RootKind::kJniGlobal) {
      write_root(HeapRecord::kJniGlobalRoot, root.object, {0, 0});  // The handle's own id.
    } else if (thread != thread_serials_.end()) {
      write_root(root.kind == RootKind::kJniLocal ? HeapRecord::kJniLocalRoot : HeapRecord::kFrameRoot, root.object,
                 {thread->second, static_cast<uint32_t>(root.depth)});
    } else {
      write_root(HeapRecord::kUnknownRoot, root.object, {});
    }
  }
}

void HprofWriter::write_instance(const Object& object) {
  const Class& described = classes_.at(object.type->klass);
  bytes_.resize(object.type->base_size + kWordSize);
  read(object.address, object.type->base_size);
  out_.begin(HeapRecord::kInstance, 2 * kId + 2 * 4 + described.values_size);
  out_.id(object.address.value);
  out_.u4(kNoTrace);
  out_.id(described.id);
  out_.u4(described.values_size);
  for (const FieldInfo* field : described.fields) {
    uint64_t raw = 0;
    if (field->offset < object.type->base_size) {
      std::memcpy(&raw, &bytes_[field->offset], reader_.size_of(field->type));
    }
    write_value(reader_.decode(field->type, raw));
  }

  // A parked virtual thread's frames have no place in the format, but what they hold must not look unreachable.
  if (object.type->kind != hotspot::ClassKind::kStackChunk) return;
  reader_.for_each_reference(object, [&](const hotspot::Reference& reference) {
    if (reference.slot.field != nullptr || id_of(reference.target) == 0) return;
    out_.begin(HeapRecord::kUnknownRoot, kId);
    out_.id(reference.target.value);
  });
}

void HprofWriter::write_array(const Object& array) {
  const Type type = array.type->element_type;
  const bool references = type == Type::kReference;
  const uint64_t header_size = kId + 2 * 4 + (references ? kId : 1);
  // An array past 4 GiB is cut short, as in the VM's own dumps.
  const uint32_t length =
      std::min<uint64_t>(array.length, (HprofStream::kMaxHeapRecordSize - header_size) / width_of(type));
  out_.begin(references ? HeapRecord::kObjectArray : HeapRecord::kPrimitiveArray,
             header_size + uint64_t{length} * width_of(type));
  out_.id(array.address.value);
  out_.u4(kNoTrace);
  out_.u4(length);
  if (references) {
    out_.id(id_of_class(array.type->klass));
  } else {
    out_.u1(code_of(type));
  }

  constexpr uint32_t kElementsPerRead = 8192;
  const uint32_t width = reader_.size_of(type);
  for (uint32_t first = 0; first < length; first += kElementsPerRead) {
    bytes_.assign(size_t{std::min(kElementsPerRead, length - first)} * width, '\0');
    if (references || !redact_) read(reader_.element(array, first).address, bytes_.size());
    if (!references) out_.numbers(bytes_, width);
    for (size_t offset = 0; references && offset < bytes_.size(); offset += width) {
      uint64_t raw = 0;
      std::memcpy(&raw, &bytes_[offset], width);
      write_value(reader_.decode(type, raw));
    }
  }
}

void HprofWriter::write() {
  const std::vector<const Entry*> classes = state_.classes().all();
  for (const Entry* entry : classes) announce_class(*entry);
  write_threads();
  for (const Entry* entry : classes) write_class(*entry);

  analysis::ProgressMeter meter(state_.progress(), "writing objects", state_.used_bytes());
  included_.for_each([&](Address address) {
    const auto object = reader_.object_at(address);
    if (!object) return;
    meter.advance(object->size);
    if (reader_.mirrored_class(*object) != nullptr) return;
    if (object->type->is_array()) {
      write_array(*object);
    } else {
      write_instance(*object);
    }
  });
  write_roots();
  out_.finish();
}

}  // namespace

void write_hprof(OutputFile& out, const analysis::State& state, const HprofOptions& options) {
  HprofWriter(out, state, options).write();
}

}  // namespace heapreel::exports
