#pragma once

#include "linalg/products.hpp"
#include "linalg/tile_store.hpp"

namespace orkcca::detail {

/// Directions a together with their variates F a.
struct Directions {
  Matrix coefficients, variates;
};

/// One view's centred features F, as a map from directions to variates.
class FeatureOperator {
 public:
  virtual ~FeatureOperator() = default;

  virtual Index rows() const = 0;
  /// F a
  virtual Matrix apply(const Matrix& directions, Workers& workers) const = 0;
  /// F* u: the adjoint, in the metric of the directions.
  virtual Matrix adjoint(const Matrix& variates, Workers& workers) const = 0;
  /// Whether that metric is a' F a, as for the RKHS penalty on a Gram matrix, and not a' a.
  virtual bool is_dual() const { return false; }
  /// What other coefficients are multiplied with to give their inner product with these.
  const Matrix& metric(const Directions& directions) const {
    return is_dual() ? directions.variates : directions.coefficients;
  }
  /// Removes from directions what F is known not to see. A dual metric is blind to it too, so
  /// nothing else would keep it from swamping the rest.
  virtual void drop_null_space(Matrix&) const {}
};

/// Features that are known by their products alone.
class ProductOperator : public FeatureOperator {
 public:
  virtual Index cols() const = 0;
  /// What stands in for the inverse of F*F + penalty I, and costs less than a product.
  virtual std::function<Matrix(const Matrix&)> rough_inverse(double penalty, Workers&) const = 0;
};

/// Features among which a solver selects. They are held, or else known by their products.
struct SelectableColumns {
  Matrix held;
  const FeatureOperator* products = nullptr;
  Vector lengths;
  Vector noise;  ///< The length of each that may be no more than rounding.

  Index rows() const { return products ? products->rows() : held.rows(); }
  Index cols() const { return lengths.size(); }
  Matrix apply(const Matrix& directions, Workers& workers) const {
    return products ? products->apply(directions, workers) : product(held, directions, workers);
  }
  Matrix adjoint(const Matrix& variates, Workers& workers) const {
    return products ? products->adjoint(variates, workers)
                    : product(held.transpose(), variates, workers);
  }
};

/// Features with a sketch: explicit features that stand for the leading part of F F*, and whose
/// moments are known.
class SketchedOperator : public FeatureOperator {
 public:
  /// Removes from weighed rows what the adjustment does, if the features are not explicit.
  virtual void project(Eigen::Ref<Matrix>) const {}

  /// Whether the sketch is all of F, in the same coordinates.
  virtual bool is_explicit() const = 0;
  virtual Index sketch_rank() const = 0;
  /// The variates of directions in the sketch.
  virtual Matrix sketch_variates(const Matrix& directions, Workers& workers) const = 0;
  /// Directions as the sketch sees them.
  virtual Matrix to_sketch(const Matrix& directions, Workers& workers) const = 0;
  /// The shortest coefficients that it sees as these.
  virtual Matrix from_sketch(Matrix directions, Workers& workers) const = 0;
  /// A penalty that stands for what the sketch leaves out.
  virtual double penalty_of_rest() const { return 0; }
  /// About the square root of the condition number that the sketch leaves, less 1.
  virtual double roughness(double /*penalty*/) const { return 0; }

  /// The lower triangle of sum += F F* / penalty.
  virtual void add_square(double penalty, Matrix& sum, Workers& workers) const = 0;
  /// About the trace of F F*.
  virtual double size() const = 0;

  /// What it takes, for the cost model.
  struct Work {
    Index products = 0;  ///< With a Gram matrix, to apply F and then F*.
    Index squares = 0;   ///< Of one, for add_square().
    Index cols = 0;      ///< Of the rows from which one is computed.
    TileStorage storage = {};
  };
  virtual Work work() const { return {}; }
};

}  // namespace orkcca::detail
