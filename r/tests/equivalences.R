# weyl against R's own functions, and against planted signals.
library(weyl)
set.seed(1)
close <- function(a, b, tolerance = 1e-8) {
  stopifnot(isTRUE(all.equal(unname(unclass(a)), unname(b), tolerance, check.attributes = FALSE)))
}
n <- 300
truth <- matrix(rnorm(n * 3), n) %*% matrix(rnorm(3 * 40), 3)
y <- truth + rnorm(n * 40)

r <- denoise(y)
stopifnot(r$rank == 3, r$fit == "good", r$bounds$proved, abs(r$sigma - 1) < 0.03)
stopifnot(norm(fitted(r) - truth, "F") < r$bounds$error, mean((fitted(r) - truth)^2) < 0.1)
close(predict(r, y), r$x)
close(predict(r, y, type = "response"), fitted(r))

p <- prcomp(y, rank. = 3)
r <- denoise(y, rank = 3, rule = "hard", center = TRUE)
close(r$sdev, p$sdev[1:3])
close(r$s / sqrt(n), princomp(y)$sdev[1:3])
close(abs(r$rotation), abs(p$rotation))
close(abs(r$x), abs(p$x))
close(abs(predict(r, y[1:5, ])), abs(predict(p, y[1:5, ])))
close(r$center, p$center)

a <- y[, 1:5]
b <- y[, 6:8]
close(abs(predict(whiten(a, method = "pca"), a)), abs(scale(prcomp(a)$x)))
close(abs(predict(whiten(a, method = "pca-cor"), a)), abs(scale(prcomp(a, scale. = TRUE)$x)))
close(whiten(a, method = "cholesky")$matrix, t(chol(solve(cov(a)))))
close(rowSums(predict(whiten(a), a)^2), mahalanobis(a, colMeans(a), cov(a)))

k <- cancor(a, b)
pairs <- cca(a, b)
close(pairs$correlations, k$cor)
close(abs(pairs$x_weights) / sqrt(n - 1), abs(k$xcoef[, 1:3]))
close(diag(cor(predict(pairs, a), predict(pairs, b, side = "y"))), k$cor)
close(cos(angles(scale(a), scale(b))$angles), k$cor)
test <- function(name) summary(manova(b ~ a), test = name)$stats[1, c(2, 6)]
close(c(pairs$wilks[1], pairs$p_values[1]), test("Wilks"))
close(c(pairs$pillai, pairs$pillai_p_value), test("Pillai"))
close(c(pairs$hotelling, pairs$hotelling_p_value), test("Hotelling-Lawley"))
close(pairs$roy, test("Roy")[1])

gaps <- sample(length(y), 1000)
f <- fill(replace(y, gaps, NA))
stopifnot(identical(fitted(f)[-gaps], y[-gaps]), mean((fitted(f) - y)[gaps]^2) < 1.3)
stopifnot(abs(mean((abs(fitted(f) - y) < 1.96 * f$errors)[gaps]) - 0.95) < 0.04)
cleaned <- covariance(y[1:30, ])
close(cleaned$covariance %*% cleaned$precision, diag(40))
