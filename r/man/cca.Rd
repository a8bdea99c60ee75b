\name{cca}
\alias{cca}
\alias{angles}
\alias{predict.weyl_cca}
\alias{plot.weyl_cca}
\title{Canonical Correlations and Principal Angles}
\description{
  \code{cca} finds the most correlated combinations of two tables' columns, and tests them.
  \code{angles} gives the angles between two column spaces. Rows are paired by name if both tables
  have row names.
}
\usage{
cca(x, y, ..., confounds = NULL, groups = NULL, threads = NULL)
angles(a, b, threads = NULL)
\method{predict}{weyl_cca}(object, newdata, side = c("x", "y"), confounds = NULL, ...,
  threads = NULL)
\method{plot}{weyl_cca}(x, ...)
}
\arguments{
  \item{x, y, a, b}{Matrices or data frames with the same rows. For \code{plot}, \code{x} is a result.}
  \item{...}{Options by name, such as \code{components}, \code{ridge}, \code{permutations} and
    \code{shuffle}; see \code{\link{options_of}}.}
  \item{confounds}{Columns to regress out of both tables.}
  \item{groups}{A label for each row. Rows with the same one stay together in tests and folds.}
  \item{threads}{The most threads to use.}
  \item{object}{A result of \code{cca}.}
  \item{newdata, side}{New rows to score, and the table that they belong to.}
}
\value{
  For \code{cca}, a list with \code{correlations}, \code{p_values}, \code{x_weights},
  \code{y_weights}, the loadings and \code{notes}. For \code{angles}, one with \code{angles}, in
  radians.
}
\examples{
cca(LifeCycleSavings[2:3], LifeCycleSavings[-(2:3)], threads = 2)
angles(diag(3)[, 1:2], diag(3)[, 2:3])$angles
}
