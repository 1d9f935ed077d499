// The full-screen `top`. Its keys are htop's wherever htop has one for the job.
#pragma once

#include "userspace/render/cursor.hpp"
#include "userspace/view/top_board.hpp"

namespace jvmscope::render {

class TopScreen {
 public:
  /// Gives the lines that say where a thread is now.
  using StackReader = std::function<std::vector<std::string>(int32_t pid, int32_t tid)>;

  TopScreen(view::TopBoard& board, StackReader read_stack) : board_(board), read_stack_(std::move(read_stack)) {}

  /// Takes the keys that are waiting, and redraws if anything has changed. Returns false once the user has quit.
  bool update();

 private:
  /// A page of text in place of the threads.
  struct Page {
    std::vector<std::string> lines;
    Cursor cursor{};
    std::function<std::vector<std::string>()> refresh{};  // For a page that follows the intervals.
  };

  /// The recent pauses in place of the threads, as they were when the list was opened.
  struct PauseList {
    std::vector<std::string> lines;  // The headings, then one for each pause.
    std::vector<std::vector<std::string>> pages;
    Cursor cursor{};
  };

  bool press(char32_t key);
  void open_pauses();
  void press_in_pauses(char32_t key);
  void edit_filter(char32_t key);
  bool show_stack();
  void set_pool_open(std::optional<bool> open);

  void draw();
  void draw_threads();
  void draw_pauses();
  void draw_page(Page& page);
  void draw_keys();
  int list_height() const;

  view::TopBoard& board_;
  StackReader read_stack_;
  Terminal terminal_;
  std::optional<uint64_t> drawn_version_;
  Cursor cursor_;
  bool editing_filter_ = false;
  std::optional<PauseList> pauses_;
  std::optional<Page> page_;
};

}  // namespace jvmscope::render
