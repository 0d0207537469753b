#include "library/strided.h"

#include "base/checked.h"
#include "base/threads.h"

#include <string.h>

// One core copies far more slowly than a GPU's link, and a few fill the memory's bandwidth.
enum { PIECE = 2 << 20, MOST_THREADS = 8 };

static size_t size_of_sample(const ptxrun_array *array) {
    return sample_size((SampleType)array->type);
}

void array_set_strides(ptxrun_array *array) {
    size_t stride = size_of_sample(array);
    for (int axis = array->axes; axis--;) {
        array->strides[axis] = (ptrdiff_t)MIN(stride, PTRDIFF_MAX);
        stride = size_mul(stride, array->shape[axis]);
    }
    array->has_strides = true;
}

// The bytes that lie together, and the number of axes outside those.
static size_t find_run(const ptxrun_array *array, int *outer) {
    size_t run = size_of_sample(array);
    for (*outer = array->axes; *outer; --*outer) {
        if (array->shape[*outer - 1] > 1 && array->strides[*outer - 1] != (ptrdiff_t)run)
            break;
        run *= array->shape[*outer - 1];
    }
    return run;
}

bool array_is_packed(const ptxrun_array *array) {
    int outer;
    find_run(array, &outer);
    return !outer;
}

Reach array_reach(const ptxrun_array *array) {
    size_t before = 0, size = size_of_sample(array);
    for (int axis = 0; axis < array->axes; axis++) {
        ptrdiff_t stride = array->strides[axis];
        size_t length =
            size_mul(array->shape[axis] - 1, stride < 0 ? 0 - (size_t)stride : (size_t)stride);
        before = stride < 0 ? size_add(before, length) : before;
        size = size_add(size, length);
    }
    return size > PTRDIFF_MAX ? (Reach){0, SIZE_MAX} : (Reach){-(ptrdiff_t)before, size};
}

typedef struct {
    const ptxrun_array *array;
    uint8_t *first, *packed;
    bool scatters;
    int outer;
    size_t run, size;
} Move;

static void move_piece(void *context, size_t piece) {
    const Move *m = context;
    const ptxrun_array *array = m->array;
    size_t at = piece * PIECE, end = MIN(at + PIECE, m->size), inside = at % m->run, index[4] = {0};
    ptrdiff_t offset = 0;
    for (size_t axis = (size_t)m->outer, rest = at / m->run; axis--; rest /= array->shape[axis]) {
        index[axis] = rest % array->shape[axis];
        offset += (ptrdiff_t)index[axis] * array->strides[axis];
    }
    for (size_t length; at < end; at += length, inside = 0) {
        uint8_t *own = m->first + offset + inside;
        length = MIN(m->run - inside, end - at);
        memcpy(m->scatters ? own : m->packed + at, m->scatters ? m->packed + at : own, length);
        for (int axis = m->outer; axis--;) {
            if (++index[axis] < array->shape[axis]) {
                offset += array->strides[axis];
                break;
            }
            offset -= (ptrdiff_t)(index[axis] - 1) * array->strides[axis];
            index[axis] = 0;
        }
    }
}

static void move(Move m, const Budget *budget) {
    m.size = m.run = find_run(m.array, &m.outer);
    for (int axis = 0; axis < m.outer; axis++)
        m.size *= m.array->shape[axis];
    size_t pieces = size_div_up(m.size, PIECE);
    threads_for(pieces, pieces > 1 ? MIN(budget_threads(budget), MOST_THREADS) : 1, move_piece, &m);
}

void array_gather(const ptxrun_array *array, const uint8_t *first, uint8_t *packed,
                  const Budget *budget) {
    move((Move){.array = array, .first = (uint8_t *)first, .packed = packed}, budget);
}

void array_scatter(const ptxrun_array *array, uint8_t *first, const uint8_t *packed,
                   const Budget *budget) {
    move((Move){.array = array, .first = first, .packed = (uint8_t *)packed, .scatters = true},
         budget);
}
