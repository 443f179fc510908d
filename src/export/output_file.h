#pragma once

#include <memory>
#include <string>
#include <string_view>

struct gzFile_s;

namespace heapreel::exports {

// A file that is written front to back and gets its name only once it is whole. Only its owner can read it, as it
// holds a program's data. Every method throws Error on failure.
class OutputFile {
 public:
  // A path that ends in ".gz" is compressed with gzip. Refuses an existing path unless `overwrite`.
  OutputFile(std::string path, bool overwrite);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  void commit();

 private:
  [[noreturn]] void fail() const;

  std::string path_;
  std::string target_path_;
  std::string partial_path_;  // Empty once committed, and when writing straight to a pipe or device.
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> stream_;
};

}  // namespace heapreel::exports
