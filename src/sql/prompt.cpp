#include "sql/prompt.h"

#include <fmt/format.h>
#include <unistd.h>

#include <iostream>

#include "report/text.h"
#include "sql/line_editor.h"
#include "sql/query_text.h"

namespace heapreel::sql {
namespace {

void print_help(const Session& session) {
  fmt::print(stderr,
             "Each class is a table, as in: select * from \"java.lang.Thread\" limit 5;\n"
             "A query that names a table's epoch ranges over all states. The other tables:\n"
             "{}Ctrl-C ends a query, and Ctrl-D or .quit the session.\n",
             session.summary());
}

// False if it asks to leave.
bool obey_command(const Session& session, const std::string& word) {
  if (word == "quit" || word == "exit") return false;
  print_help(session);
  return true;
}

// As in ".help" or "quit;". Empty if the line is no command.
std::string command_in(const std::string& line) {
  std::vector<Token> tokens = tokens_of(line);
  if (tokens.size() > 1 && tokens.front().is_symbol('.') && tokens[1].is_name()) return tokens[1].text;
  std::erase_if(tokens, [](const Token& token) { return token.is_symbol(';'); });
  for (const char* word : {"help", "quit", "exit"}) {
    if (tokens.size() == 1 && tokens.front().is_word(word)) return word;
  }
  return "";
}

void run_and_report(Session& session, const std::vector<std::string>& statements) {
  try {
    for (const std::string& statement : statements) session.run(statement);
  } catch (const std::exception& error) {
    std::fflush(stdout);
    fmt::print(stderr, "heapreel: {}\n", report::printable(error.what()));
  }
}

void converse(Session& session) {
  fmt::print(stderr, "End a query with a semicolon. .help lists the tables.\n");
  LineEditor editor;
  std::string pending;
  while (true) {
    const LineEditor::Input input = editor.read(pending.empty() ? "sql> " : "...> ");
    if (input.ending == LineEditor::Ending::kEndOfInput) return;
    const std::string command = pending.empty() ? command_in(input.line) : "";
    if (!command.empty() && !obey_command(session, command)) return;
    if (!command.empty() || input.ending == LineEditor::Ending::kCancelled) {
      pending.clear();
      continue;
    }
    Statements statements = split_statements(pending + input.line);
    pending = std::move(statements.rest);
    for (const std::string& statement : statements.whole) editor.remember(statement + ";");
    run_and_report(session, statements.whole);
  }
}

void run_script(Session& session) {
  std::string pending;
  for (std::string line; std::getline(std::cin, line);) {
    if (pending.empty()) {
      const std::string command = command_in(line);
      if (!command.empty() && !obey_command(session, command)) return;
      if (!command.empty()) continue;
    }
    Statements statements = split_statements(pending.append(line) += '\n');
    pending = std::move(statements.rest);
    for (const std::string& statement : statements.whole) session.run(statement);
  }
  if (!tokens_of(pending).empty()) session.run(pending);
}

}  // namespace

void run_statements_of_stdin(Session& session) {
  if (isatty(STDIN_FILENO) != 0) return converse(session);
  run_script(session);
}

}  // namespace heapreel::sql
