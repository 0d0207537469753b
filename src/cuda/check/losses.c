#include "cuda/check/losses.h"

#include "base/checked.h"

// Fewer may be one value out of several, such as a sum.
enum { FEWEST_SHORT_BYTES = 17, SIZE_OF_VECTOR = 24 };

#define IN_BYTES "sizes and widths are in bytes: multiply by %zu"

const char *shape_name(Arena *arena, const int64_t sides[3]) {
    Text text = {.arena = arena};
    for (size_t i = 0; i < (sides[2] != 1 ? 3U : sides[1] != 1 ? 2U : 1U); i++)
        text_printf(&text, "%s%jd", i ? "x" : "", (intmax_t)sides[i]);
    return text_string(&text);
}

static const char *gap_remedy(Arena *arena, const Gap *gap) {
    for (size_t axis = 0; axis < 3; axis++) {
        if (gap->needed[axis] == 1 && gap->grid[axis] > 1)
            return arena_printf(arena,
                                "the kernel has no use for the %u along the grid's %c, which may "
                                "belong in the block",
                                gap->grid[axis], "xyz"[axis]);
    }
    for (size_t axis = 1; axis < 3; axis++)
        if (gap->offsets[axis] >= 0 && !gap->is_rounded &&
            (gap->block[axis] == 1 || (axis == 2 && gap->grid[axis] == 1)))
            return arena_printf(arena, "the %s's %c is 1, as it is unless dim3(...) gives it",
                                gap->block[axis] == 1 ? "block" : "grid", "xyz"[axis]);
    bool is_swapped = !gap->is_rounded && gap->grid[0] != gap->grid[1] &&
                      (int64_t)gap->grid[1] * gap->block[0] >= gap->needed[0] &&
                      (int64_t)gap->grid[0] * gap->block[1] >= gap->needed[1];
    return is_swapped            ? "the grid's x and y are swapped"
           : gap->counts_threads ? "round each side up, as (n + block - 1) / block"
                                 : "divide each side by what one block covers, and round up";
}

// "48x80 of 70x45", or "64x1 of 64x32".
static const char *gap_cover(Arena *arena, const Gap *gap, const int64_t covered[3]) {
    Text text = {.arena = arena};
    size_t axes = covered[2] > 1 || gap->needed[2] > 1   ? 3
                  : covered[1] > 1 || gap->needed[1] > 1 ? 2
                                                         : 1;
    for (size_t i = 0; i < 2 * axes; i++)
        text_printf(&text, "%s%jd",
                    i == axes ? " of "
                    : i       ? "x"
                              : "",
                    (intmax_t)(i < axes ? covered[i] : gap->needed[i - axes]));
    return text_string(&text);
}

void tell_gap(const Allocation *allocation, const Shortfall *shortfall, bool is_of_reads) {
    const Gap *gap = &shortfall->gap;
    bool is_likely = is_of_reads ? gap->is_rounded : gap->is_guarded || gap->is_rounded;
    if (!is_likely && (gap->is_excusable || shortfall->reader || error_was_told()))
        return;
    Arena scratch = {0};
    Text part = {.arena = &scratch};
    int64_t covered[3], blocks[3];
    for (size_t axis = 0; axis < 3; axis++) {
        int64_t last = gap->needed[axis] - 1;
        covered[axis] = (int64_t)gap->grid[axis] * gap->block[axis];
        blocks[axis] = last / gap->block[axis] + 1;
        if (gap->offsets[axis] >= 0 && gap->counts_threads)
            text_join(&part, ", and ",
                      arena_printf(&scratch, "%c from %jd to %jd", "xyz"[axis],
                                   (intmax_t)covered[axis], (intmax_t)last));
        else if (gap->offsets[axis] >= 0 && !part.length)
            text_printf(&part, "the last tiles, which hold byte %jd,",
                        (intmax_t)gap->offsets[axis]);
    }
    Origin use = shortfall->used;
    tell_at(
        shortfall->launched, is_likely && !gap->is_excusable ? SEVERITY_ERROR : SEVERITY_WARNING,
        "grid",
        "the grid is too small: with %s block%s of %s threads%s, '%s' never %s %s in %s%s" REMEDY
        "%s: a grid of %s covers it%s",
        SHAPE_NAME(&scratch, gap->grid),
        gap->grid[0] == 1 && gap->grid[1] == 1 && gap->grid[2] == 1 ? "" : "s",
        SHAPE_NAME(&scratch, gap->block),
        gap->counts_threads
            ? arena_printf(&scratch, ", which cover %s", gap_cover(&scratch, gap, covered))
            : "",
        shortfall->kernel, is_of_reads ? "reads" : "writes", text_string(&part),
        allocation_name(&scratch, allocation),
        shortfall->reader
            ? arena_printf(&scratch, ", which '%s' reads at %s", shortfall->reader, use.site)
        : use.call ? arena_printf(&scratch, ", which " ORIGIN " copies", ORIGIN_PARTS(use))
                   : "",
        gap_remedy(&scratch, gap), shape_name(&scratch, blocks),
        gap->is_guarded ? "" : "; the kernel then needs a bounds test");
    arena_free(&scratch);
}

