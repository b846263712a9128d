#include "data/sample.hpp"

#include <map>

#include "base/random.hpp"
#include "data/row_hash.hpp"
#include "data/sparse.hpp"

namespace orkcca::detail {
namespace {

using Keys = std::pair<double, double>;

/// Each of the sketch's tables takes 13 bits of a row's hash. At most an eighth of a table's cells
/// reach the count of a frequent row, so at most one rare row in 8^4 is taken for one.
constexpr int kCellBits = 13, kTables = 4;
/// So many rows are hashed at a time.
constexpr Index kBatch = 65536;
constexpr Index kUnlimited = std::numeric_limits<Index>::max();

Index cell_of(std::uint64_t hash, int table) {
  return static_cast<Index>(hash >> (kCellBits * table) & ((1 << kCellBits) - 1));
}

/// A row this frequent would sway a sample by being in it or not.
double frequent_count(double total) { return std::max(total / 1000, 8.0); }

bool may_be_frequent(const Matrix& sketch, std::uint64_t hash, double total) {
  if (sketch.size() == 0) return false;
  for (int table = 0; table < kTables; ++table) {
    if (sketch(cell_of(hash, table), table) < frequent_count(total)) return false;
  }
  return true;
}

/// Keeps the `size` smallest keys offered, each with its first row and its count.
class Smallest {
 public:
  explicit Smallest(Index size) : size_(size) {}

  void offer(const Keys& keys, Index row, double count) {
    if (count_of(kept_) == size_ && keys > kept_.rbegin()->first) return;
    kept_.try_emplace(keys, row, 0.0).first->second.second += count;
    if (count_of(kept_) > size_) kept_.erase(std::prev(kept_.end()));
  }

  Draw draw(const Data& from) const {
    Draw result;
    result.weights.resize(count_of(kept_));
    result.keys.resize(count_of(kept_), 2);
    Indices rows;
    for (const auto& [keys, row_and_count] : kept_) {
      result.keys.row(count_of(rows)) << keys.first, keys.second;
      result.weights[count_of(rows)] = row_and_count.second;
      rows.push_back(row_and_count.first);
    }
    result.rows = copy_of(from.take_rows(rows));
    return result;
  }

 private:
  Index size_;
  std::map<Keys, std::pair<Index, double>> kept_;
};

/// Sparse only if both are: chunks may come in either form.
Data stacked_rows(const Data& top, const Data& bottom) {
  if (top.rows() == 0 || bottom.rows() == 0) return top.rows() == 0 ? bottom : top;
  if (sparse_of(top) && sparse_of(bottom))
    return to_data(sparse_of(top)->stacked(*sparse_of(bottom)));
  RowMatrix both(top.rows() + bottom.rows(), top.cols());
  top.read(0, top.rows(), both.data(), both.cols());
  bottom.read(0, bottom.rows(), &both(top.rows(), 0), both.cols());
  return Data(std::move(both));
}

Draw merge_draws(const Draw& a, const Draw& b, Index size) {
  Smallest smallest(size);
  Index row = 0;
  for (const Draw* part : {&a, &b}) {
    for (Index i = 0; i < part->rows.rows(); ++i) {
      smallest.offer({part->keys(i, 0), part->keys(i, 1)}, row++, part->weights[i]);
    }
  }
  return smallest.draw(stacked_rows(a.rows, b.rows));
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

Matrix count_sketch(const Data& data, const Vector& weights, Workers& workers) {
  const RowHash content_hash(data.cols());
  Matrix sketch = Matrix::Zero(1 << kCellBits, kTables);
  for (Index first = 0; first < data.rows(); first += kBatch) {
    const Index count = std::min(kBatch, data.rows() - first);
    const Hashes hashes = content_hash.of(data, first, count, workers);
    const Vector own = or_ones(weights_in(weights, first, count), count);
    for (int table = 0; table < kTables; ++table) {
      for (Index i = 0; i < count; ++i) sketch(cell_of(hashes[i], table), table) += own[i];
    }
  }
  return sketch;
}

RowSample RowSample::of(const Population& from, Index size, std::uint64_t seed, Workers& workers) {
  const Data& data = from.rows;
  const RowHash shape_hash(from.columns), content_hash(data.cols());
  const auto key = [salt = scramble(seed + 1)](std::uint64_t hash) {
    return static_cast<double>(scramble(hash + salt) >> 11);
  };
  const double scale = from.columns.size.scale();
  const Matrix sketch = scale * from.sketch;
  Smallest by_shape(size), by_content(size), frequent(kUnlimited), freed(size);
  for (Index first = 0; first < data.rows(); first += kBatch) {
    const Index count = std::min(kBatch, data.rows() - first);
    const auto hashes = RowHash::of({&shape_hash, &content_hash}, data, first, count, workers);
    const Hashes beside =
        from.confounds ? RowHash(from.confounds->cols()).of(*from.confounds, first, count, workers)
                       : Hashes();
    const Vector weights = scale * or_ones(weights_in(from.weights, first, count), count);
    for (Index i = 0; i < count; ++i) {
      const double shape = key(hashes[0][i]), content = key(hashes[1][i]);
      by_shape.offer({shape, content}, first + i, weights[i]);
      by_content.offer({content, shape}, first + i, weights[i]);
      if (may_be_frequent(sketch, hashes[1][i], from.columns.size.total())) {
        frequent.offer({shape, content}, first + i, weights[i]);
      }
      if (from.confounds) {
        freed.offer({key(hashes[1][i] + scramble(beside[i])), content}, first + i, weights[i]);
      }
    }
  }
  RowSample sample;
  sample.size_ = size;
  sample.by_shape_ = by_shape.draw(data);
  sample.by_content_ = by_content.draw(data);
  sample.frequent_ = frequent.draw(data);
  sample.residuals_ = freed.draw(from.residuals.value_or(data));
  return sample;
}

RowSample RowSample::merged(const RowSample& other) const {
  RowSample both;
  both.size_ = size_;
  both.by_shape_ = merge_draws(by_shape_, other.by_shape_, size_);
  both.by_content_ = merge_draws(by_content_, other.by_content_, size_);
  both.frequent_ = merge_draws(frequent_, other.frequent_, kUnlimited);
  both.residuals_ = merge_draws(residuals_, other.residuals_, size_);
  return both;
}

const WeightedRows& RowSample::uniform() const {
  // Small lumps show in the draw that takes them whole. A large one may be missing from it.
  const bool lumpy = is_lumpy(by_shape_.keys.col(0)) || is_lumpy(by_content_.keys.col(1));
  return lumpy ? by_content_ : by_shape_;
}

WeightedRows RowSample::representative(double total) const {
  const WeightedRows& drawn = uniform();
  const Index size = std::min(kMedianRows, drawn.rows.rows());
  if (drawn.weights.head(size).sum() > total * (1 - 1e-12)) return drawn;
  Indices rare, frequent;
  for (Index i = 0; i < size; ++i) {
    if (drawn.weights[i] < frequent_count(total)) rare.push_back(i);
  }
  for (Index i = 0; i < frequent_.weights.size(); ++i) {
    if (frequent_.weights[i] >= frequent_count(total)) frequent.push_back(i);
  }
  const Vector exact = take_rows(frequent_.weights, frequent),
               some = take_rows(drawn.weights, rare);
  return {stacked_rows(frequent_.rows.take_rows(frequent), drawn.rows.take_rows(rare)),
          stacked(exact, some * ((total - exact.sum()) / some.sum()))};
}

}  // namespace orkcca::detail
