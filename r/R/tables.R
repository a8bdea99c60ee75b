# Matrices, data frames and sparse matrices, on the way in and out.

# bit64 keeps its integers in the bits of doubles. NULL if doubles would round them.
as_doubles <- function(x) {
  if (!inherits(x, "integer64")) {
    return(as.double(x))
  }
  if (!isNamespaceLoaded("bit64")) weyl_error("load the package bit64, to read integer64")
  values <- suppressWarnings(as.double(x))
  if (all(abs(values) < 2^53, na.rm = TRUE)) values
}

without_integer64 <- function(x, name) {
  if (!inherits(x, "integer64")) {
    return(x)
  }
  values <- as_doubles(x)
  if (is.null(values)) weyl_error(name, " has integers that doubles would round")
  attributes(values) <- attributes(unclass(x))
  values
}

is_used <- function(column) {
  is.numeric(column) && is.null(dim(column)) && !is.null(as_doubles(column))
}

# `places` are those of a model's columns. A column of nothing but NA is logical in R.
frame_table <- function(x, places = NULL) {
  x <- as.data.frame(x)
  used <- vapply(x, is_used, NA)
  flags <- vapply(x, function(column) is.logical(column) && is.null(dim(column)), NA)
  if (is.null(places)) places <- which(if (any(used)) used else flags)
  if (length(places) == 0) weyl_error("the data frame has no column of numbers")
  wrong <- places[!(used | flags)[places]]
  if (length(wrong) > 0) weyl_error("the model needs numbers in ", toString(names(x)[wrong], 200))
  values <- unlist(lapply(x[places], as_doubles), use.names = FALSE)
  dim(values) <- c(nrow(x), length(places))
  list(
    values = values,
    rows = if (.row_names_info(x) > 0) rownames(x),
    cols = names(x)[places],
    frame = list(others = x[-places], places = places, names = names(x)),
    note = if (length(places) < length(x)) {
      paste0("Not used as numbers: ", toString(names(x)[-places]), ".")
    }
  )
}

# The numbers and names of any table. A matrix of doubles and a dgCMatrix are not copied.
table_of <- function(x, keep_sparse = FALSE) {
  if (is.data.frame(x)) {
    return(frame_table(x))
  }
  if (isS4(x) && keep_sparse && methods::is(x, "sparseMatrix")) {
    x <- methods::as(methods::as(methods::as(x, "dMatrix"), "generalMatrix"), "CsparseMatrix")
    return(list(values = x, rows = rownames(x), cols = colnames(x)))
  }
  if (isS4(x) && methods::is(x, "Matrix")) x <- methods::as(x, "matrix")
  if (!(is.numeric(x) || is.logical(x)) || length(dim(x)) > 2) {
    weyl_error("the input must be a matrix of numbers, a data frame or a sparse matrix")
  }
  x <- without_integer64(x, "the input")
  if (length(dim(x)) < 2) x <- as.matrix(x)
  if (!is.double(x)) storage.mode(x) <- "double"
  list(values = x, rows = rownames(x), cols = colnames(x))
}

# New rows, with their columns matched to the model's by name where both have names.
new_rows <- function(x, names) {
  if (missing(x)) weyl_error("give the rows as newdata; the model does not keep its own")
  if (is.atomic(x) && length(x) > 0 && is.null(dim(x))) x <- t(x)
  if (is.null(names) || is.null(colnames(x))) {
    return(table_of(x))
  }
  if (identical(names, colnames(x))) {
    return(if (is.data.frame(x)) frame_table(x, seq_along(x)) else table_of(x))
  }
  absent <- setdiff(names, colnames(x))
  if (length(absent) > 0) weyl_error("the new rows lack these columns: ", toString(absent, 200))
  if (anyDuplicated(names) || anyDuplicated(colnames(x)[colnames(x) %in% names])) {
    if (identical(table_of(x)$cols, names)) return(table_of(x))
    weyl_error("the columns cannot be matched, as some of their names repeat")
  }
  places <- match(names, colnames(x))
  if (is.data.frame(x)) frame_table(x, places) else table_of(x[, places, drop = FALSE])
}

# A covariance, or a vector of variances, in the order of `wanted` if it shares names with them.
matched_covariance <- function(x, option, wanted) {
  table <- table_of(x)
  values <- table$values
  own <- if (ncol(values) == 1) table$rows else table$cols
  if (!any(wanted %in% own) || identical(wanted, own) || !all(dim(values) %in% c(1, length(own)))) {
    return(values)
  }
  places <- match(wanted, own)
  if (anyNA(places) || anyDuplicated(places) || anyDuplicated(own)) {
    weyl_error(option, " must have each of the data's names once, or none of them")
  }
  values[if (nrow(values) > 1) places else 1, if (ncol(values) > 1) places else 1, drop = FALSE]
}

named <- function(values, rows, cols) {
  if (!is.null(values) && !(is.null(rows) && is.null(cols))) dimnames(values) <- list(rows, cols)
  values
}

numbered <- function(prefix, count) paste0(rep(prefix, count), seq_len(count))

# `values` as the kind of table that came in. A data frame gets its other columns back.
like_input <- function(values, rows, cols, frame) {
  if (is.null(frame)) {
    return(named(values, rows, cols))
  }
  columns <- stats::setNames(vector("list", length(frame$names)), frame$names)
  columns[frame$places] <- lapply(seq_len(ncol(values)), function(j) values[, j])
  columns[-frame$places] <- frame$others
  structure(columns, class = "data.frame", row.names = .row_names_info(frame$others, 0L))
}
