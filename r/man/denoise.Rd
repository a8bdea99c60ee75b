\name{denoise}
\alias{denoise}
\alias{fitted.weyl_denoise}
\alias{predict.weyl_denoise}
\alias{plot.weyl_denoise}
\title{Find the Rank of a Matrix and Remove Its Noise}
\description{
  Finds the rank and the noise model of a matrix, estimates its signal, and says how far to trust
  the estimate. It needs no options. \code{NA} is a missing value.
}
\usage{
denoise(y, ..., threads = NULL)
\method{fitted}{weyl_denoise}(object, ..., threads = NULL)
\method{predict}{weyl_denoise}(object, newdata, type = c("scores", "response"), ...,
  threads = NULL)
\method{plot}{weyl_denoise}(x, ...)
}
\arguments{
  \item{y}{A matrix, a sparse matrix, or a data frame whose numeric columns are used. A matrix of
    doubles and a \code{dgCMatrix} are read in place.}
  \item{...}{For \code{denoise}, options by name, such as \code{rank}, \code{center}, \code{rule},
    \code{noise}, \code{sigma} and \code{ordered}; \code{\link{options_of}("denoise")} lists them.
    For \code{plot}, graphical parameters.}
  \item{threads}{The most threads to use. By default \env{OMP_NUM_THREADS}, or else all.}
  \item{object, x}{A result of \code{denoise}.}
  \item{newdata}{New rows. Their columns are matched by name where both have names.}
  \item{type}{\code{"scores"}, as for \code{\link{prcomp}}, or \code{"response"} for cleaned rows.}
}
\value{
  A list that inherits from \code{"prcomp"}, so that \code{\link{biplot}} and
  \code{\link{screeplot}} accept it. Among its fields, of which those without a value are \code{NULL}:
  \item{rank, useful_rank}{The number of components, and the number to use downstream.}
  \item{sigma, noise}{The noise's level per entry, and its model.}
  \item{fit}{\code{"good"} if the model, and so \code{bounds}, can be believed; else \code{"poor"}.}
  \item{u, s, vt, mean}{The factors of the estimate.}
  \item{outliers}{A matrix of the rows and columns of the entries that were not believed.}
  \item{empty_rows, empty_cols}{The numbers of those with nothing observed.}
  \item{sdev, rotation, center, x}{As in \code{\link{prcomp}}.}
  \item{notes}{Sentences to read.}
  \code{fitted} gives the estimate, as a data frame if \code{y} was one.
}
\examples{
set.seed(1)
y <- outer(rnorm(200), rnorm(40)) + outer(rnorm(200), rnorm(40)) + rnorm(8000)
r <- denoise(y, threads = 2)
r
clean <- fitted(r, threads = 2)
predict(r, y[1:3, ], threads = 2)
plot(r)
biplot(r)
}
