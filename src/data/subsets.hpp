// Row sources that show a part of another.
#pragma once

#include "base/types.hpp"

namespace orkcca::detail {

using Source = std::shared_ptr<const RowSource>;

Source row_subset(Source whole, Indices rows);
Source column_subset(Source whole, Indices columns);

}  // namespace orkcca::detail
