// The compiled part of fmt, from its own headers. Debian has it only as a shared library that needs the shared
// libstdc++.
#include <fmt/format-inl.h>

using fmt::detail::buffer;
using fmt::detail::locale_ref;

template void buffer<char>::append(const char*, const char*);
template void fmt::detail::vformat_to(buffer<char>&, fmt::string_view, fmt::format_args, locale_ref);
template auto fmt::detail::dragonbox::to_decimal(float) noexcept -> decimal_fp<float>;
template auto fmt::detail::dragonbox::to_decimal(double) noexcept -> decimal_fp<double>;
template auto fmt::detail::thousands_sep_impl(locale_ref) -> thousands_sep_result<char>;
template char fmt::detail::decimal_point_impl(locale_ref);
template std::locale locale_ref::get<std::locale>() const;
