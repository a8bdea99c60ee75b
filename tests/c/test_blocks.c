// A matrix that is read in blocks gives the result of the same numbers in memory.
#include <stdio.h>

#include "denoise/denoise.h"
#include "operator/stream/stream.h"
#include "support/results.h"

typedef struct {
    weyl_matrix y;
    int64_t reads_left; ///< Negative: no end.
    double entries;     ///< Read so far.
} source;

static weyl_status read_block(void *context, int64_t row, int64_t col, const weyl_matrix *block,
                              weyl_error *error) {
    source *s = context;
    if (s->reads_left-- == 0) {
        (void)snprintf(error->message, sizeof error->message, "the tape snapped");
        return WEYL_ERR_FILE;
    }
    const bool as_promised = block->type == s->y.type && block->col_stride == 1 &&
                             block->row_stride == block->cols && row >= 0 && col >= 0 &&
                             row + block->rows <= s->y.rows && col + block->cols <= s->y.cols;
    if (!as_promised) // An assertion cannot be made from the reading thread.
        return WEYL_ERR_ARGUMENT;
    copy_into(*block, weyl_block_of(s->y, row, col, block->rows, block->cols));
    s->entries += (double)(block->rows * block->cols);
    return WEYL_OK;
}

/// Blocks of `lines` rows or columns, of a matrix that may not be copied.
static weyl_blocks blocks_of(weyl_matrix y, int64_t lines) {
    source *s = take(1, sizeof *s);
    *s = (source){y, -1, 0};
    return (weyl_blocks){
        y.type,         y.rows, y.cols,
        read_block,     s,      lines * weyl_min(y.rows, y.cols) * (int64_t)weyl_type_size(y.type),
        .copy_bytes = 1};
}

static const weyl_denoise_result *denoise_blocks(weyl_blocks y, weyl_denoise_options options) {
    weyl_denoise_result *result = new_result();
    assert_same(weyl_denoise_blocks(&y, &options, result, NULL), WEYL_OK);
    assert_components(result->u, result->vt);
    return result;
}

typedef enum { WHITE, UNEQUAL, COUNTS, KINDS } kind;

static weyl_matrix draw(kind which, shape size) {
    const weyl_matrix signal = clear_signal(size);
    const weyl_matrix y = noise(GAUSSIAN, size.rows, size.cols);
    const double *rows = geometric(0.3, 2, size.rows);
    const double *cols = geometric(2, 0.3, size.cols);
    for (int64_t i = 0; i < size.rows; i++) {
        for (int64_t j = 0; j < size.cols; j++) {
            const double level = which == WHITE ? 1 : rows[i] * cols[j];
            const double mean = level * (200 + 10 * weyl_get(&signal, i, j));
            weyl_set(&y, i, j,
                     which == COUNTS ? fmax(round(mean + sqrt(fabs(mean)) * weyl_get(&y, i, j)), 0)
                                     : weyl_get(&signal, i, j) + level * weyl_get(&y, i, j));
        }
    }
    return y;
}

TEST(any_block_size_gives_the_result_in_memory) {
    const weyl_noise models[] = {WEYL_NOISE_WHITE, WEYL_NOISE_UNEQUAL, WEYL_NOISE_POISSON};
    for (int trial = 0; trial < 24; trial++) {
        const kind which = (kind)(trial % KINDS);
        const shape size = {whole_number(150, 300), whole_number(50, 90), 3};
        const weyl_matrix tall = stored_as(draw(which, size), one_of(TYPES), C_ORDER);
        const weyl_matrix y = one_of(2) ? tall : weyl_transposed(tall);
        const int64_t lines = trial < KINDS ? 1 : whole_number(2, 400);
        weyl_denoise_options options = with_solver((weyl_solver)(trial % SOLVERS));
        options.center = which != COUNTS && one_of(2);
        describe_case("trial %d, blocks of %d", trial, (int)lines);
        const weyl_denoise_result *result = denoise_blocks(blocks_of(y, lines), options);
        assert_same(result->noise, models[which]);
        assert_agree(result, denoise(y, options));
        release_all();
    }
}

TEST(a_tall_matrix_is_read_twice_and_lanczos_runs_on_its_gram_matrix) {
    const weyl_matrix y = draw(WHITE, (shape){1500, 300, 4});
    for (weyl_solver solver = WEYL_SOLVER_GRAM; solver <= WEYL_SOLVER_LANCZOS; solver++) {
        const weyl_blocks blocks = blocks_of(y, 500);
        const weyl_denoise_result *result = denoise_blocks(blocks, with_solver(solver));
        assert_same(result->solver, solver);
        assert_within((double)result->passes, 2, solver == WEYL_SOLVER_GRAM ? 2 : 3);
        assert_close(((source *)blocks.context)->entries / (1500 * 300), (double)result->passes,
                     0.05);
        assert_agree(result, denoise(y, with_solver(solver)));
    }
}

