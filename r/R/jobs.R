# The jobs, and the names that their results' arrays get.

one_table_job <- function(job, x, options, threads, keep_sparse = FALSE) {
  table <- table_of(x, keep_sparse)
  run_job(job, list(table), options, list(row_names = table$rows, col_names = table$cols), threads)
}

denoise <- function(y, ..., threads = NULL) one_table_job("denoise", y, list(...), threads, TRUE)

fill <- function(y, ..., threads = NULL) one_table_job("fill", y, list(...), threads)

covariance <- function(x, ..., threads = NULL) one_table_job("covariance", x, list(...), threads)

whiten <- function(x, ..., threads = NULL) one_table_job("whiten", x, list(...), threads)

# Rows are paired by name where both tables have the same names in different orders.
table_pair <- function(x, y) {
  pair <- list(table_of(x), table_of(y))
  rows <- lapply(pair, `[[`, "rows")
  if (!any(vapply(rows, is.null, NA)) && !identical(rows[[1]], rows[[2]])) {
    if (anyDuplicated(rows[[2]]) || !identical(sort(rows[[1]]), sort(rows[[2]]))) {
      weyl_error("the two tables have different row names; align them, or remove the names")
    }
    pair[[2]]$values <- pair[[2]]$values[match(rows[[1]], rows[[2]]), , drop = FALSE]
  }
  pair
}

cca <- function(x, y, ..., confounds = NULL, groups = NULL, threads = NULL) {
  pair <- table_pair(x, y)
  if (!is.null(confounds)) confounds <- table_pair(x, confounds)[[2]]
  if (!is.null(groups) && !is.atomic(groups)) weyl_error("groups must be a vector or a factor")
  if (!is.null(groups)) groups <- as.double(factor(groups))
  labels <- list(
    row_names = pair[[1]]$rows, x_names = pair[[1]]$cols, y_names = pair[[2]]$cols,
    confound_names = confounds$cols
  )
  run_job("cca", pair, list(..., confounds = confounds$values, groups = groups), labels, threads)
}

angles <- function(a, b, threads = NULL) {
  run_job("angles", table_pair(a, b), list(), list(), threads)
}

# The fields of stats::prcomp, for biplot and screeplot.
with_prcomp_fields <- function(r) {
  components <- numbered("PC", r$rank)
  scores <- apply_action(r, "fitted_scores", list(), r$rows, r$rank, NULL)
  r$u <- named(r$u, r$row_names, NULL)
  r$vt <- named(r$vt, NULL, r$col_names)
  r$sdev <- r$s / sqrt(max(r$rows - 1, 1))
  r$rotation <- named(t(r$vt), r$col_names, components)
  r$center <- if (is.null(r$mean)) FALSE else stats::setNames(r$mean, r$col_names)
  r$scale <- FALSE
  r$x <- named(scores, r$row_names, components)
  class(r) <- c(class(r), "prcomp")
  r
}

finish <- function(job, fields, labels, frame = NULL) {
  fields <- renumbered(fields, 1)
  fields[names(labels)] <- labels
  r <- structure(fields, job = job, frame = frame, class = c(paste0("weyl_", job), "weyl"))
  label <- function(names, rows, cols) {
    r[names] <- lapply(r[names], named, rows, cols)
    r
  }
  switch(job,
    denoise = with_prcomp_fields(r),
    fill = label(c("filled", "errors"), r$row_names, r$col_names),
    covariance = label(c("covariance", "correlation", "precision"), r$col_names, r$col_names),
    whiten = label("matrix", r$col_names, NULL),
    cca = {
      r <- label(c("x_weights", "x_loadings"), r$x_names, NULL)
      label(c("y_weights", "y_loadings"), r$y_names, NULL)
    },
    r
  )
}