void tell_if_strides_differ(const Allocation *allocation, size_t stride, size_t element) {
    const Contents *contents = &allocation->contents;
    size_t pitch = allocation->pitch, row = allocation->row;
    if (allocation->home == HOME_ARRAY || allocation->rows < 2 || !stride || !contents->stride ||
        (stride == pitch) == (contents->stride == pitch))
        return;
    bool is_readers = stride != pitch;
    size_t wrong = is_readers ? stride : contents->stride, scaled = size_mul(wrong, element);
    if (wrong != row && scaled != row && scaled != pitch)
        return;
    Origin culprit = is_readers ? call_origin() : contents->strided,
           other = is_readers ? contents->strided : call_origin();
    Arena scratch = {0};
    tell_at(
        culprit, SEVERITY_ERROR, "pitch",
        "%s takes the rows of %s to be %zu bytes apart, which is %s; its pitch is %zu, and %s at "
        "%s %s by that" REMEDY "%s",
        origin_noun(culprit), allocation_name(&scratch, allocation), wrong,
        wrong == row    ? "their width"
        : scaled == row ? "their width in elements"
                        : "the pitch in elements",
        pitch, origin_noun(other), other.site, is_readers ? "wrote them" : "reads them",
        origin_is_launch(culprit)
            ? "pass the pitch that the allocation gave, and find a row at (char *)base + y * "
              "pitch"
        : strstr(culprit.call, "2D") || strstr(culprit.call, "3D")
            ? "give the pitch that the allocation gave on the device's side; the destination's "
              "comes first"
            : "use a 2D copy, with the pitch that the allocation gave on the device's side");
    arena_free(&scratch);
}

static bool is_short_by(const Allocation *allocation, const Transfers *transfers, size_t element,
                        size_t end) {
    size_t whole = size_mul(transfers->bytes, element);
    return element > 1 && whole && !transfers->is_scattered &&
           (whole == allocation_payload(allocation) || whole == end);
}

void tell_if_unfilled(const Allocation *allocation, const KernelAccess *access,
                      const char *kernel) {
    const Contents *contents = &allocation->contents;
    const Transfers *given = contents->copied.end ? &contents->copied : &contents->set;
    size_t filled = MAX(contents->set.end, contents->copied.end);
    Arena scratch = {0};
    const char *name = allocation_name(&scratch, allocation), *launch = call_origin().site;
    // The rest may have been cleared on purpose.
    bool is_padded = given != &contents->set && contents->set.bytes < contents->set.end;
    if ((!access->end || access->end > given->end) && access->end <= allocation->size &&
        !is_padded && is_short_by(allocation, given, access->element, access->end)) {
        tell_at(given->last,
                given->end == filled && (access->end || access->is_both) ? SEVERITY_ERROR
                                                                         : SEVERITY_WARNING,
                "size",
                "%s fills %zu of the %zu bytes of %s that '%s' uses at %s: it is short by the "
                "element's size, %zu" REMEDY IN_BYTES,
                given->last.call, given->bytes, given->bytes * access->element, name, kernel,
                launch, access->element, access->element);
    } else if (access->needs_contents && !filled && contents->fetched_blank.call) {
        tell_at(contents->fetched_blank, SEVERITY_ERROR, "direction",
                "%s copies from %s before anything has written it, and '%s' then reads it, still "
                "empty, at %s" REMEDY
                "to upload, copy from the host to the device: the destination comes first",
                contents->fetched_blank.call, name, kernel, launch);
    } else if (!access->end && access->is_both && filled == sizeof(void *) &&
               allocation->size > 8 * filled) {
        tell_at(given->last, SEVERITY_WARNING, "size",
                "%s fills only 8 bytes of %s, and '%s' adds to it at %s" REMEDY
                "give the size in bytes; sizeof a pointer is not that of its data",
                given->last.call, name, kernel, launch);
    } else if (access->needs_contents && !error_was_told() && filled <= access->end / 2) {
        TELL(filled && filled <= SIZE_OF_VECTOR && access->end > 8 * filled ? SEVERITY_ERROR
                                                                            : SEVERITY_WARNING,
             "never-written", "'%s' reads %s, %s" REMEDY "%s", kernel, name,
             filled ? arena_printf(&scratch, "up to byte %zu, and " ORIGIN " filled only %zu",
                                   access->end, ORIGIN_PARTS(given->last), filled)
                    : "which nothing has written",
             filled ? "check that call's size, which is in bytes; sizeof a pointer or a vector is "
                      "not that of its data"
                    : "copy the data to it first, or clear it: new memory is not always zero");
    }
    arena_free(&scratch);
}