TEST(a_signal_that_the_gram_matrix_cannot_resolve_gets_real_passes) {
    const shape size = {600, 200, 3};
    const weyl_matrix y = noisy(planted(size, 1e9, 3), 1);
    const weyl_denoise_options options = with_solver(WEYL_SOLVER_LANCZOS);
    const weyl_denoise_result *result = denoise_blocks(blocks_of(y, 128), options);
    const weyl_denoise_result *exact = denoise(y, with_solver(WEYL_SOLVER_EXACT));
    assert_same(result->rank, 3);
    assert_relative(result->s[2], exact->s[2], 1e-5);
    assert_relative(result->sigma, exact->sigma, 1e-6);
}

TEST(constant_and_repeated_lines_and_extreme_units_are_seen) {
    for (int trial = 0; trial < 8; trial++) {
        const weyl_matrix tall = draw(WHITE, (shape){200, 70, 3});
        const weyl_matrix value = affine(zeros(1, 200), 0, trial % 2 ? 0 : 3);
        copy_into(weyl_rows_of(weyl_transposed(tall), 5, 1), value);
        copy_into(weyl_rows_of(tall, 17, 1), weyl_block_of(value, 0, 0, 1, 70));
        copy_into(weyl_rows_of(tall, 150, 30), weyl_rows_of(tall, 20, 30));
        copy_into(weyl_rows_of(weyl_transposed(tall), 60, 4),
                  weyl_rows_of(weyl_transposed(tall), 10, 4));
        const weyl_matrix y = affine(trial & 2 ? weyl_transposed(tall) : tall, 1e200, 0);
        weyl_denoise_options options = weyl_denoise_defaults();
        options.center = trial & 4;
        const weyl_denoise_result *result = denoise_blocks(blocks_of(y, 33), options);
        const weyl_denoise_result *expected = denoise(y, options);
        assert_agree(result, expected);
        assert_mentions(notes_of(&result->notes), "repeat earlier ones");
        assert_string_equal(notes_of(&result->notes), notes_of(&expected->notes));
    }
}

TEST(paged_memory_is_a_stream_in_either_order) {
    for (int trial = 0; trial < 4; trial++) {
        const weyl_matrix tall = draw(UNEQUAL, (shape){300, 60, 3});
        const weyl_matrix y = stored_as(trial & 1 ? weyl_transposed(tall) : tall, WEYL_FLOAT64,
                                        trial & 2 ? FORTRAN_ORDER : C_ORDER);
        const weyl_denoise_options options = weyl_denoise_defaults();
        weyl_denoise_result *result = new_result();
        weyl_stream stream = weyl_stream_of_view(y, 1e-9);
        weyl_job job;
        stream.source.block_bytes = 20000;
        assert_same(weyl_start(&job, NULL, NULL), WEYL_OK);
        assert_same(weyl_denoise_operator(&job, weyl_streamed(&stream), &options, result), WEYL_OK);
        assert_agree(result, denoise(y, options));
    }
}

TEST(what_needs_the_whole_matrix_copies_it_or_says_why_not) {
    const weyl_matrix gappy = draw(WHITE, (shape){200, 60, 3});
    weyl_set(&gappy, 150, 7, NAN);
    const weyl_matrix serial = noise(GAUSSIAN, 200, 60);
    for (int64_t i = 1; i < serial.rows; i++)
        copy_into(weyl_rows_of(serial, i, 1),
                  sum(affine(weyl_rows_of(serial, i - 1, 1), 0.7, 0), weyl_rows_of(serial, i, 1)));
    const weyl_denoise_options options = weyl_denoise_defaults();
    weyl_blocks blocks[] = {blocks_of(gappy, 64), blocks_of(serial, 64)};
    const weyl_denoise_result *patched = denoise_blocks(blocks[0], options);
    assert_same(patched->missing, 1);
    assert_same(patched->rank, 3);
    const weyl_denoise_result *without = denoise_blocks(blocks[1], options);
    assert_same(without->fit, WEYL_FIT_POOR);
    assert_mentions(notes_of(&without->notes), "No serial noise model was tried");
    blocks[0].copy_bytes = blocks[1].copy_bytes = 0;
    assert_same(denoise_blocks(blocks[0], options)->missing, 1);
    assert_same(denoise_blocks(blocks[1], options)->noise, WEYL_NOISE_CORRELATED);
}

TEST(a_symmetric_source_is_recognised) {
    const weyl_matrix half = noise(GAUSSIAN, 150, 150);
    const weyl_matrix v = orthonormal(150, 2);
    const weyl_matrix y = sum(sum(half, weyl_transposed(half)),
                              compose(v, (double[]){200, -120}, weyl_transposed(v)));
    const weyl_matrix exact = affine(sum(y, weyl_transposed(y)), 0.5, 0);
    const weyl_denoise_result *result = denoise_blocks(blocks_of(exact, 40), with_solver(0));
    assert_true(result->symmetric);
    assert_agree(result, denoise(exact, with_solver(0)));
}

