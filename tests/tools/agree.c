// Holds a conformance table against its recording; see tests/conformance/table.cuh.
// Usage: agree [-v] BOUNDS NAMES RECORDED.npy FRESH.npy; any of them may be gzipped.
// Exit 0: they agree; 1: they do not; 2: a file is unusable. -v prints each bounded row's error.
#include <fnmatch.h>
#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { COLUMNS = 320, MAX_ROWS = 512, MAX_BOUNDS = 256, MAX_OPERANDS = 4, LINE = 256, SHOWN = 4 };

typedef struct {
    const char *name;
    int exponent, fraction; // bits
} Type;

typedef struct {
    const Type *type;
    double ulps, absolute;
    char pattern[LINE];
} Bound;

typedef struct {
    size_t rows;
    uint64_t words[MAX_ROWS][COLUMNS];
} Table;

static const Type types[] = {{"f16", 5, 10}, {"bf16", 8, 7}, {"f32", 8, 23}, {"f64", 11, 52}};
static Bound bounds[MAX_BOUNDS];
static size_t bound_count, operands[MAX_OPERANDS], operand_count;
static Table recorded, fresh;
static bool verbose;

static _Noreturn void refuse(const char *path, const char *why) {
    fprintf(stderr, "agree: %s: %s\n", path, why);
    exit(2);
}

static gzFile open_file(const char *path) {
    gzFile file = gzopen(path, "rb");
    if (!file)
        refuse(path, "cannot be opened");
    return file;
}

static bool read_line(gzFile file, char line[LINE]) {
    if (!gzgets(file, line, LINE))
        return false;
    line[strcspn(line, "\n")] = 0;
    return true;
}

static void read_table(const char *path, Table *table) {
    gzFile file = open_file(path);
    char start[10], header[LINE];
    if (gzread(file, start, sizeof start) != sizeof start || memcmp(start, "\x93NUMPY", 6) != 0 ||
        !read_line(file, header) || !strstr(header, "'<u8'"))
        refuse(path, "is not an NPY file of 64-bit words");
    int size = gzread(file, table->words, sizeof table->words);
    if (size <= 0 || (size_t)size % sizeof *table->words || gzgetc(file) != -1)
        refuse(path, "has the wrong size");
    table->rows = (size_t)size / sizeof *table->words;
    gzclose(file);
}

static void read_bounds(const char *path) {
    gzFile file = open_file(path);
    for (char line[LINE]; read_line(file, line);) {
        if (!*line || *line == '#')
            continue;
        if (bound_count == MAX_BOUNDS)
            refuse(path, "has too many bounds");
        Bound *bound = &bounds[bound_count++];
        char type[8];
        if (sscanf(line, "%7s %lf %lf %255[^\n]", type, &bound->ulps, &bound->absolute,
                   bound->pattern) != 4)
            refuse(line, "is not TYPE ULPS ABSOLUTE PATTERN");
        for (size_t i = 0; i < sizeof types / sizeof *types; i++)
            if (strcmp(type, types[i].name) == 0)
                bound->type = &types[i];
        if (!bound->type)
            refuse(line, "has an unknown type");
    }
    gzclose(file);
}

static const Bound *bound_of(const char *name) {
    for (size_t i = 0; i < bound_count; i++)
        if (fnmatch(bounds[i].pattern, name, 0) == 0)
            return &bounds[i];
    return NULL;
}

static uint64_t sign_bit(const Type *type) {
    return UINT64_C(1) << (type->exponent + type->fraction);
}

static double value_of(const Type *type, uint64_t word) {
    uint64_t unit = UINT64_C(1) << type->fraction, fraction = word & (unit - 1);
    int top = (1 << type->exponent) - 1, exponent = (int)(word >> type->fraction & (uint64_t)top);
    double size = exponent == top ? (fraction ? NAN : INFINITY)
                                  : ldexp((double)(exponent ? fraction | unit : fraction),
                                          (exponent ? exponent : 1) - top / 2 - type->fraction);
    return word & sign_bit(type) ? -size : size;
}

static double ulps_between(const Type *type, uint64_t a, uint64_t b) {
    uint64_t sign = sign_bit(type), x = a & (sign - 1), y = b & (sign - 1);
    return (double)((a ^ b) & sign ? x + y : x > y ? x - y : y - x);
}

// An error counts towards the most in ulps only where the absolute bound does not excuse it, and
// the other way about, so that each figure says how far its own bound could come down.
static bool within(const Bound *bound, uint64_t a, uint64_t b, double *most_ulps, double *most) {
    double x = value_of(bound->type, a), y = value_of(bound->type, b);
    if ((a ^ b) / 2 >= sign_bit(bound->type))
        return false;
    if (isnan(x) || isnan(y))
        return isnan(x) && isnan(y);
    double ulps = ulps_between(bound->type, a, b), error = x == y ? 0 : fabs(x - y);
    if (error > bound->absolute)
        *most_ulps = fmax(*most_ulps, ulps);
    if (ulps > bound->ulps)
        *most = fmax(*most, error);
    return ulps <= bound->ulps || error <= bound->absolute;
}

static bool row_agrees(size_t row, const char *name) {
    const Bound *bound = bound_of(name);
    const uint64_t *want = recorded.words[row], *got = fresh.words[row];
    size_t wrong = 0, columns[SHOWN];
    double ulps = 0, error = 0;
    for (size_t i = 0; i < COLUMNS; i++) {
        if (want[i] == got[i] || (bound && within(bound, want[i], got[i], &ulps, &error)))
            continue;
        if (wrong < SHOWN)
            columns[wrong] = i;
        wrong++;
    }
    if (bound && (verbose || wrong))
        printf("%s: measured %g ulps, %g absolute; bound %g or %g\n", name, ulps, error,
               bound->ulps, bound->absolute);
    if (wrong)
        printf("%s (row %zu): %zu of %d differ\n", name, row, wrong, COLUMNS);
    for (size_t i = 0; i < wrong && i < SHOWN; i++) {
        printf("  column %3zu:", columns[i]);
        for (size_t k = 0; k < operand_count; k++)
            printf(" %" PRIx64, recorded.words[operands[k]][columns[i]]);
        printf("  expected %" PRIx64 ", got %" PRIx64 "\n", want[columns[i]], got[columns[i]]);
    }
    return !wrong;
}

int main(int argc, char **argv) {
    verbose = argc > 1 && strcmp(argv[1], "-v") == 0;
    if (argc != 5 + verbose)
        refuse("usage", "agree [-v] BOUNDS NAMES RECORDED.npy FRESH.npy");
    char **paths = argv + 1 + verbose;
    read_bounds(paths[0]);
    read_table(paths[2], &recorded);
    read_table(paths[3], &fresh);
    if (fresh.rows != recorded.rows) {
        printf("%zu rows were recorded, not %zu\n", recorded.rows, fresh.rows);
        return 1;
    }
    gzFile names = open_file(paths[1]);
    size_t failed = 0;
    for (size_t row = 0; row < recorded.rows; row++) {
        char line[LINE];
        const char *name = read_line(names, line) ? line : "unnamed";
        if (strcmp(name, "= a") == 0)
            operand_count = 0;
        failed += !row_agrees(row, name);
        if (*name == '=' && operand_count < MAX_OPERANDS)
            operands[operand_count++] = row;
    }
    gzclose(names);
    if (failed)
        printf("%zu rows differ\n", failed);
    return failed > 0;
}
