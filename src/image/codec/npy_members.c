#include "image/codec/npy_members.h"

#include "base/checked.h"

#include <stdlib.h>
#include <string.h>

enum { DEEPEST = 16 };

static bool accept_char(const char **at, char c) {
    *at += strspn(*at, " ");
    bool is_there = **at == c;
    *at += is_there;
    return is_there;
}

// Gives the start of its contents, or NULL.
static const char *take_string(const char **at) {
    if (!accept_char(at, '\'') && !accept_char(at, '"'))
        return NULL;
    const char *start = *at;
    while (**at && **at != start[-1])
        *at += **at == '\\' && (*at)[1] ? 2 : 1;
    return accept_char(at, start[-1]) ? start : NULL;
}

static bool parse_scalar(const char *text, NpyMembers *member) {
    if (!text || !strchr("<>|=", text[0]) || !text[1] || !strchr("fiubcSUVmM", text[1]) ||
        !char_is_digit(text[2]))
        return false;
    size_t size = size_mul(strtoul(text + 2, NULL, 10), text[1] == 'U' ? 4 : 1);
    SampleType type = text[1] == 'f'                ? sample_float(size)
                      : text[1] == 'b' && size == 1 ? SAMPLE_BOOL
                      : strchr("iu", text[1])       ? sample_integer(size, text[1] == 'i')
                                                    : SAMPLE_NONE;
    *member = (NpyMembers){.size = size,
                           .count = 1,
                           .type = type,
                           .are_alike = type != SAMPLE_NONE,
                           .is_big_endian = text[0] == '>'};
    return true;
}

static bool parse_repeats(const char **at, NpyMembers *member) {
    if (!accept_char(at, ',') || !accept_char(at, '('))
        return true;
    while (!accept_char(at, ')')) {
        char *end;
        if (!char_is_digit(**at))
            return false;
        size_t times = strtoul(*at, &end, 10);
        *at = end + strspn(end, "L,");
        member->size = size_mul(member->size, times);
        member->count = size_mul(member->count, times);
    }
    return true;
}

static void include(NpyMembers *all, const NpyMembers *member) {
    if (!all->count) {
        *all = *member;
        return;
    }
    all->are_alike &= member->are_alike && member->type == all->type &&
                      member->is_big_endian == all->is_big_endian;
    all->is_big_endian |= member->is_big_endian;
    all->size = size_add(all->size, member->size);
    all->count = size_add(all->count, member->count);
}

// After its opening bracket.
static bool parse_list(const char **at, unsigned depth, NpyMembers *all) {
    *all = (NpyMembers){0};
    while (!accept_char(at, ']')) {
        NpyMembers member;
        if (depth > DEEPEST || !accept_char(at, '(') || !take_string(at) || !accept_char(at, ',') ||
            !(accept_char(at, '[') ? parse_list(at, depth + 1, &member)
                                   : parse_scalar(take_string(at), &member)) ||
            !parse_repeats(at, &member) || !accept_char(at, ')'))
            return false;
        include(all, &member);
        accept_char(at, ',');
    }
    return true;
}

bool npy_members_parse(const char *text, NpyMembers *members, Error *err) {
    const char *at = text + 1;
    if (!parse_list(&at, 0, members))
        return FAIL(err, STATUS_USAGE,
                    "the array's structs have a member that is not plain data, at '%.20s'" REMEDY
                    "leave out objects and titles",
                    at);
    members->length = (size_t)(at - text);
    return (members->size && members->size <= NPY_LARGEST_STRUCT) ||
           FAIL(err, STATUS_USAGE,
                "the array's structs are empty, or have over %d bytes" REMEDY
                "save each member as an array of its own",
                NPY_LARGEST_STRUCT);
}
