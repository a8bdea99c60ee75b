# The S3 methods of results.

summary.weyl <- function(object, ...) structure(attr(object, "summary"), class = "weyl_summary")

print.weyl_summary <- function(x, ...) {
  writeLines(sub("\n$", "", unclass(x)))
  invisible(x)
}

print.weyl <- function(x, ...) {
  print(summary(x))
  invisible(x)
}

no_method <- function(generic, object) {
  weyl_error("a result of ", attr(object, "job"), " has no ", generic, " method")
}

fitted.weyl <- function(object, ...) no_method("fitted", object)

predict.weyl <- function(object, ...) no_method("predict", object)

plot.weyl <- function(x, ...) no_method("plot", x)

fitted.weyl_denoise <- function(object, ..., threads = NULL) {
  values <- apply_action(object, "estimate", list(), object$rows, object$cols, threads)
  like_input(values, object$row_names, object$col_names, attr(object, "frame"))
}

fitted.weyl_fill <- function(object, ...) {
  if (is.null(object$filled)) weyl_error("this model does not hold the filled table")
  like_input(object$filled, object$row_names, object$col_names, attr(object, "frame"))
}

# An action that gives a value for each entry of the new rows.
map_entries <- function(model, action, newdata, threads) {
  rows <- new_rows(newdata, model$col_names)
  values <- apply_action(model, action, list(rows$values), nrow(rows$values), model$cols, threads)
  like_input(values, rows$rows, if (is.null(rows$cols)) model$col_names else rows$cols, rows$frame)
}

# An action that gives `count` coordinates for each of the new rows.
map_rows <- function(model, action, inputs, prefix, count, threads) {
  values <- lapply(inputs, `[[`, "values")
  out <- apply_action(model, action, values, nrow(values[[1]]), count, threads)
  named(out, inputs[[1]]$rows, numbered(prefix, count))
}

predict.weyl_denoise <- function(object, newdata, type = c("scores", "response"), ...,
                                 threads = NULL) {
  if (match.arg(type) == "response") {
    if (missing(newdata)) return(fitted(object, threads = threads))
    return(map_entries(object, "transform", newdata, threads))
  }
  if (missing(newdata)) return(object$x)
  map_rows(object, "scores", list(new_rows(newdata, object$col_names)), "PC", object$rank, threads)
}

predict.weyl_fill <- function(object, newdata, type = c("response", "standard_errors"), ...,
                              threads = NULL) {
  errors <- match.arg(type) == "standard_errors"
  if (missing(newdata)) return(if (errors) object$errors else fitted(object))
  map_entries(object, if (errors) "standard_errors" else "transform", newdata, threads)
}

predict.weyl_whiten <- function(object, newdata, ..., threads = NULL) {
  rows <- list(new_rows(newdata, object$col_names))
  map_rows(object, "transform", rows, "W", object$components, threads)
}

predict.weyl_cca <- function(object, newdata, side = c("x", "y"), confounds = NULL, ...,
                             threads = NULL) {
  side <- match.arg(side)
  inputs <- list(new_rows(newdata, object[[paste0(side, "_names")]]))
  if (!is.null(confounds)) {
    if (is.null(dim(confounds))) confounds <- table_of(confounds)$values
    inputs[[2]] <- new_rows(confounds, object$confound_names)
  }
  map_rows(object, paste0(side, "_scores"), inputs, "CC", object$components, threads)
}

# `first` as open circles, and `second`, if there is one, as dots.
plot_values <- function(first, second, legend, settings, ...) {
  defaults <- list(
    x = seq_along(first), y = first, xlab = "Component", xlim = c(1, max(length(first), 1)),
    ylim = range(0, first, second, settings$threshold, finite = TRUE), ylab = settings$ylab
  )
  do.call(graphics::plot, utils::modifyList(defaults, list(...)))
  graphics::abline(h = settings$threshold, lty = 2)
  if (length(second) > 0) {
    graphics::points(seq_along(second), second, pch = 20)
    graphics::legend("topright", legend, pch = c(1, 20), bty = "n")
  }
}

plot.weyl_denoise <- function(x, ...) {
  same_units <- is.null(x$row_noise) # Otherwise `observed` is of the whitened matrix.
  settings <- list(ylab = "Singular value", threshold = x$threshold)
  plot_values(x$observed, if (same_units) x$s, c("observed", "estimate"), settings, ...)
  invisible(x)
}

require_components <- function(x, count) {
  if (x$rank < count) {
    weyl_error("the rank is ", x$rank, ", and this plot needs ", count, "; give denoise that rank")
  }
}

biplot.weyl_denoise <- function(x, choices = 1:2, ...) {
  require_components(x, max(choices))
  kept <- function(a, empty) {
    if (is.null(rownames(a))) rownames(a) <- seq_len(nrow(a))
    a[setdiff(seq_len(nrow(a)), empty), , drop = FALSE]
  }
  shown <- list(sdev = x$sdev, x = kept(x$x, x$empty_rows), rotation = kept(x$rotation, x$empty_cols))
  biplot(structure(shown, class = "prcomp"), choices, ...)
}

screeplot.weyl_denoise <- function(x, main = deparse1(substitute(x)), ...) {
  require_components(x, 1)
  screeplot(list(sdev = x$sdev), main = main, ...)
}

plot.weyl_covariance <- function(x, ...) {
  legend <- c("sample", "cleaned")
  plot_values(x$sample_eigenvalues, x$cleaned_eigenvalues, legend, list(ylab = "Eigenvalue"), ...)
  invisible(x)
}

plot.weyl_cca <- function(x, ...) {
  settings <- list(ylab = "Correlation", threshold = x$chance_correlation)
  plot_values(x$correlations, x$held_out_correlations, c("fitted", "held out"), settings, ...)
  invisible(x)
}
