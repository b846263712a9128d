#pragma once

#include <cstddef>
#include <string>

#include "base/workers.hpp"

namespace orkcca::detail {

/// How many more doubles the process may hold: the least that the machine, its container and its
/// address-space limit allow, beside the threads of this call.
double available_doubles(const Workers& workers);

/// Whether `doubles` more fit. Small amounts pass without asking the system.
bool fits_in_memory(double doubles, const Workers& workers);

/// Such as "1.25 GB".
std::string gigabytes(double doubles);

/// Throws TooLarge, with the size and `way_out`, unless `doubles` more fit.
void require_memory(double doubles, const std::string& what, const std::string& way_out,
                    const Workers& workers);

/// Asks for huge pages behind a fresh buffer: with small ones, first touching it takes longer than
/// filling it.
void prefer_huge_pages(const void* first, const void* end);

template <class T>
void prefer_huge_pages(const T* buffer, std::ptrdiff_t count) {
  if (count * sizeof(T) >= (4 << 20)) prefer_huge_pages(buffer, buffer + count);
}

}  // namespace orkcca::detail
