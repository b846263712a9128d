#include "data/sample.hpp"

#include <map>

#include "base/random.hpp"
#include "linalg/products.hpp"

namespace orkcca::detail {
namespace {

using Keys = std::pair<double, double>;

/// Each of the sketch's tables takes 13 bits of a row's hash. At most an eighth of a table's cells
/// reach the count of a frequent row, so at most one rare row in 8^4 is taken for one.
constexpr int kCellBits = 13, kTables = 4;
constexpr Index kUnlimited = std::numeric_limits<Index>::max();

Index cell_of(std::uint64_t hash, int table) {
  return static_cast<Index>(hash >> (kCellBits * table) & ((1 << kCellBits) - 1));
}

/// A row this frequent would sway a sample by being in it or not.
double frequent_count(Index total) { return std::max(real(total) / 1000, 8.0); }

bool may_be_frequent(const Matrix& sketch, std::uint64_t hash, Index total) {
  if (sketch.size() == 0) return false;
  for (int table = 0; table < kTables; ++table) {
    if (sketch(cell_of(hash, table), table) < frequent_count(total)) return false;
  }
  return true;
}

/// A standardised value in steps of 2^-20: coarse enough to hide rounding errors. The odd offset
/// keeps round numbers off the edges of the steps.
std::uint64_t step_of(double value) {
  // The last sum rounds to a whole number of steps, which its low bits then hold.
  return bits_of(value - 0.118 * 0x1p-20 + 0x1.8p32);
}

/// Hashes rows by their bits. Like the next, it is a sum of multiples with random odd factors: a
/// third of the work of hash_row(), and good enough for sampling.
class ContentHash {
 public:
  explicit ContentHash(Index cols)
      : factors_(collect(cols, [](Index j) { return Random(j).bits() | 1; })) {}

  std::uint64_t operator()(const double* row) const {
    std::uint64_t sum = 0;
    for (const std::uint64_t factor : factors_) {
      // Short numbers differ only in their high bits, which a product would push out.
      const std::uint64_t bits = bits_of(*row++);
      sum += factor * (bits ^ bits >> 52 ^ bits >> 31);
    }
    return scramble(sum);
  }

 private:
  std::vector<std::uint64_t> factors_;
};

/// Hashes rows by their standardised values, with each column known by its range.
class ShapeHash {
 public:
  explicit ShapeHash(const Columns& columns)
      : columns_(columns), unit_(inverse_or_zero(columns.deviation())), factors_(columns.count()) {
    std::map<std::uint64_t, std::uint64_t> earlier_alike;
    for (Index j = 0; j < columns.count(); ++j) {
      if (unit_[j] == 0) continue;
      const std::uint64_t range =
          scramble(scramble(step(columns.lowest[j], j)) + step(columns.highest[j], j));
      factors_[j] = scramble(range + earlier_alike[range]++) | 1;
    }
  }

  std::uint64_t operator()(const double* row) const {
    std::uint64_t sum = 0;
    for (Index j = 0; j < unit_.size(); ++j) sum += factors_[j] * step(row[j], j);
    return sum;
  }

 private:
  /// No standardised value is over the root of the number of rows.
  std::uint64_t step(double value, Index j) const {
    return step_of((value - columns_.anchor[j] - columns_.offset[j]) * unit_[j]);
  }

  const Columns& columns_;
  Vector unit_;
  std::vector<std::uint64_t> factors_;
};

/// Keeps the `size` smallest keys offered, each with its first row and its count.
class Smallest {
 public:
  explicit Smallest(Index size) : size_(size) {}

  void offer(const Keys& keys, Index row, double count) {
    if (count_of(kept_) == size_ && keys > kept_.rbegin()->first) return;
    kept_.try_emplace(keys, row, 0.0).first->second.second += count;
    if (count_of(kept_) > size_) kept_.erase(std::prev(kept_.end()));
  }

  Draw draw(Index cols, const std::function<void(Index, double*)>& read_row) const {
    const Index size = count_of(kept_);
    Draw result{{RowMatrix(size, cols), Vector(size)}, RowMatrix(size, 2)};
    Index i = 0;
    for (const auto& [keys, row_and_count] : kept_) {
      result.keys.row(i) << keys.first, keys.second;
      result.weights[i] = row_and_count.second;
      read_row(row_and_count.first, &result.rows(i++, 0));
    }
    return result;
  }

