# Matrices, data frames and sparse matrices, on the way in and out.

is_used <- function(column) is.numeric(column) && is.null(dim(column))

frame_table <- function(x) {
  used <- vapply(x, is_used, NA)
  if (!any(used)) weyl_error("the data frame has no column of numbers")
  values <- unlist(lapply(x[used], as.double), use.names = FALSE)
  dim(values) <- c(nrow(x), sum(used))
  list(
    values = values,
    rows = if (.row_names_info(x) > 0) rownames(x),
    cols = names(x)[used],
    frame = list(others = x[!used], used = used),
    note = if (!all(used)) paste0("Not used as numbers: ", toString(names(x)[!used]), ".")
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
  if (length(dim(x)) < 2) x <- as.matrix(x)
  if (!is.double(x)) storage.mode(x) <- "double"
  list(values = x, rows = rownames(x), cols = colnames(x))
}

# New rows, with their columns matched to the model's by name where both have names.
new_rows <- function(x, names) {
  if (is.atomic(x) && is.null(dim(x))) x <- t(x)
  if (is.null(names) || is.null(colnames(x)) || identical(names, colnames(x))) {
    return(table_of(x))
  }
  absent <- setdiff(names, colnames(x))
  if (length(absent) > 0) weyl_error("the new rows lack these columns: ", toString(absent, 200))
  if (anyDuplicated(names) || anyDuplicated(colnames(x)[colnames(x) %in% names])) {
    if (identical(table_of(x)$cols, names)) return(table_of(x))
    weyl_error("the columns cannot be matched, as some of their names repeat")
  }
  table_of(x[, names, drop = FALSE])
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
  columns <- stats::setNames(vector("list", length(frame$used)), names(frame$used))
  columns[frame$used] <- lapply(seq_len(ncol(values)), function(j) values[, j])
  columns[!frame$used] <- frame$others
  structure(columns, class = "data.frame", row.names = .row_names_info(frame$others, 0L))
}
