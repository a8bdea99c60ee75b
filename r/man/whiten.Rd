\name{whiten}
\alias{whiten}
\alias{predict.weyl_whiten}
\title{Whiten a Table}
\description{Finds the map that gives the columns unit variance and no correlation.}
\usage{
whiten(x, ..., threads = NULL)
\method{predict}{weyl_whiten}(object, newdata, ..., threads = NULL)
}
\arguments{
  \item{x}{A matrix or a data frame.}
  \item{...}{Options by name, such as \code{method}, \code{components} and \code{ridge}; see
    \code{\link{options_of}}.}
  \item{threads}{The most threads to use.}
  \item{object}{A result of \code{whiten}.}
  \item{newdata}{The rows to whiten.}
}
\value{A list with \code{matrix}, \code{inverse}, \code{mean}, \code{rank} and \code{notes}.}
\examples{
w <- whiten(iris, method = "pca", threads = 2)
round(cov(predict(w, iris, threads = 2)), 10)
}
