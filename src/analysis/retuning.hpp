#pragma once

#include "analysis/tested_views.hpp"
#include "analysis/tuning.hpp"

namespace orkcca::detail {

/// A search that is repeated with the rows of Y in other orders.
///
/// Each view's features are found once, on all rows, for they do not depend on how the rows pair
/// up. X's folds are decomposed once and Y's once for each order, and that serves every candidate.
class Retuning {
 public:
  /// `views` has one entry for each width. It keeps references to the search and the strata.
  Retuning(const std::vector<TestedViews>& views, const Search& search,
           const Adjustment& adjustment, const Strata* strata, Workers& workers);

  Choice choose(const Indices& order, Workers& workers) const;
  /// Both views' whitened features under that choice.
  ByView<RowMatrix> whitened(const Choice& choice) const;

 private:
  /// Features on their principal axes, and the squares of their lengths.
  struct Principal {
    Matrix train, test;
    Vector squares;
  };
  struct HeldFold {
    Fold rows;
    Adjustment adjustment;  ///< Of the training rows.
    Matrix test_confounds;
  };
  struct Width {
    PerView<Principal> all;
    PerView<Index> useful;  ///< The features that some candidate does not wholly suppress.
    std::vector<Principal> x_folds;
    std::optional<Movable> y;
  };

  static Principal principal(Matrix train, const Matrix& test, Workers& workers);
  Principal in_fold(const Matrix& features, const HeldFold& fold, Workers& workers) const;
  Scores scores(const Width& width, const Indices& order, Workers& workers) const;

  const std::vector<PerView<double>>& grid_;
  Settings settings_;
  Index rows_, held_out_ = 0;
  bool pools_ = false;
  std::vector<HeldFold> folds_;
  std::vector<Width> widths_;
};

}  // namespace orkcca::detail
