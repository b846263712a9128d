#pragma once

namespace orkcca::detail {

/// The chance that an F variable with these degrees of freedom exceeds f.
double f_survival(double f, double df1, double df2);

}  // namespace orkcca::detail
