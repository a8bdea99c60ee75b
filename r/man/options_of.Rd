\name{options_of}
\alias{options_of}
\alias{print.weyl}
\alias{summary.weyl}
\title{Options, Summaries and Errors}
\description{
  \code{options_of} lists what a function takes in its \code{...}. Every result prints as a summary
  in plain words. Errors are conditions of class \code{"weyl_error"}, and long work can be
  interrupted.
}
\usage{
options_of(job)
\method{print}{weyl}(x, ...)
\method{summary}{weyl}(object, ...)
}
\arguments{
  \item{job}{A function's name, such as \code{"denoise"}.}
  \item{x, object}{A result.}
  \item{...}{Ignored.}
}
\value{\code{options_of} gives a data frame of names, defaults and help, and \code{summary} the text.}
\examples{
options_of("denoise")[c("name", "default")]
tryCatch(denoise(matrix(Inf, 9, 9)), weyl_error = conditionMessage)
}