 private:
  Index size_;
  std::map<Keys, std::pair<Index, double>> kept_;
};

Draw merge_draws(const Draw& a, const Draw& b, Index size) {
  Smallest smallest(size);
  Index row = 0;
  for (const Draw* part : {&a, &b}) {
    for (Index i = 0; i < part->rows.rows(); ++i) {
      smallest.offer({part->keys(i, 0), part->keys(i, 1)}, row++, part->weights[i]);
    }
  }
  return smallest.draw(a.rows.cols(), [&](Index i, double* out) {
    const Index in_b = i - a.rows.rows();
    std::copy_n(in_b < 0 ? &a.rows(i, 0) : &b.rows(in_b, 0), a.rows.cols(), out);
  });
}

/// Whether the average row shares its key with more than one other.
bool is_lumpy(Vector keys) {
  std::sort(keys.begin(), keys.end());
  Index sharing = 0;
  for (Index i = 1, run = 0; i < keys.size(); ++i) {
    run = keys[i] == keys[i - 1] ? run + 1 : 0;
    sharing += 2 * run;
  }
  return sharing > keys.size();
}

}  // namespace

Matrix count_sketch(const Data& data, Workers& workers) {
  const ContentHash content_hash(data.cols());
  const auto add = [&](Index first, Index count, Matrix& sum) {
    const RowMatrix block = read_rows(data, first, count);
    for (Index i = 0; i < count; ++i) {
      const std::uint64_t hash = content_hash(&block(i, 0));
      for (int table = 0; table < kTables; ++table) ++sum(cell_of(hash, table), table);
    }
  };
  return sum_over(data.rows(), rows_per_block(data.cols()), 1 << kCellBits, kTables, workers, add);
}

RowSample RowSample::of(const Data& data, const Columns& columns, const Matrix& sketch, Index size,
                        std::uint64_t seed, Workers& workers) {
  const ShapeHash shape_hash(columns);
  const ContentHash content_hash(data.cols());
  const auto key = [salt = scramble(seed + 1)](std::uint64_t hash) {
    return static_cast<double>(scramble(hash + salt) >> 11);
  };
  constexpr Index kBatch = 65536;
  Smallest by_shape(size), by_content(size), frequent(kUnlimited);
  std::vector<std::pair<std::uint64_t, std::uint64_t>> hashes(std::min(kBatch, data.rows()));
  for (Index batch = 0; batch < data.rows(); batch += kBatch) {
    const Index rows = std::min(kBatch, data.rows() - batch);
    workers.ranges(rows, rows_per_block(data.cols()), [&](Index first, Index count) {
      const RowMatrix block = read_rows(data, batch + first, count);
      for (Index i = 0; i < count; ++i) {
        hashes[first + i] = {shape_hash(&block(i, 0)), content_hash(&block(i, 0))};
      }
    });
    for (Index i = 0; i < rows; ++i) {
      const double shape = key(hashes[i].first), content = key(hashes[i].second);
      by_shape.offer({shape, content}, batch + i, 1);
      by_content.offer({content, shape}, batch + i, 1);
      if (may_be_frequent(sketch, hashes[i].second, columns.rows)) {
        frequent.offer({shape, content}, batch + i, 1);
      }
    }
  }
  const auto read_row = [&](Index row, double* out) { data.read(row, 1, out, 0); };
  RowSample sample;
  sample.size_ = size;
  sample.by_shape_ = by_shape.draw(data.cols(), read_row);
  sample.by_content_ = by_content.draw(data.cols(), read_row);
  sample.frequent_ = frequent.draw(data.cols(), read_row);
  return sample;
}

RowSample RowSample::merged(const RowSample& other) const {
  RowSample both;
  both.size_ = size_;
  both.by_shape_ = merge_draws(by_shape_, other.by_shape_, size_);
  both.by_content_ = merge_draws(by_content_, other.by_content_, size_);
  both.frequent_ = merge_draws(frequent_, other.frequent_, kUnlimited);
  return both;
}

const WeightedRows& RowSample::uniform() const {
  // Small lumps show in the draw that takes them whole. A large one may be missing from it.
  const bool lumpy = is_lumpy(by_shape_.keys.col(0)) || is_lumpy(by_content_.keys.col(1));
  return lumpy ? by_content_ : by_shape_;
}

WeightedRows RowSample::representative(Index total) const {
  const WeightedRows& drawn = uniform();
  const Index size = std::min(kMedianRows, drawn.rows.rows());
  if (drawn.weights.head(size).sum() == real(total)) return drawn;
  Indices rare, frequent;
  for (Index i = 0; i < size; ++i) {
    if (drawn.weights[i] < frequent_count(total)) rare.push_back(i);
  }
  for (Index i = 0; i < frequent_.weights.size(); ++i) {
    if (frequent_.weights[i] >= frequent_count(total)) frequent.push_back(i);
  }
  const Vector exact = take_rows(frequent_.weights, frequent),
               some = take_rows(drawn.weights, rare);
  return {stacked(take_rows(frequent_.rows, frequent), take_rows(drawn.rows, rare)),
          stacked(exact, some * ((real(total) - exact.sum()) / some.sum()))};
}

}  // namespace orkcca::detail