// 0 if none explains it. Where the host has made room for all, a lesser likeness will do.
static size_t short_factor(const Allocation *allocation, bool has_room) {
    const Contents *contents = &allocation->contents;
    const size_t factors[] = {contents->written_element, contents->written_pixel,
                              has_room && contents->written_element == sizeof(double) ? 2 : 0};
    for (size_t i = 0; i < COUNT_OF(factors); i++)
        if (is_short_by(allocation, &contents->fetched, factors[i], contents->written_end))
            return factors[i];
    return 0;
}

void tell_if_fetched_short(const Allocation *allocation, const char *writer) {
    const Contents *contents = &allocation->contents;
    const Transfers *fetched = &contents->fetched;
    size_t whole = allocation_payload(allocation), room = fetched->host_room,
           factor = short_factor(allocation, room >= whole);
    if (contents->was_read_by_kernel ||
        (contents->written_end && contents->written_end <= fetched->end) ||
        (room && room < size_mul(fetched->bytes, factor)))
        return;
    Arena scratch = {0};
    const char *name = allocation_name(&scratch, allocation);
    // Rows of what has no pitch of its own are as likely a window.
    bool is_sure = contents->written_end && (allocation->row || !fetched->has_rows);
    if (factor && fetched->bytes >= FEWEST_SHORT_BYTES && (is_sure || !fetched->has_rows))
        tell_at(
            fetched->last, is_sure ? SEVERITY_ERROR : SEVERITY_WARNING, "size",
            "%s fetches %zu of the %zu bytes that '%s' wrote to %s, and nothing reads the rest: "
            "it is short by %s, %zu" REMEDY IN_BYTES,
            fetched->last.call, fetched->bytes, fetched->bytes * factor, writer, name,
            factor == contents->written_element ? "the element's size" : "a whole factor", factor,
            factor);
    else if (fetched->end == sizeof(void *) && room >= whole && whole >= 8 * sizeof(void *) &&
             contents->written_end == allocation->size &&
             contents->written_element < sizeof(void *))
        tell_at(fetched->last, SEVERITY_WARNING, "size",
                "%s fetches 8 bytes of %s, which '%s' wrote, and nothing reads the rest" REMEDY
                "sizeof a pointer is 8: give the size of its data",
                fetched->last.call, name, writer);
    arena_free(&scratch);
}

void tell_if_variable_is_short(const Allocation *variable, size_t element, const char *kernel) {
    const Transfers *copied = &variable->contents.copied;
    if (is_short_by(variable, copied, element, 0) &&
        (copied->bytes % element || copied->bytes >= FEWEST_SHORT_BYTES))
        tell_at(copied->last, copied->bytes % element ? SEVERITY_ERROR : SEVERITY_WARNING, "size",
                "%s fills %zu of the %zu bytes of '%s', which '%s' reads at %s: it is short by the "
                "element's size, %zu" REMEDY IN_BYTES,
                copied->last.call, copied->bytes, variable->size, variable->name, kernel,
                call_origin().site, element, element);
}
