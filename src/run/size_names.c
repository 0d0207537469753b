#include "run/size_names.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { MAX_NAME = 64 };

static const struct {
    SizeKind kind;
    const char *words;
} cores[] = {
    {MEANS_WIDTH, "width w wid cols columns nx sizex xsize dimx xdim resx xres pixelsx"},
    {MEANS_HEIGHT, "height h rows ny sizey ysize dimy ydim resy yres pixelsy"},
    {MEANS_DEPTH, "depth nz sizez zsize dimz zdim slices layers"},
    {MEANS_PIXELS, "pixels pixel pix pixelcount"},
    {MEANS_BYTES, "bytes bytecount"},
    {MEANS_COUNT, "n size count len length num total elements elems texels"},
    {MEANS_PITCH, "pitch step stride linesize widthstep rowpitch rowstride rowstep rowbytes "
                  "bytesperrow pitchbytes "
                  "pitchinbytes stridebytes pitch2 pitch4"},
    {MEANS_CHANNELS, "channels nchannels nc cn comp components bpp bytesperpixel channelcount"},
};

static const char *const side_words[] = {
    [SIDE_EITHER] =
        ("image img im i num number n of total frame pic picture tex data vol volume grid "
         "color colour gray grey rgb rgba bgr bgra params param p args cfg info d c g m u"),
    [SIDE_INPUT] = "src source in input old",
    [SIDE_OUTPUT] = "dst dest destination out output new target tgt o",
};

// In lower case, without what separates words.
static bool squeeze(const char *name, size_t length, char out[MAX_NAME]) {
    size_t kept = 0;
    for (size_t i = 0; i < length && kept + 1 < MAX_NAME; i++)
        if (char_is_word(name[i]) && name[i] != '_')
            out[kept++] = (char)tolower((unsigned char)name[i]);
    out[kept] = '\0';
    return kept && kept + 1 < MAX_NAME;
}

// A resource is mentioned by its whole name, or by that of the struct that holds it.
static const Slot *resource_called(const Signature *signature, const char *word, size_t length) {
    VEC_EACH (slot, &signature->slots) {
        char name[MAX_NAME];
        const char *dot = strrchr(slot->name, '.');
        if (slot->kind != SLOT_VALUE &&
            squeeze(slot->name, dot ? (size_t)(dot - slot->name) : strlen(slot->name), name) &&
            word_in(word, length, name))
            return slot;
    }
    return NULL;
}

// Splits `rest` into one core word and a few qualifiers, longest words first.
static bool read_words(const Signature *signature, const char *rest, int words_left,
                       SizeName *name) {
    if (!*rest)
        return name->kind != MEANS_NOTHING;
    for (size_t length = words_left ? strlen(rest) : 0; length; length--) {
        SizeName tried = *name;
        for (size_t i = 0; !tried.kind && i < COUNT_OF(cores); i++)
            tried.kind = word_in(rest, length, cores[i].words) ? cores[i].kind : MEANS_NOTHING;
        if (tried.kind != name->kind &&
            read_words(signature, rest + length, words_left - 1, &tried)) {
            *name = tried;
            return true;
        }
        tried = *name;
        const Slot *owner = resource_called(signature, rest, length);
        bool qualifies = owner != NULL;
        tried.owner = owner ? owner : tried.owner;
        for (Side side = SIDE_EITHER; side <= SIDE_OUTPUT; side++) {
            // A lone letter qualifies only in front: imgw and iw, but not wi.
            if (word_in(rest, length, side_words[side]) && (length > 1 || !name->kind)) {
                qualifies = true;
                tried.side = side ? side : tried.side;
            }
        }
        if (qualifies && read_words(signature, rest + length, words_left - 1, &tried)) {
            *name = tried;
            return true;
        }
    }
    return false;
}

// size.x, dims.y, or a member of any dim3.
static SizeName read_vector_member(const Signature *signature, const Slot *slot) {
    const char *dot = strrchr(slot->name, '.');
    char stem[MAX_NAME];
    SizeName name = {0};
    if (!dot || !string_in(dot + 1, "x y z") ||
        !squeeze(slot->name, (size_t)(dot - slot->name), stem))
        return name;
    bool is_size = string_in(stem, "dim dims dimensions shape extent res resolution") ||
                   (read_words(signature, stem, 4, &name) && name.kind == MEANS_COUNT) ||
                   (string_ends(slot->spelling, "dim3") && !strstr(stem, "block") &&
                    !strstr(stem, "off") && !strstr(stem, "tile"));
    name.kind = is_size ? MEANS_WIDTH + (SizeKind)(dot[1] - 'x') : MEANS_NOTHING;
    return name;
}

static bool has_slot(const Signature *signature, const char *name) {
    VEC_EACH (slot, &signature->slots) {
        char squeezed[MAX_NAME];
        if (squeeze(slot->name, strlen(slot->name), squeezed) && string_is(squeezed, name))
            return true;
    }
    return false;
}

// sw, sh, dw and dh, as a set: alone, sh may be a shift.
static SizeName read_initials(const Signature *signature, const char *name) {
    if (!string_in(name, "sw sh dw dh") || !has_slot(signature, "sw") ||
        !(has_slot(signature, "sh") || has_slot(signature, "dw")))
        return (SizeName){0};
    return (SizeName){name[1] == 'w' ? MEANS_WIDTH : MEANS_HEIGHT,
                      name[0] == 's' ? SIDE_INPUT : SIDE_OUTPUT, NULL};
}

// img_row and img_col, as a pair: a row alone is more likely an index.
static SizeName read_singular(const Signature *signature, const char *name) {
    char plural_name[MAX_NAME + 1], partner[MAX_NAME];
    int stem = (int)strlen(name) - 3;
    SizeName size = {0};
    if (stem < 1 || !string_in(name + stem, "row col"))
        return size;
    snprintf(partner, sizeof partner, "%.*s%s", stem, name, name[stem] == 'r' ? "col" : "row");
    snprintf(plural_name, sizeof plural_name, "%ss", name);
    bool is_whole = word_in(name, (size_t)stem, "img image num n total");
    return is_whole && has_slot(signature, partner) && read_words(signature, plural_name, 4, &size)
               ? size
               : (SizeName){0};
}

// These endings mean a row's distance whatever comes before; the address tells whose it is.
static bool ends_as_pitch(const char *name) {
    static const char *const endings[] = {"widthstep", "linesize", "pitch", "rowstride", "rowstep"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (string_ends(name, endings[i]))
            return true;
    return false;
}

SizeName size_name_read(const Signature *signature, const Slot *slot) {
    char squeezed[MAX_NAME];
    if (slot->kind != SLOT_VALUE || !slot->named || slot->count != 1 ||
        slot->format.channels != 1 || string_ends(slot->spelling, "bool") ||
        !squeeze(slot->name, strlen(slot->name), squeezed))
        return (SizeName){0};
    SizeName name = read_vector_member(signature, slot);
    name = name.kind ? name : read_initials(signature, squeezed);
    name = name.kind ? name : read_singular(signature, squeezed);
    if (!name.kind && !read_words(signature, squeezed, 4, &name))
        name = (SizeName){.kind = ends_as_pitch(squeezed) ? MEANS_PITCH : MEANS_NOTHING};
    // A float called w or h is as likely a weight or a step.
    if (sample_is_float(slot->format.type) && !strstr(squeezed, "width") &&
        !strstr(squeezed, "height"))
        return (SizeName){0};
    return name;
}
