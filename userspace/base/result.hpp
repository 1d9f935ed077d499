// The project's one error style: a Result whose error says what failed, why, and what the user can do.
#pragma once

#include <fmt/core.h>
#include <tl/expected.hpp>

#include <cerrno>
#include <cstring>
#include <string>
#include <utility>

namespace jvmscope {

struct Error {
  std::string message;
  bool wrong_usage = false;  // The command line is at fault, which has an exit status of its own.
};

template <class T = void>
using Result = tl::expected<T, Error>;

template <class... Args>
[[nodiscard]] tl::unexpected<Error> fail(fmt::format_string<Args...> format, Args&&... args) {
  return tl::unexpected(Error{fmt::format(format, std::forward<Args>(args)...)});
}

/// Like `fail`, with the text of errno after a colon.
template <class... Args>
[[nodiscard]] tl::unexpected<Error> fail_errno(fmt::format_string<Args...> format, Args&&... args) {
  const int code = errno;
  return fail("{}: {}", fmt::format(format, std::forward<Args>(args)...), std::strerror(code));
}

template <class... Args>
[[nodiscard]] tl::unexpected<Error> fail_usage(fmt::format_string<Args...> format, Args&&... args) {
  return tl::unexpected(Error{fmt::format(format, std::forward<Args>(args)...), true});
}

template <class T>
T take_value(Result<T>&& result) {
  if constexpr (!std::is_void_v<T>) return *std::move(result);
}

}  // namespace jvmscope

/// Evaluates to the value of a Result, or returns its error from the enclosing function.
#define TRY(...)                                                 \
  ({                                                             \
    _Pragma("GCC diagnostic push");                              \
    _Pragma("GCC diagnostic ignored \"-Wshadow\"");              \
    auto tried = (__VA_ARGS__);                                  \
    _Pragma("GCC diagnostic pop");                               \
    if (!tried) return tl::unexpected(std::move(tried).error()); \
    ::jvmscope::take_value(std::move(tried));                    \
  })
