# Calling the library through its schema.

weyl_error <- function(...) {
  stop(structure(
    class = c("weyl_error", "error", "condition"),
    list(message = paste0(...), call = NULL)
  ))
}

# Evaluates a .Call, which gives NULL once the library has stopped for an interrupt.
checked <- function(call) {
  value <- tryCatch(call, error = function(e) weyl_error(conditionMessage(e)))
  if (is.null(value)) {
    signalCondition(structure(class = c("interrupt", "condition"), list()))
    invokeRestart("abort")
  }
  value
}

schemas <- new.env()

schema_of <- function(job) {
  if (!is.character(job) || length(job) != 1) weyl_error("the job must be one name")
  if (is.null(schemas[[job]])) schemas[[job]] <- checked(.Call(C_describe, job))
  schemas[[job]]
}

column_of <- function(table, name) vapply(table, `[[`, "", name)

options_of <- function(job) {
  schema <- schema_of(job)
  own <- column_of(schema$options, "kind") != "labels"
  data.frame(
    name = column_of(schema$options, "name"),
    default = vapply(schema$defaults, function(value) toString(value), "", USE.NAMES = FALSE),
    help = column_of(schema$options, "help")
  )[own, ]
}

# The library counts these lines from 0, and R from 1.
renumbered <- function(fields, by) {
  for (name in c("empty_rows", "empty_cols")) {
    if (is.numeric(fields[[name]])) fields[[name]] <- fields[[name]] + by
  }
  fields
}

library_fields <- function(model) renumbered(unclass(model), -1)

# `labels` are the names of rows and columns, for the library's messages and for the result.
run_job <- function(job, inputs, options, labels, threads) {
  known <- schema_of(job)$options
  kinds <- stats::setNames(column_of(known, "kind"), column_of(known, "name"))
  own <- names(kinds)[kinds != "labels"]
  if (length(options) > 0 && (is.null(names(options)) || !all(names(options) %in% own))) {
    weyl_error(job, " takes these options, by name: ", toString(own))
  }
  options <- Map(without_integer64, options, names(options))
  for (name in intersect(names(options), own[kinds[own] == "matrix"])) {
    wanted <- switch(name, row_cov = labels$row_names, col_cov = labels$col_names)
    if (!is.null(options[[name]])) options[[name]] <- matched_covariance(options[[name]], name, wanted)
  }
  if (is.numeric(options[["divisor"]])) options$divisor <- as.character(options$divisor)
  values <- lapply(inputs, `[[`, "values")
  result <- checked(.Call(C_compute, job, values, c(options, labels), threads))
  unused <- unlist(lapply(inputs, `[[`, "note"))
  result$notes <- c(unused, result$notes)
  attr(result, "summary") <- paste0(attr(result, "summary"), paste0(unused, collapse = "\n"))
  finish(job, result, labels, inputs[[1]]$frame)
}

apply_action <- function(model, action, inputs, rows, cols, threads) {
  job <- attr(model, "job")
  shape <- as.integer(c(rows, cols))
  checked(.Call(C_apply, job, library_fields(model), action, inputs, shape, threads))
}
