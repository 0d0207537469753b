// Writes the linked module, in an order in which every name is declared before it is used.
#include "base/checked.h"
#include "ptx/demangle.h"
#include "ptx/ptx_link.h"
#include "ptx/ptx_linker.h"
#include "ptx/ptx_needs.h"

#include <stdlib.h>
#include <string.h>

#define FACT "// ptxrun-"
#define SYSTEM_CALLS "vprintf free __assertfail " PTX_ALLOCATORS

typedef struct {
    Linker *linker;
    Text *out;
    Strings files;
} Writer;

static const char *linkage_word(const Item *item) {
    // A common variable is no longer to be merged, and needs a newer target than some have.
    static const char *const words[] = {".extern ", ".weak ", ".visible ", ".visible ", ""};
    return words[item->defines ? item->linkage : LINKAGE_EXTERN];
}

static bool is_word(Token token, const char *words) {
    return word_in(token.text, token.length, words);
}

// A few instructions have no dot, and a variable may have the name of one.
static Symbol *symbol_at(const Unit *unit, Token before, Token token) {
    Symbol *symbol = token.kind == TOKEN_WORD ? unit_symbol(unit, token.text, token.length) : NULL;
    if (!symbol || !is_word(token, "ret exit call bra trap brkpt"))
        return symbol;
    return !before.length || before.kind == TOKEN_DIRECTIVE || is_word(before, ", [ ( ) = call") ||
                   string_starts(before.text, "call.")
               ? symbol
               : NULL;
}

static bool is_provided(const Item *declaration) {
    const PtxVariable *variable = ptx_find_variable(&declaration->unit->module, declaration->name);
    return variable ? variable->space == SPACE_SHARED && !variable->size
                    : string_in(declaration->name, SYSTEM_CALLS);
}

static void check_defined(Writer *w, const Unit *user, const Symbol *symbol) {
    if (!symbol->chosen->defines && !is_provided(symbol->chosen))
        error_set(w->linker->err, STATUS_COMPILE, PTX_UNDEFINED, user->name,
                  demangle(w->linker->arena, symbol->name).full);
}

// 0 is no file's number.
static size_t file_number(const Unit *unit, Token number) {
    size_t id;
    return ptx_find_file(&unit->module, (uint32_t)strtoul(number.text, NULL, 0), &id)
               ? unit->files[id]
               : 0;
}

static void put_span(Writer *w, const Unit *unit, Span span) {
    Parser p = {.at = span.start};
    Token before = {.text = ""};
    const char *copied = span.start;
    for (parser_advance(&p); p.token.text < span.end; before = p.token, parser_advance(&p)) {
        Symbol *symbol = symbol_at(unit, before, p.token);
        if (!symbol && !(p.token.kind == TOKEN_NUMBER && is_word(before, ".loc inlined_at")))
            continue;
        text_append(w->out, copied, (size_t)(p.token.text - copied));
        copied = p.at;
        if (symbol) {
            check_defined(w, unit, symbol);
            text_puts(w->out, symbol->name);
        } else {
            text_printf(w->out, "%zu", file_number(unit, p.token));
        }
    }
    text_append(w->out, copied, (size_t)(span.end - copied));
}

static void put_header(Writer *w) {
    const Unit *newest = w->linker->units;
    uint32_t version = 0;
    Strings options = {0};
    for (const Unit *unit = newest; unit < w->linker->units + w->linker->count; unit++) {
        version = MAX(version, unit->module.version);
        // sm_90a has all of sm_90.
        if (unit->module.target > newest->module.target ||
            (unit->module.target == newest->module.target && unit->target.length &&
             !char_is_digit(unit->target.text[unit->target.length - 1])))
            newest = unit;
        VEC_EACH (option, &unit->options)
            if (string_index(*option, options.items, options.count) < 0)
                VEC_ADD(w->linker->arena, &options, *option);
    }
    text_printf(w->out, ".version %u.%u\n.target ", version / 10, version % 10);
    if (newest->target.length)
        text_append(w->out, newest->target.text, newest->target.length);
    else
        text_puts(w->out, "sm_50");
    VEC_EACH (option, &options)
        text_printf(w->out, ", %s", *option);
    text_puts(w->out, "\n.address_size 64\n\n");
}

static void number_files(Writer *w) {
    Arena *arena = w->linker->arena;
    Map numbers = {0};
    for (Unit *unit = w->linker->units; unit < w->linker->units + w->linker->count; unit++) {
        const Strings *files = &unit->module.files;
        unit->files = arena_array(arena, files->count + 1, sizeof *unit->files);
        for (size_t i = 0; unit->files && i < files->count; i++) {
            const char *path = files->items[i];
            if (map_get(&numbers, path, strlen(path), &unit->files[i]))
                continue;
            VEC_ADD(arena, &w->files, path);
            map_put(arena, &numbers, path, strlen(path), unit->files[i] = w->files.count);
        }
    }
}

static void put_files(Writer *w) {
    for (size_t i = 0; i < w->files.count; i++) {
        text_printf(w->out, ".file %zu \"", i + 1);
        for (const uint8_t *c = (const uint8_t *)w->files.items[i]; *c; c++)
            text_printf(w->out, *c < ' ' || *c > '~' || *c == '"' || *c == '\\' ? "\\%03o" : "%c",
                        *c);
        text_puts(w->out, "\"\n");
    }
}

static bool is_kept(const Item *item) {
    return !item->symbol || (item->symbol->chosen == item && (item->defines || is_provided(item)));
}

