#pragma once

#include "features/projection.hpp"

namespace orkcca::detail {

/// A basis as it is stored: without its packing, and without a callable kernel's function.
struct StoredBasis {
  ViewKernel kernel;
  RowMatrix rows;

  /// Throws BadFile unless it serves rows of `inputs` columns.
  std::shared_ptr<const Basis> restore(Index inputs, const KernelFunction& function,
                                       const std::string& name) const;
};

template <class Archive>
void fields(Archive& archive, StoredBasis& basis) {
  archive(basis.kernel, basis.rows);
}

/// A Projection that can go through an archive.
struct StoredProjection {
  StoredProjection() = default;
  explicit StoredProjection(const Projection& projection);

  /// Throws BadFile unless it maps `inputs` columns to `outputs`.
  Projection restore(Index inputs, Index outputs, const KernelFunction& function,
                     const std::string& name) const;

  std::optional<StoredBasis> basis;
  Vector center;
  Matrix weights;
  Vector offset;
};

template <class Archive>
void fields(Archive& archive, StoredProjection& projection) {
  archive(projection.basis, projection.center, projection.weights, projection.offset);
}

}  // namespace orkcca::detail
