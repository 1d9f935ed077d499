// Prints the man page or a shell's completions, for the build.
#include <iostream>

#include "deploy/manual/manual.hpp"

int main(int argc, char** argv) {
  using namespace jvmscope::manual;
  const std::string_view form = argc == 2 ? argv[1] : "";
  const auto write = form == "man"    ? man_page
                     : form == "bash" ? bash_completion
                     : form == "zsh"  ? zsh_completion
                                      : nullptr;
  if (write == nullptr) {
    std::cerr << "Usage: write_manual man|bash|zsh\n";
    return 2;
  }
  return std::cout << write(jvmscope::cli::describe_command_line()) << std::flush ? 0 : 1;
}
