// The figures by which a fitted model is read.
#pragma once

#include "orkcca/model.hpp"

namespace orkcca {

/// How one view relates to the variates of each view that takes part, its own among them.
struct ViewStructure {
  Index view;  ///< Its position in the model.
  /// For each view, the correlations of this one's columns with that one's variates.
  std::vector<Table> loadings;
  /// A row per component and a column per view: the correlation of the variates.
  Table correlations;
  /// Likewise: the share of this view's standardised variance that lies in the variates. That is
  /// the variance explained for its own, and the redundancy for another's.
  Table variance;
};

/// On the training rows.
ORKCCA_API std::vector<ViewStructure> structure(const Model& model);
/// On other rows of some or all of the views, in the order of `data`.
ORKCCA_API std::vector<ViewStructure> structure(const Model& model, const Dataset& data,
                                                const Run& run = {});

/// A statistic with its F approximation. F, df2 and p are NaN where the rows are too few for it.
struct FTest {
  double value, f, df1, df2, p;
};

/// The tests that no pair is real. They assume independent, normal rows.
struct ClassicalTests {
  FTest wilks, pillai, hotelling_lawley;
  FTest roy;                      ///< Its F is an upper bound.
  std::vector<FTest> sequential;  ///< Wilks's test of each pair together with all after it.
};

/// For plain CCA.
ORKCCA_API ClassicalTests classical_tests(const Model& model);

}  // namespace orkcca
