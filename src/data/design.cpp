#include "data/design.hpp"

#include <map>

#include "base/check.hpp"
#include "data/sources.hpp"

namespace orkcca::detail {
namespace {

/// The position of each of `wanted` among `levels`, or -1.
Indices find_levels(const Names& wanted, const Names& levels) {
  std::map<std::string_view, Index> places;
  for (Index i = 0; i < count_of(levels); ++i) places.emplace(levels[i], i);
  return collect(count_of(wanted), [&](Index i) {
    const auto found = places.find(wanted[i]);
    return found == places.end() ? Index{-1} : found->second;
  });
}

void require_same_columns(const Design& known, const Design& given) {
  require(known.levels.empty() == given.levels.empty(),
          "either every chunk has confounds or none has; these rows ",
          given.levels.empty() ? "have none" : "have some, and the earlier ones had none");
  require_columns("confounds", count_of(given.levels), given.names, count_of(known.levels),
                  known.names);
  for (Index j = 0; j < count_of(known.levels); ++j) {
    const bool numbers = known.levels[j].empty();
    require(numbers == given.levels[j].empty(), known.label(j), " held ",
            numbers ? "numbers in the fit, and now holds levels"
                    : "levels in the fit, and now holds numbers",
            "; give it the same type");
  }
}

InvalidInput unseen_level(const Design& design, Index column, const std::string& level, Index row) {
  return InvalidInput(text(design.label(column), " has the unseen level '", level, "' at row ", row,
                           ": no training row had it, so its effect is not known"));
}

bool is_position(double code, Index count) {
  return code >= 0 && code < real(count) && code == std::floor(code);
}

InvalidInput no_position(const std::string& label, double code, Index row, Index count) {
  return InvalidInput(text(label, " holds ", code, " at row ", row,
                           ", which is not the position of one of its ", count, " levels"));
}

}  // namespace

Design Design::of(const std::optional<Data>& confounds) {
  if (!confounds) return {};
  Design design{confounds->names(), confounds->levels()};
  design.levels.resize(confounds->cols());
  return design;
}

Indices Design::starts() const {
  return starts_of(
      collect(count_of(levels), [&](Index j) { return std::max<Index>(count_of(levels[j]), 1); }));
}

std::string Design::label(Index column) const {
  return text("column ", column, names.empty() ? "" : " ('" + names[column] + "')",
              " of confounds");
}

Names Design::labels() const {
  Names all;
  for (Index j = 0; j < count_of(levels); ++j) {
    const std::string name = names.empty() ? "z" + std::to_string(j) : names[j];
    if (levels[j].empty()) all.push_back(name);
    for (const std::string& level : levels[j]) all.push_back(name + "=" + level);
  }
  return all;
}

Design Design::merged(const Design& other) const {
  require_same_columns(*this, other);
  Design both = *this;
  for (Index j = 0; j < count_of(levels); ++j) {
    const Indices places = find_levels(other.levels[j], levels[j]);
    for (Index i = 0; i < count_of(places); ++i) {
      if (places[i] < 0) both.levels[j].push_back(other.levels[j][i]);
    }
  }
  return both;
}

Indices Design::places_in(const Design& wider) const {
  const Indices first = wider.starts();
  Indices places;
  for (Index j = 0; j < count_of(levels); ++j) {
    if (levels[j].empty()) places.push_back(first[j]);
    for (const Index at : find_levels(levels[j], wider.levels[j])) places.push_back(first[j] + at);
  }
  return places;
}

Data Design::expand(const Data& confounds) const {
  const Design given = of(confounds);
  require_same_columns(*this, given);
  const auto is_numeric = [](const Names& own) { return own.empty(); };
  if (std::all_of(levels.begin(), levels.end(), is_numeric)) return confounds;
  const RowMatrix values = read_rows(confounds, 0, confounds.rows());
  const Indices first = starts();
  RowMatrix numbers = RowMatrix::Zero(values.rows(), width());
  std::vector<double> epsilons(width());
  for (Index j = 0; j < values.cols(); ++j) {
    if (levels[j].empty()) {
      numbers.col(first[j]) = values.col(j);
      epsilons[first[j]] = confounds.epsilon(j);
      continue;
    }
    const Indices places = find_levels(given.levels[j], levels[j]);
    for (Index i = 0; i < values.rows(); ++i) {
      const double code = values(i, j);
      if (!is_position(code, count_of(places))) {
        const std::string name = values.cols() == 1 ? confounds.label() : label(j);
        throw no_position(name, code, confounds.row_number(i), count_of(places));
      }
      const auto level = static_cast<Index>(code);
      if (places[level] < 0) {
        throw unseen_level(*this, j, given.levels[j][level], confounds.row_number(i));
      }
      numbers(i, first[j] + places[level]) = 1;
    }
  }
  return confounds.with_source(owning(std::move(numbers)))
      .named({})
      .with_levels({})
      .rounded_to(epsilons);
}

void Design::expand_row(const Vector& given, Index row, const Vector& mean, Vector& numbers) const {
  numbers.setZero();
  for (Index j = 0, first = 0; j < given.size(); ++j) {
    const Index count = count_of(levels[j]);
    if (count == 0) {
      numbers[first++] = given[j];
      continue;
    }
    if (!is_position(given[j], count)) throw no_position(label(j), given[j], row, count);
    const auto level = static_cast<Index>(given[j]);
    if (mean[first + level] == 0) throw unseen_level(*this, j, levels[j][level], row);
    numbers[first + level] = 1;
    first += count;
  }
}

void Design::require_seen(const Data& expanded, const Vector& mean) const {
  const Indices first = starts();
  for (Index j = 0; j < count_of(levels); ++j) {
    for (Index level = 0; level < count_of(levels[j]); ++level) {
      if (mean[first[j] + level] != 0) continue;
      Vector indicator(expanded.rows());
      expanded.read({0, expanded.rows(), first[j] + level, 1}, indicator.data(), 1);
      Index row = 0;
      if (indicator.maxCoeff(&row) > 0) {
        throw unseen_level(*this, j, levels[j][level], expanded.row_number(row));
      }
    }
  }
}

}  // namespace orkcca::detail
