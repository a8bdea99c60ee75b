# Kinds of input, names, errors, interrupts and model files.
library(weyl)
set.seed(2)
y <- outer(rnorm(80), rnorm(20)) + rnorm(1600, sd = 0.3)
dimnames(y) <- list(paste0("r\u00e9", 1:80), paste0("c", 1:20))
r <- denoise(y)
stopifnot(identical(dimnames(fitted(r)), dimnames(y)), identical(rownames(r$x), rownames(y)))
stopifnot(all.equal(predict(r, y[, 20:1]), predict(r, y)))
stopifnot(all.equal(predict(r, y[3, ])[1, ], predict(r, y)[3, ], check.attributes = FALSE))

variances <- setNames(1:20, colnames(y))
stopifnot(all.equal(denoise(y, col_cov = rev(variances))$s, denoise(y, col_cov = variances)$s))

frame <- data.frame(site = factor(1:2), y[, 1:9], day = as.Date("2020-01-01") + 1:80, y[, 10:20])
clean <- fitted(denoise(frame))
stopifnot(identical(dimnames(clean), dimnames(frame)), identical(clean[c(1, 11)], frame[c(1, 11)]))
stopifnot(all.equal(as.matrix(clean[colnames(y)]), fitted(r)))
stopifnot(all.equal(predict(r, frame), predict(r, y)), grepl("site, day", denoise(frame)$notes[1]))

counts <- matrix(rpois(8000, outer(runif(200), runif(40))), 200)
if (requireNamespace("Matrix", quietly = TRUE)) {
  for (form in c("CsparseMatrix", "TsparseMatrix")) {
    stopifnot(all.equal(fitted(denoise(methods::as(counts, form))), fitted(denoise(counts)), 1e-5))
  }
}
if (capabilities("profmem")) {
  tracemem(y)
  stopifnot(length(capture.output(invisible(denoise(y)))) == 0)
  untracemem(y)
}

pdf(NULL)
two <- denoise(y, rank = 2, rule = "hard")
for (draw in list(plot, biplot, screeplot)) draw(two)
plot(denoise(matrix(rnorm(900), 30)))
plot(cca(y[, 1:3], y[, 4:6]))
plot(covariance(y))
invisible(dev.off())
stopifnot(any(grepl("Rank 1", capture.output(r))))

refused <- function(call, words) {
  stopifnot(grepl(words, tryCatch({ call; "" }, weyl_error = conditionMessage)))
}
for (wrong in list("a", list(1), NULL, matrix(1i, 9, 9), array(1, c(9, 9, 9)), factor(1:9), sum)) {
  refused(denoise(wrong), "must be a matrix")
}
refused(denoise(replace(y, 83, Inf)), "infinity at row 3 .*column 2 \\(c2\\)")
refused(denoise(y[0, ]), "empty")
refused(denoise(y, rule = "none"), "one of shrink")
refused(denoise(y, rank = 1.5), "whole number")
refused(denoise(y, rank = 1:2), "single value")
refused(denoise(y, center = NA), "TRUE or FALSE")
refused(denoise(y, ranks = 1), "takes these options")
for (wrong in list(0, 1.5, 1:2, "2", NA)) refused(denoise(y, threads = wrong), "threads")
refused(predict(whiten(y)), "newdata")
refused(predict(r, y[, -2]), "lack these columns: c2")
refused(predict(r, unname(y[, -2])), "19 columns")
for (field in c("u", "s", "vt", "projection")) {
  broken <- r
  broken[[field]] <- matrix(1, 2, 7)
  refused(fitted(broken), field)
}

refused(cca(y[, 1:3], y[, 4:6], groups = list(1)), "groups")

if (requireNamespace("bit64", quietly = TRUE)) {
  long <- bit64::as.integer64
  plain <- as.data.frame(round(100 * y))
  mixed <- plain
  mixed$c2 <- long(plain$c2)
  mixed$id <- long("9007199254740993") + 1:80
  clean <- fitted(denoise(mixed))
  stopifnot(identical(clean$id, mixed$id), identical(clean[1:20], fitted(denoise(plain))))
  stopifnot(denoise(plain, sigma = long(30))$sigma == 30, whiten(plain, ridge = long(9))$ridge == 9)
  partial <- cca(plain[7:9], plain[4:6], confounds = mixed[2])
  for (given in list(mixed, mixed$c2)) {
    stopifnot(identical(predict(partial, plain, confounds = given),
                        predict(partial, plain, confounds = plain$c2)))
  }
  refused(denoise(mixed$id), "would round")
}

holed <- y
holed[1, ] <- holed[, 20] <- NA
empty <- denoise(holed, rank = 2, rule = "hard")
stopifnot(empty$empty_rows == 1, empty$empty_cols == 20, whiten(holed)$empty_cols == 20)
stopifnot(identical(is.na(fitted(empty)), is.na(holed)))
pdf(NULL)
biplot(empty)
refused(biplot(r), "the rank is 1")
invisible(dev.off())
refused(fitted(whiten(y)), "no fitted method")

row <- frame[3, rev(names(frame))]
row$c4 <- NA
filled <- predict(fill(frame), row)
stopifnot(identical(filled[names(row) != "c4"], row[names(row) != "c4"]), abs(filled$c4 - y[3, 4]) < 1.5)

path <- tempfile(fileext = ".npz")
gappy <- replace(y, c(5, 300), NA)
models <- list(r, denoise(replace(y, 9, 99)), denoise(counts), whiten(y), fill(gappy), empty,
               covariance(y), cca(y[, 1:3], y[, 4:6], confounds = y[, 7]))
for (model in models) {
  save_model(model, path)
  loaded <- load_model(path)
  kept <- setdiff(names(model), "row_names")
  stopifnot(identical(class(loaded), class(model)))
  stopifnot(all.equal(unclass(loaded)[kept], unclass(model)[kept], tolerance = 0))
}
if (file.exists("/dev/full")) { # A disk that fills up while one array is written.
  before <- readBin(path, "raw", file.size(path))
  full <- quote(if (basename(path) == "vt.npy") file.symlink("/dev/full", path))
  suppressMessages(trace("write_npy", full, where = asNamespace("weyl"), print = FALSE))
  refused(save_model(r, path), "cannot write")
  suppressMessages(untrace("write_npy", where = asNamespace("weyl")))
  stopifnot(identical(readBin(path, "raw", file.size(path)), before))
}
bytes <- readBin(path, "raw", file.size(path))
writeBin(bytes[1:500], path)
refused(load_model(path), "cannot be read")
refused(save_model(angles(y[, 1:2], y[, 3:4]), path), "not a result that can be saved")

if (.Platform$OS.type == "unix") {
  wide <- matrix(rnorm(2e5), 2000)
  outcome <- tryCatch(
    {
      system(sprintf("(sleep 1; kill -INT %d)", Sys.getpid()), wait = FALSE)
      cca(wide[, 1:50], wide[, 51:100], permutations = 1e6, threads = 2)
    },
    interrupt = function(e) "interrupted"
  )
  stopifnot(identical(outcome, "interrupted"), denoise(y)$rank == 1)
}
