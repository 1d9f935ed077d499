// The compiled part of fmt, from its own headers. Debian has it only as a shared library that needs the shared
// libstdc++.
#include <fmt/format-inl.h>

FMT_BEGIN_NAMESPACE
namespace detail {

template void buffer<char>::append(const char*, const char*);
template void vformat_to(buffer<char>&, string_view, format_args, locale_ref);
template auto dragonbox::to_decimal(float) noexcept -> decimal_fp<float>;
template auto dragonbox::to_decimal(double) noexcept -> decimal_fp<double>;
template auto thousands_sep_impl(locale_ref) -> thousands_sep_result<char>;
template char decimal_point_impl(locale_ref);
template std::locale locale_ref::get<std::locale>() const;

}  // namespace detail
FMT_END_NAMESPACE
