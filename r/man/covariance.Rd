\name{covariance}
\alias{covariance}
\alias{plot.weyl_covariance}
\title{A Cleaned Covariance Matrix}
\description{
  Estimates a positive definite covariance matrix from a table, which may have gaps or more columns
  than rows, or from a sample covariance or correlation matrix.
}
\usage{
covariance(x, ..., threads = NULL)
\method{plot}{weyl_covariance}(x, ...)
}
\arguments{
  \item{x}{A table or, with \code{samples}, a covariance or correlation matrix. For \code{plot}, a
    result.}
  \item{...}{Options by name, such as \code{samples}; see \code{\link{options_of}}.}
  \item{threads}{The most threads to use.}
}
\value{A list with \code{covariance}, \code{correlation}, \code{precision}, \code{mean} and \code{notes}.}
\examples{
round(covariance(mtcars, threads = 2)$correlation[1:4, 1:4], 2)
covariance(cor(mtcars), samples = 32, threads = 2)
}
