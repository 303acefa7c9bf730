#pragma once

#include <clocale>

namespace threescore {

// C.UTF-8, for the C library's classes and cases of characters.
locale_t UnicodeLocale();

}  // namespace threescore
