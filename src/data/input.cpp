#include "data/input.hpp"

#include "base/check.hpp"
#include "base/memory.hpp"
#include "data/sparse.hpp"

namespace orkcca::detail {

namespace {

constexpr const char* kUseImputer =
    ", in Python with an imputer: Prepared(estimator, x=SimpleImputer(), y=SimpleImputer())";

bool is_all_nan(const Data& data, Index column) {
  const Data alone = data.take_columns({column});
  double value = NAN;
  for (Index i = 0; i < data.rows() && std::isnan(value); ++i) alone.read(i, 1, &value, 1);
  return std::isnan(value);
}

std::string describe_hole(const Data& data, Index row, Index col, double value) {
  const std::string column =
      text("column ", col, data.names().empty() ? "" : " ('" + data.names()[col] + "')");
  const std::string& name = data.label();
  if (data.rows() == 1 || !is_all_nan(data, col)) {
    return text(name, " contains ", std::isnan(value) ? "NaN" : "infinity", " at row ",
                data.row_number(row), ", ", column, "; drop those rows or fill in the values",
                std::isnan(value) && name != "confounds" ? kUseImputer : "");
  }
  return text(name, " contains only NaN in ", column,
              data.first_row()
                  ? text(" from row ", data.row_number(0), " to ", data.row_number(data.rows() - 1))
                  : "",
              "; drop that column or fill it in");
}

void read_checked(const Data& data, Index first, Index count, double* out) {
  data.read(first, count, out, data.cols());
  const Eigen::Map<RowMatrix> rows(out, count, data.cols());
  if (std::isfinite(rows.sum())) return;
  for (Index i = 0; i < count; ++i) {
    for (Index j = 0; j < data.cols(); ++j) {
      if (std::isfinite(rows(i, j))) continue;
      throw InvalidInput(describe_hole(data, first + i, j, rows(i, j)));
    }
  }
}

}  // namespace

const Names& pair_names() {
  static const Names names{"X", "Y"};
  return names;
}

Indices column_starts(const Dataset& data) {
  return starts_of(collect(data.size(), [&](Index view) { return data[view].cols(); }));
}

void read_joined(const Dataset& data, Index first, Index count, double* out, Index stride) {
  for (Index view = 0; view < data.size(); out += data[view++].cols()) {
    data[view].read(first, count, out, stride);
  }
}

Index rows_per_block(Index cols) {
  return std::clamp<Index>(32768 / std::max<Index>(cols, 1), 8, 2048);
}

Vector epsilons_of(const Data& data) {
  return Vector::NullaryExpr(data.cols(), [&](Index j) { return data.epsilon(j); });
}

RowMatrix read_rows(const Data& data, Index first, Index count) {
  RowMatrix rows(count, data.cols());
  read_checked(data, first, count, rows.data());
  return rows;
}

void read_into(const Data& data, double* rows, Workers& workers) {
  prefer_huge_pages(rows, data.rows() * data.cols());
  workers.ranges(data.rows(), rows_per_block(data.cols()), [&](Index first, Index count) {
    read_checked(data, first, count, rows + first * data.cols());
  });
}

RowMatrix read_all(const Data& data, Workers& workers) {
  require_memory(real(data.rows()) * real(data.cols()), text("a copy of ", data.label()),
                 "use fewer rows or columns", workers);
  RowMatrix rows(data.rows(), data.cols());
  read_into(data, rows.data(), workers);
  return rows;
}

Data copy_of(const Data& data) {
  if (sparse_of(data)) return data;
  RowMatrix rows(data.rows(), data.cols());
  data.read(0, data.rows(), rows.data(), data.cols());
  return Data(std::move(rows));
}

Data rows_in(const Data& data, Index first, Index count) {
  return count == data.rows() ? data : data.take_rows(sequence(count, first));
}

bool has_sparse(const Dataset& data) {
  for (Index view = 0; view < data.size(); ++view) {
    if (sparse_of(data[view])) return true;
  }
  return false;
}

void require_finite(const Data& data, Workers& workers) {
  if (const Sparse* sparse = sparse_of(data)) {
    for (Index i = 0; i < data.rows(); ++i) {
      each_entry(sparse->entries(), i, [&](Index j, double value) {
        if (!std::isfinite(value)) throw InvalidInput(describe_hole(data, i, j, value));
      });
    }
    return;
  }
  workers.ranges(data.rows(), rows_per_block(data.cols()),
                 [&](Index first, Index count) { read_rows(data, first, count); });
}

void require_not_empty(const Data& data) {
  require(data.rows() > 0 && data.cols() > 0, data.label(), " is empty: it has ",
          data.rows() == 0 ? "0 sample(s)" : "0 feature(s)", " (shape=(", data.rows(), ", ",
          data.cols(), ")) while a minimum of 1 is required.");
}

void require_columns(const std::string& name, Index cols, const Names& names, Index expected_cols,
                     const Names& expected_names) {
  if (!names.empty() && !expected_names.empty() && names != expected_names) {
    std::string differences;
    const auto quoted = [](const Names& list, Index j) {
      return j < count_of(list) ? "'" + list[j] + "'" : "nothing";
    };
    for (Index j = 0, listed = 0; j < std::max(cols, expected_cols) && listed < 5; ++j) {
      if (quoted(names, j) == quoted(expected_names, j)) continue;
      differences += text(listed++ > 0 ? ", " : "", "column ", j, " is ", quoted(names, j),
                          " in place of ", quoted(expected_names, j));
    }
    throw InvalidInput(text("The feature names of ", name, " are not those of the fit: ",
                            differences, "; pass the same columns in the same order"));
  }
  require(cols == expected_cols, name, " has ", cols, " features, but orkcca is expecting ",
          expected_cols, " features as input");
}

void require_square(const Data& data) {
  require_not_empty(data);
  require(data.rows() == data.cols(), data.label(), " must be square; it has ", data.rows(),
          " rows and ", data.cols(), " columns");
}

void require_symmetric(const Eigen::Ref<const RowMatrix>& matrix, const std::string& name,
                       double tolerance) {
  constexpr Index kBand = 32;
  const double allowed = tolerance * matrix.cwiseAbs().maxCoeff();
  for (Index band = 0; band < matrix.rows(); band += kBand) {
    const Index end = std::min(band + kBand, matrix.rows());
    for (Index j = 0; j < end; ++j) {
      for (Index i = band; i < end; ++i) {
        if (std::abs(matrix(i, j) - matrix(j, i)) <= allowed) continue;
        throw InvalidInput(text(name, " is not symmetric: entry (", i, ", ", j, ") is ",
                                matrix(i, j), " and entry (", j, ", ", i, ") is ", matrix(j, i)));
      }
    }
  }
}

}  // namespace orkcca::detail
