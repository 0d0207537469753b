#include "ptx/debug_facts.h"

#include "base/checked.h"
#include "ptx/demangle.h"
#include "ptx/dwarf.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_TYPE_DEPTH = 24, MAX_STRUCT_ARRAY = 16, MAX_FIELDS = 4096, MAX_STEPS = 1 << 16 };

typedef const DwarfEntry *Type;

static bool is_alias(Type type) {
    return type->tag == TAG_TYPEDEF || type->tag == TAG_CONST || type->tag == TAG_VOLATILE ||
           type->tag == TAG_RESTRICT;
}

static bool is_record(Type type) {
    return type->tag == TAG_STRUCTURE || type->tag == TAG_CLASS || type->tag == TAG_UNION;
}

static bool is_pointer(Type type) {
    return type->tag == TAG_POINTER || type->tag == TAG_REFERENCE;
}

static bool is_data_member(const DwarfEntry *entry) {
    return entry->tag == TAG_INHERITANCE || (entry->tag == TAG_MEMBER && entry->has_member_offset);
}

static Type underlying(Type type) {
    for (int depth = 0; type && is_alias(type); depth++)
        type = depth < MAX_TYPE_DEPTH ? type->type : NULL;
    return type;
}

static bool is_called(Type type, const char *names) {
    for (int depth = 0; type && depth < MAX_TYPE_DEPTH; depth++) {
        if (type->name && string_in(type->name, names))
            return true;
        type = is_alias(type) ? type->type : NULL;
    }
    return false;
}

static size_t array_length(Type array) {
    size_t length = 1;
    for (const DwarfEntry *range = array->first_child; range; range = range->next_sibling)
        length = size_mul(length, range->count);
    return length;
}

static size_t type_size(Type type, int depth) {
    type = underlying(type);
    if (!type || depth > MAX_TYPE_DEPTH)
        return 0;
    if (type->tag == TAG_ARRAY)
        return size_mul(array_length(type), type_size(type->type, depth + 1));
    return is_pointer(type) ? 8 : type->byte_size;
}

static const char *spell(Arena *arena, Type type, int depth) {
    if (!type || depth > MAX_TYPE_DEPTH)
        return "void";
    if (type->name && !is_pointer(type))
        return type->name;
    const char *inner = spell(arena, type->type, depth + 1);
    if (is_pointer(type))
        return arena_printf(arena, "%s *", inner);
    if (type->tag == TAG_ARRAY)
        return arena_printf(arena, "%s[%zu]", inner, array_length(type));
    if (type->tag == TAG_CONST && !string_ends(inner, "*"))
        return arena_printf(arena, "const %s", inner);
    return is_alias(type) ? inner : "struct";
}

static SampleType scalar_type(Type type) {
    if (is_called(type, "__half __half_raw"))
        return SAMPLE_F16;
    if (type->tag == TAG_ENUMERATION)
        return sample_integer(type->byte_size, true);
    if (type->tag != TAG_BASE)
        return SAMPLE_NONE;
    if (type->encoding == ENCODING_FLOAT)
        return sample_float(type->byte_size);
    return sample_integer(type->byte_size, type->encoding == ENCODING_SIGNED ||
                                               type->encoding == ENCODING_SIGNED_CHAR);
}

typedef struct {
    Arena *arena;
    Declaration *declaration;
    size_t steps;
} Flattener;

// Each level of a type multiplies its members, so depth alone does not bound the work.
static bool is_spent(const Flattener *f) {
    return f->steps > MAX_STEPS || f->declaration->fields.count > MAX_FIELDS;
}

static bool may_enter(Flattener *f, Type type, int depth) {
    f->steps++;
    return type && depth <= MAX_TYPE_DEPTH && !is_spent(f);
}

// The one scalar type that everything inside `type` has, or SAMPLE_NONE.
static SampleType uniform_type(Flattener *f, Type type, int depth) {
    type = underlying(type);
    if (!may_enter(f, type, depth) || is_called(type, "__nv_bfloat16"))
        return SAMPLE_NONE;
    if (type->tag == TAG_ARRAY)
        return uniform_type(f, type->type, depth + 1);
    SampleType found = scalar_type(type);
    if (found != SAMPLE_NONE || !is_record(type))
        return found;
    for (const DwarfEntry *member = type->first_child; member; member = member->next_sibling) {
        if (!is_data_member(member))
            continue;
        SampleType inner =
            member->bit_size ? SAMPLE_NONE : uniform_type(f, member->type, depth + 1);
        if (inner == SAMPLE_NONE || (found != SAMPLE_NONE && inner != found))
            return SAMPLE_NONE;
        found = inner;
    }
    return found;
}

