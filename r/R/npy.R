# NumPy's .npy format, for the types that model files hold.

NPY_MAGIC <- c(as.raw(0x93), charToRaw("NUMPY"))

words_of <- function(x) writeBin(as.integer(x), raw(), endian = "little")

npy_bytes <- function(value, type) {
  if (type == "<i8") {
    low <- value %% 2^32
    halves <- rbind(low %% 2^16, low %/% 2^16, value %/% 2^32 %% 2^16, value %/% 2^48 %% 2^16)
    return(writeBin(as.integer(halves), raw(), size = 2, endian = "little"))
  }
  if (type == "|b1") {
    return(as.raw(value))
  }
  width <- as.integer(substring(type, 3))
  words_of(vapply(value, function(text) c(utf8ToInt(text), integer(width))[seq_len(width)],
                  integer(width)))
}

# `kind` is a field's, as the schema names it.
write_npy <- function(value, kind, path) {
  if (is.character(value)) value <- enc2utf8(replace(value, is.na(value), "NA"))
  if (kind == "entries") value <- value - 1
  type <- switch(kind,
    integer = , integers = , entries = "<i8",
    bool = "|b1",
    text = , texts = , labels = paste0("<U", max(nchar(value), 1)),
    "<f8"
  )
  scalar <- kind %in% c("integer", "real", "bool", "text")
  shape <- if (scalar) NULL else if (is.matrix(value)) dim(value) else length(value)
  header <- sprintf(
    "{'descr': '%s', 'fortran_order': True, 'shape': (%s), }",
    type, paste0(sprintf("%.0f,", shape), collapse = " ")
  )
  header <- paste0(header, strrep(" ", -(nchar(header) + 11) %% 64), "\n")
  out <- file(path, "wb")
  on.exit(close(out))
  writeBin(c(NPY_MAGIC, as.raw(1:0), words_of(nchar(header))[1:2], charToRaw(header)), out)
  writeBin(if (type == "<f8") as.double(value) else npy_bytes(as.vector(value), type), out,
           endian = "little")
}

read_npy_values <- function(input, type, count, size) {
  endian <- if (startsWith(type, ">")) "big" else "little"
  switch(substr(type, 2, 2),
    f = readBin(input, "double", count, size, endian = endian),
    b = readBin(input, "raw", count) != 0,
    i = {
      halves <- readBin(input, "integer", count * size / 2, 2, signed = FALSE, endian = endian)
      halves <- matrix(halves, size / 2)
      if (endian == "big") halves <- halves[rev(seq_len(size / 2)), , drop = FALSE]
      negative <- halves[size / 2, ] >= 2^15
      halves[, negative] <- halves[, negative] - 65535
      colSums(halves * 2^(16 * (seq_len(size / 2) - 1))) - negative
    },
    U = {
      codes <- matrix(readBin(input, "integer", count * size / 4, endian = endian), size / 4, count)
      vapply(seq_len(count), function(i) intToUtf8(codes[codes[, i] != 0, i]), "")
    }
  )
}

read_npy <- function(path) {
  input <- file(path, "rb")
  on.exit(close(input))
  start <- readBin(input, "raw", 8)
  if (!identical(start[1:6], NPY_MAGIC)) stop(basename(path), " is not an array")
  width <- if (start[7] == 1) 2 else 4
  length <- sum(as.integer(readBin(input, "raw", width)) * 256^(seq_len(width) - 1))
  header <- rawToChar(readBin(input, "raw", min(length, file.size(path))))
  part <- function(pattern) regmatches(header, regexec(pattern, header))[[1]][2]
  type <- part("'descr': *'([<>|](f4|f8|i4|i8|b1|U[0-9]+))'")
  shape <- as.double(strsplit(part("'shape': *\\(([0-9, ]*)\\)"), ",")[[1]])
  size <- as.double(substring(type, 3)) * if (grepl("U", type)) 4 else 1
  if (!isTRUE(8 + width + length + prod(shape) * size == file.size(path) && size > 0)) {
    stop(basename(path), " is not a whole, plain array")
  }
  values <- read_npy_values(input, type, prod(shape), size)
  if (length(shape) < 2) {
    return(values)
  }
  if (grepl("'fortran_order': *True", header)) array(values, shape) else aperm(array(values, rev(shape)))
}
