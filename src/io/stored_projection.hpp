#pragma once

#include "features/projection.hpp"

namespace orkcca::detail {

/// A basis as it is stored: without its packing, and without a callable kernel's function.
struct StoredBasis {
  StoredBasis() = default;
  explicit StoredBasis(const Basis& basis);

  ViewKernel kernel;
  Data rows = RowMatrix();

  /// Throws BadFile unless it serves rows of `inputs` columns.
  std::shared_ptr<const Basis> restore(Index inputs, Index confounds,
                                       const KernelFunction& function,
                                       const std::string& name) const;
};

template <class Archive>
void fields(Archive& archive, StoredBasis& basis) {
  if (archive.version() > 1) return archive(basis.kernel, basis.rows);
  RowMatrix rows;
  archive(basis.kernel, rows);
  basis.rows = std::move(rows);
}

/// A Projection that can go through an archive.
struct StoredProjection {
  StoredProjection() = default;
  explicit StoredProjection(const Projection& projection);

  /// Throws BadFile unless it maps `inputs` columns to `outputs`, beside so many confounds.
  Projection restore(Index inputs, Index outputs, Index confounds, const KernelFunction& function,
                     const std::string& name) const;

  std::optional<StoredBasis> basis;
  Vector center;
  Matrix weights;
  Vector offset;
  Matrix confounded;
};

template <class Archive>
void fields(Archive& archive, StoredProjection& projection) {
  archive(projection.basis, projection.center, projection.weights, projection.offset);
  if (archive.version() > 1) archive(projection.confounded);
}

}  // namespace orkcca::detail
