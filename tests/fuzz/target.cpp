#include "fuzz/target.h"

#include <filesystem>
#include <fstream>

#include "base/number_text.h"
#include "cli/command.h"

namespace heapreel::fuzz {
namespace {

// Stands in for CLI11, which would take most of the time, and for main(), which catches every exception.
class Arguments final : public cli::Usage {
 public:
  explicit Arguments(const std::vector<std::string>& words) : words_(words) {}
  bool name_fits() const { return name_ == words_[0]; }

  void describe(const std::string& name, const std::string&, const std::string&) override { name_ = name; }
  void operand(const std::string&, std::string& value, const std::string&) override {
    if (name_fits()) value = words_.at(++operands_);
  }
  void operand(const std::string& name, std::optional<std::string>& value, const std::string& help) override {
    operand(name, value.emplace(), help);
  }
  void operand(const std::string& name, std::vector<std::string>& values, const std::string& help) override {
    operand(name, values.emplace_back(), help);
  }
  void operands(const std::string&, std::vector<std::string>&, const std::string&) override {}
  void flag(const std::string& name, bool& value, const std::string&) override { value = find(name).has_value(); }
  void option(const std::string& name, const std::string&, std::optional<std::string>& value,
              const std::string&) override {
    value = find(name + "=");
  }
  void option(const std::string& name, const std::string&, std::vector<std::string>& values,
              const std::string&) override {
    if (const auto text = find(name + "=")) values = {*text};
  }
  void option(const std::string& name, uint64_t& value, const std::string&) override {
    if (const auto text = find(name + "=")) value = parse_number(*text, name);
  }
  void option(const std::string& name, std::optional<uint64_t>& value, uint64_t implied, const std::string&) override {
    if (find(name)) value = implied;
  }

  // The rest of the word that starts with `start`.
  std::optional<std::string> find(const std::string& start) const {
    for (size_t index = operands_ + 1; index < words_.size(); ++index) {
      if (words_[index].starts_with(start)) return words_[index].substr(start.size());
    }
    return std::nullopt;
  }

 private:
  const std::vector<std::string>& words_;
  std::string name_;
  size_t operands_ = 0;
};

struct ScratchFolder {
  std::string path = std::filesystem::temp_directory_path() / "heapreel-fuzz-XXXXXX";
  ScratchFolder() {
    if (mkdtemp(path.data()) == nullptr) throw std::runtime_error("cannot create " + path);
  }
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }
};

}  // namespace

bool attempt(FunctionRef<void()> step) {
  try {
    step();
    return true;
  } catch (const Error& error) {
    // Seen only when one input is run by hand.
    std::fprintf(stderr, "refused: %s\n", report::printable(error.what()).c_str());
    return false;
  }
}

bool run_command(const std::vector<std::string>& words) {
  for (const auto& command : cli::all_commands()) {
    Arguments arguments(words);
    command->declare(arguments);
    if (!arguments.name_fits()) continue;
    return attempt([&] { command->run(arguments.find("--json") ? report::Style::kJson : report::Style::kText); });
  }
  throw std::logic_error("no command " + words[0]);
}

std::string scratch_path(const std::string& name) {
  static const ScratchFolder folder;
  return folder.path + "/" + name;
}

void write_scratch(const std::string& name, std::string_view content) {
  // A new file, as ext4 flushes one that is truncated and written again.
  std::filesystem::remove(scratch_path(name));
  std::ofstream file(scratch_path(name), std::ios::binary);
  if (!(file << content << std::flush)) throw std::runtime_error("cannot write " + scratch_path(name));
}

}  // namespace heapreel::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  heapreel::fuzz::test_one({reinterpret_cast<const char*>(data), size});
  return 0;
}
