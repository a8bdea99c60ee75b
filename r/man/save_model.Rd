\name{save_model}
\alias{save_model}
\alias{load_model}
\title{Model Files}
\description{
  Writes and reads the \file{.npz} files that weyl's Python package and command use too. A file is
  replaced whole or not at all. It keeps names, but not a data frame's other columns;
  \code{\link{saveRDS}} keeps everything.
}
\usage{
save_model(model, path)
load_model(path)
}
\arguments{
  \item{model}{A result of \code{denoise}, \code{fill}, \code{covariance}, \code{whiten} or \code{cca}.}
  \item{path}{The file's name.}
}
\value{\code{save_model} gives the path, invisibly, and \code{load_model} the result.}
\examples{
path <- tempfile(fileext = ".npz")
save_model(denoise(volcano, threads = 2), path)
load_model(path)$useful_rank
unlink(path)
}
