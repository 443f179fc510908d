#include "sql/line_editor.h"

#include <clocale>
#include <csignal>
#include <filesystem>

#include "base/error.h"

namespace heapreel::sql {
namespace {

std::string find_history_file() {
  const char* state = std::getenv("XDG_STATE_HOME");
  const char* home = std::getenv("HOME");
  const bool has_state = state != nullptr && *state == '/';
  if (!has_state && (home == nullptr || *home != '/')) return "";
  const auto folder =
      (has_state ? std::filesystem::path(state) : std::filesystem::path(home) / ".local/state") / "heapreel";
  std::error_code error;
  create_directories(folder, error);
  return error ? "" : (folder / "sql_history").string();
}

volatile std::sig_atomic_t is_line_cancelled = 0;

}  // namespace

LineEditor::LineEditor()
    : history_file_(find_history_file()), history_(history_init(), &history_end), editor_(nullptr, &el_end) {
  constexpr int kLinesKept = 1000;
  std::setlocale(LC_CTYPE, "");
  // The prompt goes to stderr, so that stdout can be a file.
  // The release's ncurses knows only the folder that it was built for.
  setenv("TERMINFO_DIRS", "/etc/terminfo:/lib/terminfo:/usr/share/terminfo", 0);
  editor_.reset(el_init("heapreel", stdin, stderr, stderr));
  if (!history_ || !editor_) throw Error("cannot set up the terminal");
  HistEvent event;
  history(history_.get(), &event, H_SETSIZE, kLinesKept);
  history(history_.get(), &event, H_SETUNIQUE, 1);
  if (!history_file_.empty()) history(history_.get(), &event, H_LOAD, history_file_.c_str());

  char* (*const give_prompt)(EditLine*) = [](EditLine* editor) {
    void* self = nullptr;
    el_get(editor, EL_CLIENTDATA, &self);
    return static_cast<LineEditor*>(self)->prompt_.data();
  };
  el_set(editor_.get(), EL_CLIENTDATA, this);
  el_set(editor_.get(), EL_PROMPT, give_prompt);
  el_set(editor_.get(), EL_EDITOR, "emacs");
  el_set(editor_.get(), EL_SIGNAL, 1);
  el_set(editor_.get(), EL_HIST, &history, history_.get());
  el_set(editor_.get(), EL_BIND, "^R", "em-inc-search-prev", nullptr);
  el_set(editor_.get(), EL_BIND, "^W", "ed-delete-prev-word", nullptr);
  el_source(editor_.get(), nullptr);
}

LineEditor::Input LineEditor::read(const char* prompt) {
  prompt_ = prompt;
  // libedit restores the terminal, and then passes the signal on to this handler.
  struct sigaction cancel {};
  struct sigaction earlier {};
  cancel.sa_handler = [](int) { is_line_cancelled = 1; };
  is_line_cancelled = 0;
  sigaction(SIGINT, &cancel, &earlier);
  int count = 0;
  const char* line = el_gets(editor_.get(), &count);
  sigaction(SIGINT, &earlier, nullptr);
  if (line != nullptr && count > 0) return {Ending::kLine, line};
  std::fputc('\n', stderr);
  return {is_line_cancelled != 0 ? Ending::kCancelled : Ending::kEndOfInput};
}

void LineEditor::remember(std::string text) {
  text.erase(0, text.find_first_not_of(" \n"));
  HistEvent event;
  history(history_.get(), &event, H_ENTER, text.c_str());
  // libedit lets only the owner read the file, which matters as a query can quote the heap.
  if (!history_file_.empty()) history(history_.get(), &event, H_SAVE, history_file_.c_str());
}

}  // namespace heapreel::sql
