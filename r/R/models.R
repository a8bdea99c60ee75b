# Model files: a result's fields as the arrays of an .npz, which Python and the command read too.

LABEL_LENGTHS <- c(
  row_names = "rows", col_names = "cols", x_names = "x_cols", y_names = "y_cols",
  confound_names = "confound_cols"
)

write_fields <- function(fields, values, folder, prefix = "") {
  for (field in fields) {
    value <- values[[field$name]]
    name <- paste0(prefix, field$name)
    if (is.null(value)) next
    if (field$kind == "record") {
      write_fields(field$fields, value, folder, paste0(name, "."))
    } else {
      write_npy(value, field$kind, file.path(folder, paste0(name, ".npy")))
    }
  }
}

read_fields <- function(fields, folder, prefix = "") {
  values <- lapply(fields, function(field) {
    name <- paste0(prefix, field$name)
    path <- file.path(folder, paste0(name, ".npy"))
    if (field$kind == "record") {
      inner <- read_fields(field$fields, folder, paste0(name, "."))
      if (!all(vapply(inner, is.null, NA))) inner
    } else if (file.exists(path)) {
      if (field$kind == "entries") read_npy(path) + 1 else read_npy(path)
    }
  })
  stats::setNames(values, column_of(fields, "name"))
}

HEADER <- list(list(name = "format_version", kind = "integer"), list(name = "kind", kind = "text"))

# What Python and the command add about an array's axes. R only carries these files along.
AXES_FILES <- "^(shape|sample_axes|dim_names|masked_(rows|cols)|layer|coordinates[.][0-9]+)[.]npy$"

check_path <- function(path) {
  if (!is.character(path) || length(path) != 1 || is.na(path) || !nzchar(path)) {
    weyl_error("the path must be one file name")
  }
}

# A full disk gives R only a warning, or nothing, so the archive is read back.
write_archive <- function(model, schema, archive, folder) {
  write_fields(HEADER, list(format_version = schema$format, kind = attr(model, "job")), folder)
  write_fields(c(schema$fields, schema$labels), library_fields(model), folder)
  axes <- attr(model, "axes")
  for (name in names(axes)) writeBin(axes[[name]], file.path(folder, name))
  files <- list.files(folder)
  zip::zip(archive, files, compression_level = 0, root = folder)
  unlink(file.path(folder, files))
  loaded <- read_model(archive, folder)
  if (!setequal(list.files(folder), files) || !identical(attr(loaded, "axes"), axes)) {
    stop("it does not read back as it was written")
  }
}

save_model <- function(model, path) {
  check_path(path)
  schema <- if (inherits(model, "weyl")) schema_of(attr(model, "job"))
  if (length(schema$labels) == 0) weyl_error("this is not a result that can be saved")
  folder <- tempfile()
  dir.create(folder, mode = "0700")
  path <- normalizePath(path, mustWork = FALSE)
  if (!dir.exists(dirname(path))) weyl_error("the folder of ", path, " does not exist")
  # The file is made beside its place, out of others' sight, and then moved there in one step.
  beside <- tempfile(".weyl", normalizePath(dirname(path)))
  on.exit(unlink(c(folder, beside), recursive = TRUE))
  if (!dir.create(beside, showWarnings = FALSE, mode = "0700")) weyl_error("cannot write ", path)
  archive <- file.path(beside, "model.npz")
  failed <- function(cause) weyl_error("cannot write ", path, ": ", conditionMessage(cause))
  tryCatch(write_archive(model, schema, archive, folder), error = failed, warning = failed)
  if (file.exists(path)) Sys.chmod(archive, file.mode(path), use_umask = FALSE)
  if (!suppressWarnings(file.rename(archive, path))) weyl_error("cannot write ", path)
  invisible(path)
}

read_model <- function(path, folder) {
  entries <- zip::zip_list(path)
  # Deflate cannot pack more than 1032 bytes into one.
  if (sum(entries$uncompressed_size) > 1032 * file.size(path)) stop("its sizes are impossible")
  zip::unzip(path, grep("^[a-z0-9_.]+[.]npy$", entries$filename, value = TRUE), exdir = folder)
  header <- read_fields(HEADER, folder)
  if (length(header$format_version) != 1 || length(header$kind) != 1) {
    stop("it has no format_version or no kind")
  }
  if (header$kind == "stack") stop("R does not read the model of a stack")
  schema <- schema_of(header$kind)
  if (header$format_version > schema$format) stop("its format needs a newer weyl")
  if (length(schema$labels) == 0) stop("its kind is not that of a model")
  fields <- checked(.Call(C_restore, header$kind, read_fields(schema$fields, folder)))
  labels <- read_fields(schema$labels, folder)
  for (name in names(labels)) {
    if (!length(labels[[name]]) %in% c(0, fields[[LABEL_LENGTHS[[name]]]])) {
      stop(name, " has the wrong length")
    }
  }
  axes <- sapply(list.files(folder, AXES_FILES), simplify = FALSE, function(name) {
    readBin(file.path(folder, name), "raw", file.size(file.path(folder, name)))
  })
  structure(finish(header$kind, fields, labels), axes = if (length(axes) > 0) axes)
}

load_model <- function(path) {
  check_path(path)
  if (!file.exists(path)) weyl_error("there is no file ", path)
  folder <- tempfile()
  on.exit(unlink(folder, recursive = TRUE))
  tryCatch(read_model(path, folder), error = function(e) {
    weyl_error(path, " cannot be read as a weyl model: ", conditionMessage(e))
  })
}
