#include <stdio.h>
#include <stdlib.h>
#include <weyl/weyl.h>
int main(void) {
    static double y[200 * 50]; // Rank 1, plus uniform noise of sigma 0.29.
    for (int i = 0, row = 0; i < 200 * 50; i++, row = i / 50)
        y[i] = 0.01 * row * (i % 50) + rand() / (double)RAND_MAX - 0.5;
    weyl_matrix view = weyl_row_major(y, WEYL_FLOAT64, 200, 50);
    weyl_denoise_result result;
    weyl_error error;
    if (weyl_denoise(&view, NULL, &result, &error) != WEYL_OK)
        return fprintf(stderr, "%s\n", error.message), 1;
    printf("rank %d, sigma %.2f\n", (int)result.rank, result.sigma);
    weyl_denoise_free(&result);
}
