#include "checks.hpp"
#include "oracle.hpp"

TEST_CASE("a retriever ranks by the cosine of weighted variates, on any number of threads") {
  const Views training = linked(300, 9, 7), fresh = linked(3000, 9, 7, 1);
  const Model model = fit(training.x, training.y, CcaOptions{});
  const VectorXd weights = model.correlations().array().cube();
  const MatrixXd x = fresh.x.topRows(100);
  const MatrixXd u = model.transform(x) * weights.asDiagonal();
  const MatrixXd v = model.transform_y(fresh.y) * weights.asDiagonal();
  const RowMatrix cosines = u.rowwise().normalized() * v.rowwise().normalized().transpose();

  const Retriever retriever(model, fresh.y, 3);
  const Matches found = retriever.query(x, 5, {3});
  CHECK(found.indices == retriever.query(x, 5, {1}).indices);
  double error = 0;
  for (Index i = 0; i < x.rows(); ++i) {
    std::vector<double> best(cosines.row(i).begin(), cosines.row(i).end());
    std::partial_sort(best.begin(), best.begin() + 5, best.end(), std::greater<>());
    for (Index j = 0; j < 5; ++j) {
      error = std::max({error, std::abs(found.similarities[i * 5 + j] - best[j]),
                        std::abs(cosines(i, found.indices[i * 5 + j]) - best[j])});
    }
  }
  CHECK(error < 1e-14);
  const RowMatrix products = retriever.query_vectors(x) * retriever.vectors().transpose();
  CHECK(distance(products.rowwise().normalized(), cosines.rowwise().normalized()) < 1e-14);
  CHECK_THROWS_SAYING(InvalidInput, "k must be", retriever.query(x, 3001));
  CHECK_THROWS_SAYING(InvalidInput, "power must be", Retriever(model, fresh.y, -1));
}
