// What the calls for real-time loops take: those whose names end in _into.
#pragma once

#include <type_traits>

#include "orkcca/data.hpp"

namespace orkcca {

class Model;
class References;

/// The caller's floats or doubles, in place: any Eigen matrix, map or block converts to one.
/// A vector serves as one row or as one column, whichever is wanted.
template <class Void>
struct Buffer {
  template <class Dense, class Plain = std::decay_t<Dense>,
            class = std::enable_if_t<(Plain::Flags & Eigen::DirectAccessBit) != 0>>
  Buffer(Dense&& matrix)
      : Buffer(matrix.data(), matrix.rows(), matrix.cols(), matrix.rowStride(),
               matrix.colStride()) {}

  /// Strides count numbers, not bytes.
  template <class Scalar>
  Buffer(Scalar* first, Index row_count, Index col_count, Index row_step, Index col_step = 1)
      : data(first),
        rows(row_count),
        cols(col_count),
        row_stride(row_step),
        col_stride(col_step),
        is_float(std::is_same_v<const Scalar, const float>) {
    static_assert(
        std::is_same_v<const Scalar, const float> || std::is_same_v<const Scalar, const double>,
        "a buffer holds float or double");
  }

  Void* data;
  Index rows, cols, row_stride, col_stride;
  bool is_float;
};
using InputBuffer = Buffer<const void>;
using OutputBuffer = Buffer<void>;

namespace detail {
struct Room {
  virtual ~Room() = default;
  std::shared_ptr<const void> owner;  ///< What it was made for.
};
}  // namespace detail

/// All that a call needs beside its buffers. With it, the call allocates nothing, starts no thread
/// and takes no lock, unless it throws or the kernel is callable. Each thread needs its own.
class ORKCCA_API Workspace {
 public:
  /// For all views of a model and of its copies, on any number of rows.
  explicit Workspace(const Model& model);
  /// For signals of this many columns.
  Workspace(const References& references, Index columns);

  /// Null unless it was made for `owner`.
  detail::Room* room_for(const void* owner) const {
    return room_ && room_->owner.get() == owner ? room_.get() : nullptr;
  }

 private:
  std::unique_ptr<detail::Room> room_;
};

}  // namespace orkcca
