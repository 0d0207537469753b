// Makes and examines PNG files with libpng alone, so that ptxrun is never its own judge.
//
// make FILE WxH TYPE VALUES  TYPE is r, rg, rgb or rgba, then 8 or 16
//                            VALUES are random, ramp, or V,V,... which repeat
// same A B [TOLERANCE]       exit 1 unless the RGBA samples agree (0..255 scale)
// type FILE                  width, height, colour type and bit depth
// dump FILE                  the stored channels, a row a line
// chunks FILE                the ancillary chunks and palette, in hex
// insert IN OUT TYPE HEX     adds a chunk after the header
// retype IN OUT COLOUR       changes the header's colour type, and nothing else
// animate OUT STILL FRAME... makes an animated PNG of small files of one type. A FRAME is
//                            FILE:X,Y,DISPOSE,BLEND; STILL is one too, or a FILE that is not shown
#include "picture.h"

#include <string.h>
#include <zlib.h>

static uint16_t next_sample(const char *pattern, const char **cursor, size_t x, size_t y, size_t c,
                            int depth) {
    static uint64_t state = 88172645463325252U;
    unsigned long value;
    if (strcmp(pattern, "random") == 0) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        value = state >> 48;
    } else if (strcmp(pattern, "ramp") == 0) {
        // It packs well, yet no two places within 65536 of each other are alike.
        const size_t parts[] = {x, y, x / 256 + y, y / 256 + x};
        value = parts[c] * (depth == 16 ? 259 : 1);
    } else {
        char *end;
        value = strtoul(*cursor, &end, 10);
        *cursor = *end ? end + 1 : pattern;
    }
    return (uint16_t)(depth == 16 ? value : value % 256 * 257);
}

static int make(char **args) {
    static const int colour_types[] = {0, PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GA,
                                       PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGBA};
    char *rest;
    uint32_t width = (uint32_t)strtoul(args[1], &rest, 10),
             height = (uint32_t)strtoul(rest + 1, NULL, 10);
    size_t channels = strspn(args[2], "rgba") % 5;
    Picture picture = picture_new(width, height, colour_types[channels],
                                  (int)strtol(args[2] + channels, NULL, 10));
    const char *cursor = args[3];
    for (size_t y = 0; y < height; y++)
        for (size_t i = 0; i < 4 * (size_t)width; i++)
            if (picture_stores(&picture, i % 4))
                picture_at(&picture, 0, y)[i] =
                    next_sample(args[3], &cursor, i / 4, y, i % 4, picture.bit_depth);
    picture_write(&picture, args[0]);
    free(picture.samples);
    return 0;
}

static int same(char **args) {
    Picture a = picture_read(args[0]), b = picture_read(args[1]);
    long tolerance = args[2] ? 257 * strtol(args[2], NULL, 10) : 0;
    int status = a.width != b.width || a.height != b.height;
    if (status)
        printf("%s and %s differ in size\n", args[0], args[1]);
    for (size_t i = 0; !status && i < 4 * (size_t)a.width * a.height; i++) {
        status = labs((long)a.samples[i] - b.samples[i]) > tolerance;
        if (status)
            printf("%s and %s differ at %zu,%zu channel %zu: %g and %g\n", args[0], args[1],
                   i / 4 % a.width, i / 4 / a.width, i % 4, a.samples[i] / 257.0,
                   b.samples[i] / 257.0);
    }
    free(a.samples);
    free(b.samples);
    return status;
}

static int type(char **args) {
    static const char *const names[] = {"grey", "", "rgb", "palette", "grey-alpha", "", "rgba"};
    Picture picture = picture_read(args[0]);
    printf("%ux%u %s %d\n", picture.width, picture.height, names[picture.colour_type],
           picture.bit_depth);
    free(picture.samples);
    return 0;
}

static int dump(char **args) {
    Picture picture = picture_read(args[0]);
    for (size_t y = 0; y < picture.height; y++) {
        for (size_t i = 0; i < 4 * (size_t)picture.width; i++)
            if (picture_stores(&picture, i % 4))
                printf("%s%d",
                       !i      ? ""
                       : i % 4 ? ","
                               : " ",
                       picture_at(&picture, 0, y)[i] / (picture.bit_depth == 16 ? 1 : 257));
        putchar('\n');
    }
    free(picture.samples);
    return 0;
}

static int chunks(char **args) {
    FILE *file = checked(fopen(args[0], "rb"), args[0]);
    png_byte head[8];
    for (long at = 8; fseek(file, at, SEEK_SET) == 0 && fread(head, 1, 8, file) == 8;
         at += 12 + (long)png_get_uint_32(head)) {
        if (head[4] == 'I')
            continue;
        printf("%.4s ", (const char *)head + 4);
        for (uint32_t i = 0; i < png_get_uint_32(head); i++)
            printf("%02x", (unsigned)getc(file));
        putchar('\n');
    }
    return fclose(file);
}