// The compiler gives no members for a struct that is only pointed to, as where the pointer is cast.
static Format vector_by_name(Arena *arena, Type type) {
    static const char *const stems[] = {"uchar", "char", "ushort", "short",
                                        "uint",  "int",  "float",  "double"};
    static const SampleType samples[] = {SAMPLE_U8,  SAMPLE_I8,  SAMPLE_U16, SAMPLE_I16,
                                         SAMPLE_U32, SAMPLE_I32, SAMPLE_F32, SAMPLE_F64};
    type = underlying(type);
    if (!type || !is_record(type) || type->first_child || !type->name)
        return (Format){0};
    size_t length = strcspn(type->name, "1234");
    int stem = string_index(arena_strndup(arena, type->name, length), stems, COUNT_OF(stems));
    return stem >= 0 && strlen(type->name) == length + 1
               ? (Format){samples[stem], (uint32_t)(type->name[length] - '0')}
               : (Format){0};
}

// A number, or up to four alike. Anything longer counts as a run of single numbers.
static Format element_format(Flattener *f, Type type) {
    SampleType sample = uniform_type(f, type, 0);
    if (sample == SAMPLE_NONE)
        return vector_by_name(f->arena, type);
    size_t channels = type_size(type, 0) / sample_size(sample);
    return (Format){sample, channels >= 1 && channels <= 4 ? (uint32_t)channels : 1};
}

static void flatten(Flattener *f, Type declared, Field field, int depth);

static void flatten_record(Flattener *f, Type record, Field whole, int depth) {
    bool is_vector = element_format(f, record).channels > 1;
    for (const DwarfEntry *member = record->first_child; member; member = member->next_sibling) {
        if (!is_data_member(member))
            continue;
        Field field = whole;
        field.offset = size_add(whole.offset, member->member_offset);
        field.spelling = is_vector ? whole.spelling : NULL;
        // The compiler shows a base class as a member called __b_ and its name.
        if (member->tag == TAG_MEMBER && member->name && !string_starts(member->name, "__b_"))
            field.name = arena_printf(f->arena, "%s.%s", whole.name, member->name);
        flatten(f, member->type, field, depth + 1);
        if (record->tag == TAG_UNION)
            break;
    }
}

static bool flatten_array(Flattener *f, Type array, Field *field, int depth) {
    size_t length = array_length(array), step = type_size(array->type, 0);
    Type element = underlying(array->type);
    field->format = element_format(f, element);
    bool numbers = field->format.type != SAMPLE_NONE &&
                   !is_called(array->type, "cudaTextureObject_t cudaSurfaceObject_t");
    if (numbers || length > MAX_STRUCT_ARRAY) {
        field->count = MAX(type_size(array, 0) / MAX(format_size(field->format), 1), 1);
        return false;
    }
    for (size_t i = 0; i < length; i++) {
        Field item = {.parameter = field->parameter,
                      .offset = size_add(field->offset, size_mul(i, step)),
                      .name = arena_printf(f->arena, "%s[%zu]", field->name, i)};
        flatten(f, array->type, item, depth + 1);
    }
    return true;
}

static bool has_bit_fields(Type record) {
    for (const DwarfEntry *member = record->first_child; member; member = member->next_sibling)
        if (member->bit_size)
            return true;
    return false;
}

static void flatten(Flattener *f, Type declared, Field field, int depth) {
    Type type = underlying(declared);
    if (!may_enter(f, type, depth))
        return;
    field.count = 1;
    field.format = (Format){0};
    if (!field.spelling)
        field.spelling = spell(f->arena, declared, 0);
    if (is_called(declared, "cudaTextureObject_t CUtexObject texture")) {
        field.kind = FIELD_TEXTURE;
    } else if (is_called(declared, "cudaSurfaceObject_t CUsurfObject surface")) {
        field.kind = FIELD_SURFACE;
    } else if (is_pointer(type)) {
        field.kind = FIELD_POINTER;
        field.format = element_format(f, type->type);
    } else if (type->tag == TAG_ARRAY) {
        if (flatten_array(f, type, &field, depth))
            return;
    } else if (scalar_type(type) != SAMPLE_NONE) {
        field.format = (Format){scalar_type(type), 1};
    } else if (is_record(type) && !has_bit_fields(type) && !is_called(type, "__nv_bfloat16")) {
        flatten_record(f, type, field, depth);
        return;
    } else {
        field.count = MAX(type_size(type, 0), 1); // bytes of no known type
    }
    VEC_ADD(f->arena, &f->declaration->fields, field);
}

typedef struct {
    DwarfEntries entries;
    Map functions, variables; // from a symbol to the first entry that has it
} DebugIndex;

static DebugIndex index_entries(Arena *arena, const PtxModule *debug) {
    DebugIndex index = {0};
    for (size_t i = dwarf_read(arena, debug, &index.entries) ? index.entries.count : 0; i--;) {
        const DwarfEntry *entry = &index.entries.items[i];
        const char *symbol = entry->linkage_name ? entry->linkage_name : entry->name;
        bool is_variable = entry->tag == TAG_VARIABLE && (entry->linkage_name || entry->depth == 1);
        if (symbol && (is_variable || entry->tag == TAG_SUBPROGRAM))
            map_put(arena, is_variable ? &index.variables : &index.functions, symbol,
                    strlen(symbol), i);
    }
    return index;
}

