#pragma once

#include "features/pivoted_cholesky.hpp"

namespace orkcca::detail {

/// Grows both views' factors, and decides on the way which of them have low rank.
class RoutePlanner {
 public:
  enum class Aim {
    cheapest,
    factors,  ///< Complete the factors, whatever their rank.
    grams     ///< Use Gram matrices unless the rank is tiny.
  };

  /// `least` is the least regularization that the factors must serve.
  RoutePlanner(Index rows, Index pairs, Penalty penalty, const Automatic<double>& least, Aim aim,
               const Workers& workers);

  /// n times that. An automatic one is estimated from the factor, better as it grows.
  double added(const PivotedCholesky& factor, int view) const;

  /// For each view, true if its factor ends up exact. False if a Gram matrix is cheaper, and the
  /// factor is a sketch of it. Throws TooLarge as soon as it is clear that neither will fit.
  PerView<bool> grow(const PerView<PivotedCholesky*>& factors, bool side_by_side, Workers& workers);

 private:
  enum class Outlook { exact, growing, sketching, sketched };

  double target(const PivotedCholesky& factor, int view) const;
  Outlook outlook(const PivotedCholesky& factor, int view) const;
  bool has_few_rows(const PivotedCholesky& factor, int view) const;
  bool is_good_sketch(const PivotedCholesky& factor, int view, Index rank) const;
  double break_even_rank(const PivotedCholesky& factor, int view) const;
  void step(PivotedCholesky& factor, int view, Workers& workers) const;
  void require_room_for(const PerView<Outlook>& outlooks, const Workers& workers) const;

  Index rows_, pairs_;
  Penalty penalty_;
  Automatic<double> least_;
  Aim aim_;
  double block_;
  /// Set if two Gram matrices do not fit: the rank up to which two factors do.
  std::optional<double> affordable_rank_;
};

}  // namespace orkcca::detail
