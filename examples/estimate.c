// Denoises with options, writes the estimate, and measures it against the signal that was planted.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <weyl/weyl.h>

enum { ROWS = 400, COLS = 120 };

static float signal[ROWS][COLS], noisy[ROWS][COLS], clean[ROWS][COLS];

static double distance_from_signal(float matrix[ROWS][COLS]) {
    double sum = 0;
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < COLS; j++)
            sum += pow(matrix[i][j] - signal[i][j], 2);
    return sqrt(sum / (ROWS * COLS));
}

int main(void) {
    for (int i = 0; i < ROWS; i++) {
        for (int j = 0; j < COLS; j++) {
            signal[i][j] = (float)(j + sin(0.05 * i + 0.1 * j)); // Column means, and rank 2.
            noisy[i][j] = signal[i][j] + (float)(rand() / (double)RAND_MAX - 0.5);
        }
    }
    const weyl_matrix input = weyl_row_major(noisy, WEYL_FLOAT32, ROWS, COLS);
    const weyl_matrix output = weyl_row_major(clean, WEYL_FLOAT32, ROWS, COLS);

    weyl_denoise_options options = weyl_denoise_defaults();
    options.center = true;

    weyl_denoise_result result;
    weyl_error error;
    weyl_status status = weyl_denoise(&input, &options, &result, &error);
    if (status == WEYL_OK)
        status = weyl_estimate(&result, 0, &output, NULL, &error);
    if (status == WEYL_OK)
        printf("rank %d, fit %s; error %.2f before, %.2f after\n", (int)result.rank,
               weyl_fit_names()[result.fit], distance_from_signal(noisy),
               distance_from_signal(clean));
    else
        fprintf(stderr, "%s\n", error.message);
    weyl_denoise_free(&result);
    return status != WEYL_OK;
}
