#include "io/access/foreign.h"

#include <string.h>

#include "base/matrix.h"

enum { BINARY_PROBE = 1024 };

#define WITH_PANDAS(reader) "; convert it in Python: pandas." reader "(FILE).to_csv(\"table.csv\")"
#define SAVE_AS "; save the matrix as CSV or .npy"
#define WORKBOOK "a workbook (Excel or the like); save the matrix as CSV"
#define FEATHER "a Feather (Arrow) file" WITH_PANDAS("read_feather")
#define RDS "an RDS file; convert it in R: write.csv(as.matrix(readRDS(FILE)), \"table.csv\")"
#define ZARR                                                                                       \
    "a zarr store; convert it in Python: numpy.save(\"array.npy\", zarr.open(FILE)[...]), or "     \
    "xarray.open_zarr(FILE).to_netcdf(\"data.nc\")"
#define IMAGE "; convert it in Python: numpy.save(\"array.npy\", imageio.v3.imread(FILE))"

typedef struct {
    const char *magic;
    size_t size;
    const char *what;
    size_t offset;
    bool textual; ///< Otherwise it counts only among control bytes: a table may begin with "GRIB".
} signature;

#define MAGIC(bytes) .magic = (bytes), .size = sizeof(bytes) - 1
static const signature SIGNATURES[] = {
    {MAGIC("# Created by Octave"), "in Octave's text format; write it with save -v7",
     .textual = true},
    {MAGIC("MATLAB 5.0 MAT"), "a MATLAB file that is cut off; copy it again", .textual = true},
    {MAGIC("%PDF-"), "a PDF document" SAVE_AS, .textual = true},
    {MAGIC("<?xml"), "an XML document" SAVE_AS, .textual = true},
    {MAGIC("\xD0\xCF\x11\xE0"), "an Excel workbook; save the sheet as CSV", .textual = true},
    {MAGIC("PAR1\x15"), "a Parquet file" WITH_PANDAS("read_parquet"), .textual = true},
    {MAGIC("PAR1"), "a Parquet file" WITH_PANDAS("read_parquet")},
    {MAGIC("ARROW1"), FEATHER},
    {MAGIC("FEA1"), FEATHER},
    {MAGIC("\xFF\xFF\xFF\xFF"),
     "an Arrow stream; read it with pyarrow.ipc.open_stream, and save it as CSV"},
    {MAGIC("X\n\0\0\0"), RDS},
    {MAGIC("RDX"), "an RData file; in R, load(FILE) and write.csv the matrix"},
    {MAGIC("\xFD\x37zXZ"), "compressed with xz; unpack it with unxz, or use gzip", .textual = true},
    {MAGIC("1AY&SY"), "compressed with bzip2; unpack it with bunzip2, or use gzip", 4, true},
    {MAGIC("\x28\xB5\x2F\xFD"), "compressed with zstd; unpack it with unzstd, or use gzip",
     .textual = true},
    {MAGIC("7z\xBC\xAF"), "a 7-Zip archive; unpack it, and name the file in it"},
    {MAGIC("ustar"), "a tar archive; unpack it with tar -xf, and name the file or 10x folder in it",
     257},
    {MAGIC("\x80\x02"), "a Python pickle" SAVE_AS},
    {MAGIC("\x80\x03"), "a Python pickle" SAVE_AS},
    {MAGIC("\x80\x04"), "a Python pickle" SAVE_AS},
    {MAGIC("\x80\x05"), "a Python pickle" SAVE_AS},
    {MAGIC("SQLite format"), "an SQLite database; export the table with sqlite3 -csv -header"},
    {MAGIC("$FL2"), "an SPSS file" WITH_PANDAS("read_spss")},
    {MAGIC("<stata_dta>"), "a Stata file" WITH_PANDAS("read_stata")},
    {MAGIC("\x0E\x03\x13\x01"), "an HDF4 file; convert it with h4toh5"},
    {MAGIC("GRIB"), "a GRIB file; convert it with cdo -f nc copy"},
    {MAGIC("SIMPLE  =   "), "a FITS file; read it with astropy.io.fits, and save it as .npy",
     .textual = true},
    {MAGIC("II*\0"), "a TIFF image" IMAGE},
    {MAGIC("MM\0*"), "a TIFF image" IMAGE},
    {MAGIC("\x89PNG"), "a PNG image" IMAGE},
    {MAGIC("\xFF\xD8\xFF"), "a JPEG image" IMAGE},
};

weyl_status weyl_refuse_as(const char *what, weyl_error *error) {
    return weyl_fail(error, WEYL_ERR_DATA, "weyl cannot read this file, which is %s", what);
}

weyl_status weyl_refuse_foreign(const weyl_source *source, weyl_error *error) {
    bool binary = false;
    for (int64_t i = 0; i < weyl_min((int64_t)source->size, BINARY_PROBE); i++)
        binary |= (unsigned char)source->data[i] < '\t';
    for (const signature *s = SIGNATURES; s < SIGNATURES + sizeof SIGNATURES / sizeof *s; s++)
        if ((binary || s->textual) && source->size >= s->offset + s->size &&
            memcmp(source->data + s->offset, s->magic, s->size) == 0)
            return weyl_refuse_as(s->what, error);
    return WEYL_OK;
}

const char *weyl_foreign_by_member(const char *name) {
    static const char *const ENDINGS[][2] = {
        {"xl/workbook.xml", WORKBOOK},
        {"xl/workbook.bin", WORKBOOK},
        {"content.xml", WORKBOOK},
        {".zarray", ZARR},
        {".zgroup", ZARR},
        {"zarr.json", ZARR},
        {".parquet", "a set of Parquet files" WITH_PANDAS("read_parquet")},
        {"/data.pkl",
         "a PyTorch file; convert it in Python: numpy.save(\"array.npy\", torch.load(FILE))"},
    };
    const size_t size = strlen(name);
    for (size_t i = 0; i < sizeof ENDINGS / sizeof *ENDINGS; i++)
        if (size >= strlen(ENDINGS[i][0]) &&
            strcmp(name + size - strlen(ENDINGS[i][0]), ENDINGS[i][0]) == 0)
            return ENDINGS[i][1];
    return NULL;
}
