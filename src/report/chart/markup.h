// Putting text and images into HTML or SVG.
#pragma once

#include <stdint.h>
#include <stdio.h>

enum { WEYL_LONGEST_TEXT = 2000 };

/** Writes any bytes as text that is safe in an element or a quoted attribute. What is not UTF-8
 * becomes U+FFFD, and past `most` characters the text ends in an ellipsis. */
void weyl_escape(FILE *out, const char *text, int most);

/// How many characters weyl_escape shows.
int weyl_shown_length(const char *text, int most);

enum { WEYL_SHADES = 256, WEYL_LARGEST_IMAGE = 256 };

typedef struct {
    int rows, cols;                 ///< From 1 to WEYL_LARGEST_IMAGE.
    const uint8_t *pixels;          ///< Indices of shades, row after row.
    uint8_t colors[WEYL_SHADES][3]; ///< Red, green and blue.
    uint8_t opacities[WEYL_SHADES];
} weyl_image;

/// Writes the image as a `data:` address of a PNG file.
void weyl_embed_image(FILE *out, const weyl_image *image);