TEST(a_failed_read_ends_the_job_wherever_it_comes) {
    const weyl_blocks blocks = blocks_of(draw(WHITE, (shape){300, 40, 2}), 100);
    source *s = blocks.context;
    weyl_status status = WEYL_ERR_FILE;
    int64_t allowed = 0;
    for (; status != WEYL_OK; allowed++) {
        weyl_error error;
        weyl_denoise_result *result = new_result();
        s->reads_left = allowed;
        status = weyl_denoise_blocks(&blocks, NULL, result, &error);
        assert_same(status, s->reads_left < 0 ? WEYL_ERR_FILE : WEYL_OK);
        if (status != WEYL_OK) {
            assert_mentions(error.message, "the tape snapped");
            assert_null(result->memory);
        }
    }
    assert_true(allowed > 6);
}

TEST(bad_entries_are_named_and_bad_sources_refused) {
    const weyl_matrix y = draw(COUNTS, (shape){200, 30, 2});
    weyl_blocks blocks = blocks_of(y, 64);
    weyl_denoise_options options = weyl_denoise_defaults();
    weyl_whiten_result whitened;
    weyl_cca_result pairs;
    weyl_error error;
    options.noise = WEYL_NOISE_POISSON;
    weyl_set(&y, 170, 21, -1);
    assert_same(weyl_denoise_blocks(&blocks, &options, new_result(), &error), WEYL_ERR_DATA);
    assert_mentions(error.message, "a negative count at row 171, column 22");
    weyl_set(&y, 170, 21, INFINITY);
    assert_same(weyl_denoise_blocks(&blocks, NULL, new_result(), &error), WEYL_ERR_DATA);
    assert_mentions(error.message, "infinity at row 171, column 22");
    weyl_set(&y, 170, 21, NAN);
    assert_same(weyl_whiten_blocks(&blocks, NULL, &whitened, &error), WEYL_ERR_DATA);
    assert_mentions(error.message, "(NaN) at row 171, column 22");
    assert_same(weyl_cca_blocks(&blocks, 20, 10, NULL, &pairs, &error), WEYL_ERR_DATA);
    assert_mentions(error.message, "(NaN) at row 171, column 2 of Y");
    assert_same(error.col, 21);
    assert_same(weyl_cca_blocks(&blocks, 20, 11, NULL, &pairs, NULL), WEYL_ERR_ARGUMENT);
    assert_same(weyl_denoise_blocks(NULL, NULL, new_result(), NULL), WEYL_ERR_ARGUMENT);
    blocks.rows = 0;
    assert_same(weyl_whiten_blocks(&blocks, NULL, &whitened, NULL), WEYL_ERR_DATA);
}

TEST(whitening_and_cca_agree_with_memory_by_gram_and_by_qr) {
    for (int trial = 0; trial < 6; trial++) {
        const shape size = {trial < 4 ? 400 : 30, 24, 3};
        const weyl_matrix y = affine(noisy(planted(size, trial % 2 ? 1e6 : 3, 2), 1), 1, 50);
        const weyl_blocks blocks = blocks_of(y, whole_number(1, 150));
        weyl_whiten_options asked = weyl_whiten_defaults();
        asked.ridge = trial == 2 ? WEYL_RIDGE_AUTO : 0;
        weyl_whiten_result white[2];
        assert_same(weyl_whiten_blocks(&blocks, &asked, white, NULL), WEYL_OK);
        assert_same(weyl_whiten(&y, &asked, white + 1, NULL), WEYL_OK);
        assert_same(white[0].solver, white[1].solver);
        assert_near(white[0].matrix, white[1].matrix, 1e-8);

        const weyl_matrix sides[] = {weyl_block_of(y, 0, 0, y.rows, 12),
                                     weyl_block_of(y, 0, 12, y.rows, 10)};
        weyl_cca_options options = weyl_cca_defaults();
        weyl_cca_result pairs[2];
        assert_same(weyl_cca_blocks(&blocks, 12, 10, &options, pairs, NULL), WEYL_OK);
        options.confounds = weyl_block_of(y, 0, 22, y.rows, 2);
        assert_same(weyl_cca(sides, sides + 1, &options, pairs + 1, NULL), WEYL_OK);
        assert_near(pairs[0].x_weights, pairs[1].x_weights, 1e-6);
        for (int i = 0; i < 2; i++) {
            weyl_whiten_free(white + i);
            weyl_cca_free(pairs + i);
        }
    }
}

RUN_TESTS(CASE(any_block_size_gives_the_result_in_memory),
          CASE(a_tall_matrix_is_read_twice_and_lanczos_runs_on_its_gram_matrix),
          CASE(a_signal_that_the_gram_matrix_cannot_resolve_gets_real_passes),
          CASE(constant_and_repeated_lines_and_extreme_units_are_seen),
          CASE(paged_memory_is_a_stream_in_either_order),
          CASE(what_needs_the_whole_matrix_copies_it_or_says_why_not),
          CASE(a_symmetric_source_is_recognised),
          CASE(a_failed_read_ends_the_job_wherever_it_comes),
          CASE(bad_entries_are_named_and_bad_sources_refused),
          CASE(whitening_and_cca_agree_with_memory_by_gram_and_by_qr))