static int insert(char **args) {
    enum { HEADER_END = 33 };
    size_t length = strlen(args[3]) / 2;
    png_byte *chunk = checked(malloc(length + 12), "a chunk");
    png_save_uint_32(chunk, (png_uint_32)length);
    memcpy(chunk + 4, args[2], 4);
    for (size_t i = 0; i < length; i++)
        chunk[8 + i] = (png_byte)strtoul((char[]){args[3][2 * i], args[3][2 * i + 1], 0}, NULL, 16);
    png_save_uint_32(chunk + 8 + length, (png_uint_32)crc32_z(0, chunk + 4, length + 4));
    FILE *in = checked(fopen(args[0], "rb"), args[0]),
         *out = checked(fopen(args[1], "wb"), args[1]);
    for (int byte, at = 0; (byte = getc(in)) != EOF; at++) {
        if (at == HEADER_END)
            fwrite(chunk, 1, length + 12, out);
        putc(byte, out);
    }
    free(chunk);
    return fclose(in) | fclose(out);
}

typedef struct {
    png_byte bytes[1 << 16];
    size_t size;
} SmallFile;

static void small_read(const char *path, SmallFile *small) {
    FILE *file = checked(fopen(path, "rb"), path);
    small->size = fread(small->bytes, 1, sizeof small->bytes, file);
    if (!feof(file) || fclose(file))
        die(path, "is too large");
}

static int retype(char **args) {
    static SmallFile in;
    small_read(args[0], &in);
    in.bytes[25] = (png_byte)strtoul(args[2], NULL, 10);
    png_save_uint_32(in.bytes + 29, (png_uint_32)crc32_z(0, in.bytes + 12, 17));
    FILE *out = checked(fopen(args[1], "wb"), args[1]);
    fwrite(in.bytes, 1, in.size, out);
    return fclose(out);
}

static void put_chunk(FILE *out, const char *type, const png_byte *data, size_t size) {
    png_byte length[4], checksum[4];
    png_save_uint_32(length, (png_uint_32)size);
    png_save_uint_32(checksum,
                     (png_uint_32)crc32_z(crc32_z(0, (const png_byte *)type, 4), data, size));
    fwrite(length, 1, 4, out);
    fwrite(type, 1, 4, out);
    fwrite(data, 1, size, out);
    fwrite(checksum, 1, 4, out);
}

static void put_control(FILE *out, uint32_t number, const SmallFile *frame, char *fields) {
    png_byte control[26] = {[21] = 1, [23] = 10};
    png_save_uint_32(control, number);
    memcpy(control + 4, frame->bytes + 16, 8);
    png_save_uint_32(control + 12, (png_uint_32)strtoul(fields + 1, &fields, 10));
    png_save_uint_32(control + 16, (png_uint_32)strtoul(fields + 1, &fields, 10));
    control[24] = (png_byte)strtoul(fields + 1, &fields, 10);
    control[25] = (png_byte)strtoul(fields + 1, &fields, 10);
    put_chunk(out, "fcTL", control, sizeof control);
}

static int animate(char **args) {
    static SmallFile in;
    FILE *out = checked(fopen(args[0], "wb"), args[0]);
    png_byte counts[8] = {0};
    for (char **arg = args + 1; *arg; arg++)
        counts[3] = (png_byte)(counts[3] + (strchr(*arg, ':') != NULL));
    uint32_t number = 0;
    for (char **arg = args + 1; *arg; arg++) {
        char *fields = strchr(*arg, ':');
        if (fields)
            *fields = '\0';
        small_read(*arg, &in);
        bool is_still = arg == args + 1;
        if (is_still) {
            fwrite(in.bytes, 1, 33, out);
            put_chunk(out, "acTL", counts, sizeof counts);
        }
        if (fields)
            put_control(out, number++, &in, fields);
        for (png_byte *at = in.bytes + 33; memcmp(at + 4, "IEND", 4) != 0;
             at += 12 + png_get_uint_32(at)) {
            if (is_still) {
                fwrite(at, 1, 12 + png_get_uint_32(at), out);
            } else if (memcmp(at + 4, "IDAT", 4) == 0) {
                png_save_uint_32(at + 4, number++);
                put_chunk(out, "fdAT", at + 4, 4 + png_get_uint_32(at));
            }
        }
    }
    put_chunk(out, "IEND", counts, 0);
    return fclose(out);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        int arguments;
        int (*run)(char **);
    } commands[] = {{"make", 4, make},     {"same", 2, same},      {"type", 1, type},
                    {"dump", 1, dump},     {"chunks", 1, chunks},  {"insert", 4, insert},
                    {"retype", 3, retype}, {"animate", 2, animate}};
    for (size_t i = 0; argc > 1 && i < sizeof commands / sizeof *commands; i++)
        if (strcmp(argv[1], commands[i].name) == 0 && argc >= 2 + commands[i].arguments)
            return commands[i].run(argv + 2);
    die("usage", "see tests/tools/pngtool.c");
}
