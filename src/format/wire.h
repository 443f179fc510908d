#pragma once

// How a record becomes bytes: a tag, a length, then its fields in order. Encoding allocates nothing and throws nothing.

#include <cstring>
#include <span>
#include <string_view>
#include <type_traits>

#include "base/address.h"
#include "base/error.h"

namespace heapreel::format {

// Borrowed bytes. A decoded record's views point into the buffer that it was decoded from.
using Bytes = std::string_view;

inline constexpr size_t kMaxVarintSize = 10;

template <class T, size_t Extent>
Bytes as_bytes(std::span<T, Extent> items) {
  return {reinterpret_cast<const char*>(items.data()), items.size_bytes()};
}

// The index-th of the fixed-size items packed in `bytes`, which need not be aligned. The caller checks the index.
template <class T>
T item_at(Bytes bytes, size_t index) {
  T item;
  std::memcpy(&item, bytes.data() + index * sizeof(T), sizeof(T));
  return item;
}

constexpr uint64_t zigzag(int64_t value) {
  return (static_cast<uint64_t>(value) << 1) ^ static_cast<uint64_t>(value >> 63);
}

constexpr int64_t unzigzag(uint64_t value) {
  return static_cast<int64_t>((value >> 1) ^ (0 - (value & 1)));
}

// Writes fields to `out`, or only measures them when `out` is null.
class Encoder {
 public:
  explicit Encoder(char* out = nullptr) : out_(out) {}
  size_t size() const { return size_; }

  void varint(uint64_t value) {
    for (; value >= 0x80; value >>= 7) byte(value | 0x80);
    byte(value);
  }

  template <class... Fields>
  void operator()(const Fields&... fields) {
    (field(fields), ...);
  }

 private:
  void byte(uint64_t value) {
    if (out_ != nullptr) out_[size_] = static_cast<char>(value);
    ++size_;
  }

  template <class T>
  void field(const T& value) {
    if constexpr (std::is_same_v<T, Bytes>) {
      varint(value.size());
      if (out_ != nullptr && !value.empty()) std::memcpy(out_ + size_, value.data(), value.size());
      size_ += value.size();
    } else if constexpr (std::is_same_v<T, Address>) {
      varint(value.value);
    } else if constexpr (std::is_same_v<T, AddressRange>) {
      varint(value.begin.value);
      varint(value.size());
    } else if constexpr (std::is_signed_v<T>) {
      varint(zigzag(value));
    } else {
      varint(static_cast<uint64_t>(value));
    }
  }

  char* out_;
  size_t size_ = 0;
};

// The one bounds-checked cursor over record bytes. Throws DamageError.
class Decoder {
 public:
  explicit Decoder(Bytes bytes) : rest_(bytes) {}
  bool done() const { return rest_.empty(); }

  uint64_t varint() {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && !done(); shift += 7) {
      const auto byte = static_cast<uint8_t>(rest_.front());
      rest_.remove_prefix(1);
      value |= uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return value;
    }
    throw DamageError("a record holds a malformed number");
  }

  Bytes bytes() { return take(varint()); }

  Bytes take(uint64_t size) {
    if (size > rest_.size()) throw DamageError("a record runs past the end of its block");
    const Bytes taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  // Fields past the record's end keep their defaults, which is how a record can gain fields.
  template <class... Fields>
  void operator()(Fields&... fields) {
    ((done() ? void() : field(fields)), ...);
  }

 private:
  template <class T>
  void field(T& value) {
    if constexpr (std::is_same_v<T, Bytes>) {
      value = bytes();
    } else if constexpr (std::is_same_v<T, Address>) {
      value = Address(varint());
    } else if constexpr (std::is_same_v<T, AddressRange>) {
      value.begin = Address(varint());
      value.end = value.begin + varint();
      if (value.end < value.begin) throw DamageError("a record holds an address range that wraps around");
    } else if constexpr (std::is_signed_v<T>) {
      value = static_cast<T>(unzigzag(varint()));
    } else {
      value = static_cast<T>(varint());
    }
  }

  Bytes rest_;
};

// Writes the record to `out`, or only measures it when `out` is null. Returns its size.
template <class Record>
size_t encode(const Record& record, char* out) {
  Encoder body;
  Record::fields(record, body);
  Encoder whole(out);
  whole(Record::kTag, body.size());
  Record::fields(record, whole);
  return whole.size();
}

// Where records go: a stream of an epoch, the recorder's log, or a string.
class RecordSink {
 public:
  // False if there was no room, in which case nothing was written.
  template <class Record>
  bool put(const Record& record) {
    char* out = reserve(encode(record, nullptr));
    if (out != nullptr) encode(record, out);
    return out != nullptr;
  }

  // Room for one whole record, or null.
  virtual char* reserve(size_t size) = 0;

 protected:
  ~RecordSink() = default;
};

// Collects records in memory that the caller provides.
class BufferSink final : public RecordSink {
 public:
  explicit BufferSink(std::span<char> buffer) : buffer_(buffer) {}
  Bytes bytes() const { return {buffer_.data(), size_}; }
  void clear() { size_ = 0; }

  char* reserve(size_t size) override {
    if (size > buffer_.size() - size_) return nullptr;
    size_ += size;
    return buffer_.data() + size_ - size;
  }

 private:
  std::span<char> buffer_;
  size_t size_ = 0;
};

// Collects records on the C++ heap, so not for the handler or the child.
class StringSink final : public RecordSink {
 public:
  const std::string& bytes() const { return bytes_; }

  char* reserve(size_t size) override {
    bytes_.resize(bytes_.size() + size);
    return bytes_.data() + bytes_.size() - size;
  }

 private:
  std::string bytes_;
};

// One record, not yet decoded.
struct AnyRecord {
  uint64_t tag = 0;
  Bytes body;

  template <class Record>
  bool is() const {
    return tag == static_cast<uint64_t>(Record::kTag);
  }

  template <class Record>
  Record as() const {
    Record record{};
    Decoder decoder(body);
    Record::fields(record, decoder);
    return record;
  }
};

template <class Visitor>
void for_each_record(Bytes records, Visitor&& visit) {
  for (Decoder decoder(records); !decoder.done();) {
    const uint64_t tag = decoder.varint();
    visit(AnyRecord{tag, decoder.bytes()});
  }
}

// Visits the records of one type and skips the others.
template <class Record, class Visitor>
void for_each(Bytes records, Visitor&& visit) {
  for_each_record(records, [&](const AnyRecord& record) {
    if (record.is<Record>()) visit(record.as<Record>());
  });
}

}  // namespace heapreel::format
