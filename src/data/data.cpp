#include "orkcca/data.hpp"

#include "base/check.hpp"
#include "data/subsets.hpp"

namespace orkcca {

using namespace detail;

Data Data::named(std::vector<std::string> column_names) const {
  require(column_names.empty() || count_of(column_names) == cols(), column_names.size(),
          " names were given for ", cols(), " columns");
  Data result = *this;
  result.names_ = std::make_shared<const std::vector<std::string>>(std::move(column_names));
  return result;
}

const std::vector<std::string>& Data::names() const {
  static const std::vector<std::string> none;
  return names_ ? *names_ : none;
}

Data Data::called(std::string label) const {
  Data result = *this;
  result.label_ = std::move(label);
  return result;
}

Data Data::rounded_to(std::vector<double> epsilons) const {
  require(count_of(epsilons) == cols(), epsilons.size(), " epsilons were given for ", cols(),
          " columns");
  for (const double epsilon : epsilons) {
    require(epsilon >= 0 && epsilon < 1, "an epsilon must lie between 0 and 1; got ", epsilon);
  }
  Data result = *this;
  result.epsilons_ = std::make_shared<const std::vector<double>>(std::move(epsilons));
  return result;
}

double Data::epsilon(Index column) const {
  return std::max({kEpsilon, source_->epsilon(column), epsilons_ ? (*epsilons_)[column] : 0});
}

Data Data::starting_at(Index first_row) const {
  Data result = *this;
  result.first_row_ = first_row;
  return result;
}

Data Data::take_rows(const Indices& rows) const {
  Data result = *this;
  result.source_ = row_subset(source_, rows);
  return result;
}

Data Data::take_columns(const Indices& columns) const {
  Data result = *this;
  result.source_ = column_subset(source_, columns);
  result.names_ = nullptr;
  if (!epsilons_) return result;
  std::vector<double> epsilons;
  for (const Index column : columns) epsilons.push_back(epsilon(column));
  return result.rounded_to(std::move(epsilons));
}

}  // namespace orkcca
