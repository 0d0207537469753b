#include "plan/expression.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *whole, *at;
    const Names *names;
    const Budget *budget;
    Division division;
    bool x_separates;
    unsigned depth;
    Error *err;
} Reader;

typedef struct {
    Number value;
    bool is_integer;
} Operand;

static char peek(Reader *r) {
    r->at += strspn(r->at, " \t");
    return *r->at;
}

static bool fail_syntax(Reader *r) {
    return FAIL(r->err, STATUS_USAGE,
                "'%s' is not a number or arithmetic: it %s%.20s%s" REMEDY
                "use numbers, + - * / %% and brackets, as in (width+1)/2",
                r->whole, *r->at ? "goes wrong at '" : "ends too soon", r->at, *r->at ? "'" : "");
}

static bool read_number(Reader *r, Operand *result) {
    char *end;
    bool hex = r->at[0] == '0' && (r->at[1] | 0x20) == 'x';
    if (hex && r->x_separates) {
        *result = (Operand){0, true};
        r->at++;
        return true;
    }
    result->value = strtold(r->at, &end);
    if (end == r->at)
        return fail_syntax(r);
    result->is_integer = strcspn(r->at, hex ? ".pP" : ".eE") >= (size_t)(end - r->at);
    // Rounded once, to a double, as a compiler would.
    if (!result->is_integer && fabsl(result->value) <= sample_highest(SAMPLE_F64))
        result->value = strtod(r->at, NULL);
    r->at = end + (*end == 'f' && !char_is_word(end[1]));
    return true;
}

static bool read_name(Reader *r, Operand *result) {
    static const struct {
        const char *name;
        Number value;
    } constants[] = {{"true", 1}, {"false", 0}, {"pi", M_PI}, {"inf", INFINITY}, {"nan", NAN}};
    char name[256];
    size_t length = 0;
    if (*r->at == '@')
        name[length++] = *r->at++;
    while (length + 1 < sizeof name && (char_is_word(*r->at) || (*r->at && strchr(".:[]", *r->at))))
        name[length++] = *r->at++;
    name[length] = '\0';
    bool found = r->names && r->names->lookup(r->names->context, name, &result->value, r->err);
    for (size_t i = 0; !found && r->err->status == STATUS_OK && i < COUNT_OF(constants); i++) {
        found = string_is(name, constants[i].name);
        result->value = constants[i].value;
    }
    result->is_integer = found && result->value == truncl(result->value);
    return found || FAIL(r->err, STATUS_USAGE,
                         "'%s' is not a number or a known name" REMEDY "use a number%s%s", name,
                         r->names ? ", or arithmetic over " : "", r->names ? r->names->known : "");
}

static bool read_sum(Reader *r, Operand *result);

static bool read_factor(Reader *r, Operand *result) {
    char first = peek(r);
    if (char_is_digit(first) || first == '.')
        return read_number(r, result);
    if (char_is_word(first) || first == '@')
        return read_name(r, result);
    if (!first || !strchr("(+-", first))
        return fail_syntax(r);
    if (++r->depth > limit_get(r->budget, LIMIT_NESTING))
        return limit_fail(r->budget, LIMIT_NESTING, r->err, "'%.20s...' nests", r->whole);
    r->at++;
    if (!(first == '(' ? read_sum(r, result) : read_factor(r, result)))
        return false;
    if (first == '(' && peek(r) != ')')
        return fail_syntax(r);
    r->at += first == '(';
    r->depth--;
    result->value = first == '-' ? -result->value : result->value;
    return true;
}

static bool read_product(Reader *r, Operand *result) {
    if (!read_factor(r, result))
        return false;
    while (peek(r) && strchr("*/%", *r->at)) {
        char operation = *r->at++;
        Operand right = {0};
        if (!read_factor(r, &right))
            return false;
        if (operation != '*' && right.value == 0)
            return FAIL(r->err, STATUS_USAGE, "'%s' divides by zero" REMEDY "check the divisor",
                        r->whole);
        result->is_integer &= right.is_integer;
        if (operation == '*')
            result->value *= right.value;
        else if (operation == '%')
            result->value = fmodl(result->value, right.value);
        else if (result->is_integer && r->division != DIVIDE_EXACTLY)
            result->value =
                (r->division == DIVIDE_UP ? ceill : truncl)(result->value / right.value);
        else
            result->value /= right.value;
    }
    return true;
}

static bool read_sum(Reader *r, Operand *result) {
    if (!read_product(r, result))
        return false;
    while (peek(r) == '+' || *r->at == '-') {
        bool subtracts = *r->at++ == '-';
        Operand right = {0};
        if (!read_product(r, &right))
            return false;
        result->value += subtracts ? -right.value : right.value;
        result->is_integer &= right.is_integer;
    }
    return true;
}

bool expression_evaluate(const Budget *budget, const char *text, const Names *names,
                         Division division, Number *value, Error *err) {
    Reader r = {.whole = text,
                .at = text,
                .names = names,
                .budget = budget,
                .division = division,
                .err = err};
    Operand result = {0};
    if (!read_sum(&r, &result) || (peek(&r) && !fail_syntax(&r)))
        return false;
    *value = result.value;
    return true;
}

bool expression_triple(const Budget *budget, const char *text, const Names *names,
                       Division division, uint32_t values[3], size_t *given, Error *err) {
    Reader r = {.whole = text,
                .at = text,
                .names = names,
                .budget = budget,
                .division = division,
                .x_separates = true,
                .err = err};
    size_t count = 0;
    values[0] = values[1] = values[2] = 1;
    do {
        Operand side = {0};
        r.at += count > 0;
        if (!read_sum(&r, &side))
            return false;
        Number whole = division == DIVIDE_UP ? ceill(side.value) : floorl(side.value);
        if (!(whole >= 1 && whole <= INT32_MAX))
            return FAIL(err, STATUS_USAGE, "'%s' gives %Lg" REMEDY "each side must be from 1 to %d",
                        text, side.value, INT32_MAX);
        values[count++] = (uint32_t)whole;
    } while (count < 3 && peek(&r) && strchr(",xX", *r.at));
    if (given)
        *given = count;
    return !peek(&r) || fail_syntax(&r);
}