static const DwarfEntry *find_entry(const DebugIndex *index, const Map *map, const char *symbol) {
    size_t place;
    return map_get(map, symbol, strlen(symbol), &place) ? &index->entries.items[place] : NULL;
}

static void describe_parameters(Arena *arena, const DwarfEntry *entry, const PtxFunction *function,
                                Declaration *kernel) {
    Flattener flattener = {arena, kernel, 0};
    uint32_t index = 0;
    for (const DwarfEntry *child = entry->first_child; child; child = child->next_sibling) {
        if (child->tag != TAG_PARAMETER)
            continue;
        // Facts that disagree with the PTX would bind the wrong bytes: better none.
        if (index == function->parameters.count ||
            type_size(child->type, 0) != function->parameters.items[index]->size) {
            kernel->fields.count = 0;
            return;
        }
        const char *name = child->name && !string_starts(child->name, "__T")
                               ? child->name
                               : arena_printf(arena, "%u", index);
        flatten(&flattener, child->type, (Field){.parameter = index++, .name = name}, 0);
    }
    if (index != function->parameters.count || is_spent(&flattener))
        kernel->fields.count = 0;
}

// Each source file is read once, for all of its kernels.
static void gather_defaults(Arena *arena, const PtxModule *debug, const DebugIndex *index,
                            SourceLookup *lookup, void *context, Facts *facts) {
    KernelLines *kernels = arena_array(arena, debug->files.count, sizeof *kernels);
    VEC_EACH (kernel, &facts->declarations) {
        const DwarfEntry *entry = find_entry(index, &index->functions, kernel->symbol);
        size_t file;
        if (kernels && entry && ptx_find_file(debug, (uint32_t)entry->file, &file))
            VEC_ADD(arena, &kernels[file], (KernelLine){(uint32_t)entry->line, &kernel->defaults});
    }
    for (size_t i = 0; kernels && i < debug->files.count; i++) {
        const char *source = kernels[i].count ? lookup(context, debug->files.items[i]) : NULL;
        if (source)
            facts_read_defaults(arena, source, &kernels[i]);
    }
}

void debug_facts_gather(Arena *arena, const PtxModule *debug, SourceLookup *lookup, void *context,
                        Facts *facts) {
    DebugIndex index = index_entries(arena, debug);
    VEC_EACH (each, &debug->functions) {
        const PtxFunction *function = *each;
        if (!function->is_entry || !function->is_defined)
            continue;
        Declaration kernel = {
            true, function->name, demangle(arena, function->name).full, NULL, {0}};
        const DwarfEntry *entry = find_entry(&index, &index.functions, function->name);
        if (entry)
            describe_parameters(arena, entry, function, &kernel);
        VEC_ADD(arena, &facts->declarations, kernel);
    }
    gather_defaults(arena, debug, &index, lookup, context, facts);
    VEC_EACH (each, &debug->variables) {
        const PtxVariable *variable = *each;
        if (variable->owner || (variable->space != SPACE_GLOBAL && variable->space != SPACE_CONST))
            continue;
        const DwarfEntry *entry = find_entry(&index, &index.variables, variable->name);
        if (!entry && variable->type < PTX_TEXREF)
            continue;
        Declaration declaration = {.symbol = variable->name,
                                   .name = demangle(arena, variable->name).name};
        Flattener flattener = {arena, &declaration, 0};
        if (variable->type < PTX_TEXREF && type_size(entry->type, 0) == variable->size)
            flatten(&flattener, entry->type, (Field){.name = declaration.name}, 0);
        if (is_spent(&flattener))
            declaration.fields.count = 0;
        VEC_ADD(arena, &facts->declarations, declaration);
    }
}

// The first part of a mangled name in `text` that starts with `mark`, its length included; or
// empty.
static Bytes marked_part(const char *text, const char *mark) {
    for (const char *at = text; (at = strstr(at, mark)); at++) {
        // Such a part has under a hundred letters, and a name that ends in digits may come before
        // it.
        size_t length = at - text >= 2 && char_is_digit(at[-2]) ? strtoul(at - 2, NULL, 10) : 0;
        if (length > strlen(mark) && strnlen(at, length) == length)
            return (Bytes){(const uint8_t *)at - 2, length + 2};
    }
    return (Bytes){0};
}

void debug_facts_rename(Arena *arena, const char *ptx, Facts *facts) {
    static const char *const marks[] = {"_GLOBAL__N__", "_INTERNAL_"};
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        Bytes real = marked_part(ptx, marks[i]);
        VEC_EACH (declaration, &facts->declarations) {
            Text symbol = {.arena = arena};
            const char *rest = declaration->symbol;
            for (Bytes own; real.size && (own = marked_part(rest, marks[i])).size;) {
                text_append(&symbol, rest, (size_t)((const char *)own.data - rest));
                text_append(&symbol, real.data, real.size);
                rest = (const char *)own.data + own.size;
            }
            text_puts(&symbol, rest);
            declaration->symbol = text_string(&symbol);
        }
    }
}
