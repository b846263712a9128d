#include "orkcca/data.hpp"

#include "base/check.hpp"
#include "data/sources.hpp"
#include "data/sparse.hpp"

namespace orkcca {

using namespace detail;

Data::Data(SparseRows rows, double epsilon) {
  require_well_formed(rows);
  source_ = std::make_shared<const Sparse>(std::move(rows), epsilon);
}

Data Data::with_source(Source source) const {
  Data result = *this;
  result.source_ = std::move(source);
  return result;
}

Data Data::with_levels(std::vector<Names> levels) const {
  require(levels.empty() || count_of(levels) == cols(), levels.size(),
          " lists of levels were given for ", cols(), " columns");
  Data result = *this;
  result.levels_ = std::make_shared<const std::vector<Names>>(std::move(levels));
  return result;
}

const std::vector<Names>& Data::levels() const {
  static const std::vector<Names> none;
  return levels_ ? *levels_ : none;
}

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
    require(epsilon >= 0 && epsilon <= 1, "an epsilon must lie between 0 and 1; got ", epsilon);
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

Index Data::row_number(Index row) const {
  return first_row_.value_or(0) + (row_numbers_ ? (*row_numbers_)[row] : row);
}

Data Data::take_rows(const Indices& rows) const {
  Data result = with_source(row_subset(source_, rows));
  result.row_numbers_ = std::make_shared<const Indices>(collect(
      count_of(rows), [&](Index i) { return row_numbers_ ? (*row_numbers_)[rows[i]] : rows[i]; }));
  return result;
}

Data Data::take_columns(const Indices& columns) const {
  Data result = with_source(column_subset(source_, columns));
  result.names_ = nullptr;
  result.levels_ = nullptr;
  if (!epsilons_) return result;
  std::vector<double> epsilons;
  for (const Index column : columns) epsilons.push_back(epsilon(column));
  return result.rounded_to(std::move(epsilons));
}

}  // namespace orkcca
