#pragma once

#include <memory>

#include "analysis/state/open_options.h"
#include "sql/result_printer.h"

namespace heapreel::sql {

// Runs queries on one STATE. What one of them works out about a state serves the next.
class Session {
 public:
  // Shows progress in its own way, whatever `options` has for that. Throws Error.
  Session(const std::string& state_operand, analysis::OpenOptions options, Format format);
  ~Session();

  // Prints the rows of one statement, and then its warnings. Throws Error, which is Interrupted after Ctrl-C.
  void run(const std::string& statement);
  // Each fixed table with its columns, and the functions.
  std::string summary() const;

 private:
  struct Parts;

  void print_rows(const std::string& statement);
  void print_warnings(const std::string& statement);

  Format format_;
  std::function<void(const std::string&)> warn_;
  analysis::Progress progress_line_;  // Erased by dropping it.
  std::unique_ptr<Parts> parts_;
};

// The one statement of a QUERY operand. Throws Error.
std::string only_statement(const std::string& query);

}  // namespace heapreel::sql
