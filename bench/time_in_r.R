# Usage: Rscript time_in_r.R FILE ROWS COLS RANK
# Prints the best times of weyl, irlba and RSpectra on a file of doubles in column order.
arguments <- commandArgs(trailingOnly = TRUE)
size <- as.integer(arguments[2:3])
rank <- as.integer(arguments[4])
y <- matrix(readBin(arguments[1], "double", prod(size)), size[1])

best_time <- function(call) {
  Sys.sleep(0.2) # For the last contestant's threads to stop spinning.
  times <- numeric()
  while (length(times) < 3 || sum(times) < 0.3) { # As in harness.py.
    start <- Sys.time()
    call()
    times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
  }
  min(times)
}

result <- weyl::denoise(y)
stopifnot(result$rank == rank)
peers <- list(function() irlba::irlba(y, rank), function() RSpectra::svds(y, rank, opts = list(tol = 1e-5)))
for (peer in peers) stopifnot(all.equal(peer()$d, result$observed[seq_len(rank)], tolerance = 1e-5))
cat(best_time(function() weyl::denoise(y)), vapply(peers, best_time, 0))
