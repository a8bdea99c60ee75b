\name{fill}
\alias{fill}
\alias{fitted.weyl_fill}
\alias{predict.weyl_fill}
\title{Fill the Gaps in a Table}
\description{Predicts each missing value, with a standard error. Observed entries stay as they are.}
\usage{
fill(y, ..., threads = NULL)
\method{fitted}{weyl_fill}(object, ...)
\method{predict}{weyl_fill}(object, newdata, type = c("response", "standard_errors"), ...,
  threads = NULL)
}
\arguments{
  \item{y}{A matrix or a data frame, with \code{NA} in its gaps.}
  \item{...}{Options by name, such as \code{ordered}; see \code{\link{options_of}}.}
  \item{threads}{The most threads to use.}
  \item{object}{A result of \code{fill}.}
  \item{newdata}{New rows to fill.}
  \item{type}{Whether to give the filled rows or their standard errors.}
}
\value{
  A list with \code{filled}, \code{errors}, \code{missing}, \code{held_out_error} and \code{notes}.
  \code{fitted} gives the filled table, as a data frame if \code{y} was one.
}
\examples{
f <- fill(airquality, threads = 2)
head(fitted(f))
head(predict(f, type = "standard_errors"))
}