// An alias's prototype, and a system call's, is all that there is of it.
static bool has_body(const Item *function) {
    return function->whole.end[-1] == '}';
}

static void put_prototype(Writer *w, const Item *item) {
    if (!item->symbol->is_needed_early && has_body(item))
        return;
    text_puts(w->out, linkage_word(item));
    put_span(w, item->unit, item->head);
    text_puts(w->out, item->never_returns ? " .noreturn;\n" : ";\n");
}

static void put_declaration(Writer *w, const char *linkage, const Item *item, Span rest) {
    text_printf(w->out, "%s%.*s ", linkage, (int)(item->qualifiers.end - item->qualifiers.start),
                item->qualifiers.start);
    put_span(w, item->unit, rest);
    text_puts(w->out, ";\n");
}

// A variable whose value is being searched for the addresses of others.
typedef struct {
    const Item *item;
    const char *at;
} Visit;

// The next that is not yet written, or NULL.
static Symbol *next_needed(Visit *visit) {
    Parser p = {.at = visit->at};
    for (parser_advance(&p); p.token.text < visit->item->whole.end; parser_advance(&p)) {
        Symbol *symbol = symbol_at(visit->item->unit, (Token){0}, p.token);
        visit->at = p.at;
        if (symbol && symbol->chosen->kind == ITEM_VARIABLE && symbol->state != WRITTEN &&
            is_kept(symbol->chosen))
            return symbol;
    }
    return NULL;
}

// It comes after those whose addresses it holds. ptxas warns of an .extern that is defined later,
// so only a circle gets one.
static void put_variable(Writer *w, const Item *item) {
    VEC(Visit) path = {0};
    if (item->symbol->state == UNWRITTEN)
        VEC_ADD(w->linker->arena, &path, (Visit){item, item->head.end});
    while (path.count) {
        item = path.items[path.count - 1].item;
        item->symbol->state = BEING_WRITTEN;
        Symbol *needed = next_needed(&path.items[path.count - 1]);
        if (!needed) {
            put_declaration(w, linkage_word(item), item, item->whole);
            item->symbol->state = WRITTEN;
            path.count--;
        } else if (needed->state == UNWRITTEN) {
            VEC_ADD(w->linker->arena, &path, (Visit){needed->chosen, needed->chosen->head.end});
        } else if (needed != item->symbol && !needed->is_announced) {
            put_declaration(w, ".extern ", needed->chosen, needed->chosen->head);
            needed->is_announced = true;
        }
    }
    arena_release(w->linker->arena, path.items);
}

// The comments may hold a kernel's defaults.
static void put_code(Writer *w, const Item *item) {
    size_t length = (size_t)(item->comments.end - item->comments.start);
    if (!has_body(item))
        return;
    if (!memmem(item->comments.start, length, FACT, strlen(FACT)))
        text_append(w->out, item->comments.start, length);
    text_puts(w->out, linkage_word(item));
    put_span(w, item->unit, item->whole);
    text_putc(w->out, '\n');
}

static void put_whole(Writer *w, const Item *item) {
    put_span(w, item->unit, item->whole);
    text_putc(w->out, '\n');
}

static void put_each(Writer *w, ItemKind kind, void (*put)(Writer *w, const Item *item)) {
    for (const Unit *unit = w->linker->units; unit < w->linker->units + w->linker->count; unit++)
        VEC_EACH (item, &unit->items)
            if (item->kind == kind && is_kept(item))
                put(w, item);
}

static void put_strings(Writer *w) {
    for (const Unit *unit = w->linker->units; unit < w->linker->units + w->linker->count; unit++) {
        if (!ptx_find_section(&unit->module, ".debug_str"))
            continue;
        text_puts(w->out, ".section .debug_str\n{");
        put_each(w, ITEM_STRINGS, put_whole);
        text_puts(w->out, "}\n");
        return;
    }
}

// Some lines name a symbol, right after their key.
static void put_facts(Writer *w, const Unit *unit) {
    const char *text = unit->text;
    for (const char *line = strstr(text, FACT); line; line = strstr(line + 1, FACT)) {
        if (line != text && line[-1] != '\n')
            continue;
        const char *key = line + strlen(FACT), *end = strchrnul(key, '\n');
        size_t length = strcspn(key, " \n");
        const char *name = key + length + (key[length] == ' '),
                   *rest = name + strcspn(name, " :\n");
        const Symbol *symbol = word_in(key, length, "kernel variable sampler")
                                   ? unit_symbol(unit, name, (size_t)(rest - name))
                                   : NULL;
        text_append(w->out, line, (size_t)((symbol ? name : rest) - line));
        text_printf(w->out, "%s%.*s\n", symbol ? symbol->name : "", (int)(end - rest), rest);
    }
}

bool linker_write(Linker *linker, Text *out) {
    Writer *w = &(Writer){.linker = linker, .out = out};
    number_files(w);
    if (!arena_check(linker->arena, linker->err))
        return false;
    put_header(w);
    put_each(w, ITEM_FUNCTION, put_prototype);
    put_each(w, ITEM_VARIABLE, put_variable);
    put_each(w, ITEM_FUNCTION, put_code);
    put_each(w, ITEM_DIRECTIVE, put_whole);
    put_files(w);
    put_strings(w);
    for (size_t i = 0; i < linker->count; i++)
        put_facts(w, &linker->units[i]);
    return linker->err->status == STATUS_OK;
}
