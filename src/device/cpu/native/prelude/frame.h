// What ptxrun and a compiled kernel share. This text starts every generated source.
#ifndef NATIVE_FRAME
#define NATIVE_FRAME

#include <stdbool.h>
#include <stdint.h>

// The memory that one load or store last reached. All zeroes admits nothing.
typedef struct {
    uint64_t start, size;
    uint64_t room, row_room; // offsets below these can take one lane's access, and a row's
    uint8_t *bytes;
    uint64_t inset; // of a home, how far in its pointer is
    uint64_t last;  // the offset of the latest row, in a loop
    bool is_sought; // a home or a tally, which may have stayed empty
} Site;

typedef enum { EDGE_CLAMP, EDGE_WRAP, EDGE_MIRROR, EDGE_BORDER } Edge;

// The texture or surface that one instruction last used.
typedef struct {
    uint64_t handle;
    bool is_known, is_simple; // only the interpreter serves one that is not simple
    bool filters, is_normalized, promotes;
    bool is_direct; // it does neither of the first two, and a texel fits in a word
    Site memory;
    int32_t sides[2]; // a surface's width is in bytes
    uint32_t pitch, texel_size, sample_size, channels;
    uint32_t step_bits; // a normalized coordinate keeps so many bits
    uint32_t row_width; // the width, if it is direct and a texel is a whole word; else 0
    uint32_t masks[4];  // the bits of each channel
    Edge edges[2];
} Picture;

// A lane's address is a base plus its index times a scale. A wide index has its upper word apart.
typedef enum { INDEX_UNSIGNED, INDEX_SIGNED, INDEX_WIDE } IndexKind;

typedef struct {
    uint32_t op, site, scale;
    uint16_t kind;  // an IndexKind
    uint16_t reach; // of a row, in bytes
} Access;

// How the last warp that ran has ended.
typedef enum {
    WARP_DONE,       // or it is at __syncthreads, if it is still among the turns
    WARP_STOPPED,    // by a fault or a timeout
    WARP_AT_BARRIER, // of another kind
    WARP_HANDED_OVER // the register file and `pcs` are ready for the interpreter
} WarpEnd;

typedef struct {
    uint32_t alive;
    uint32_t resume;        // 0 at the start, and else the operation after its barrier
    const uint32_t *thread; // x; y and z are each 1024 further on
    uint8_t *file, *saved;
    uint32_t *stack; // each word of the kernel's frame, for all 32 lanes
    uint32_t *pcs, *polls;
} WarpFrame;

// What compiled code says of itself.
typedef struct {
    uint32_t lanes; // in a vector
    uint32_t sites, pictures;
    uint32_t saved_size; // what a warp keeps at a barrier
    bool polls;          // it counts its warps' polls
    bool waits;          // it may wait for another block
    bool joins;          // it runs its blocks as one, so only the interpreter can name a fault
} Needs;

// The tally of one word is spread over so many bytes, so that warps do not wait for each other's
// sums.
enum { MAX_TALLIES = 8, TALLY_SPREAD = 256 };

typedef struct Frame Frame;

struct Frame {
    _Alignas(64) uint32_t index[32], high[32], words[4][32];
    const uint32_t *grid;
    uint32_t *block_index;
    uint64_t *block;
    uint8_t *shared;
    uint64_t shared_size;
    const uint8_t *parameters;
    Site *sites;
    Picture *pictures;
    Site tallies[MAX_TALLIES];

    WarpFrame *warps, *warp;
    // A bit for each warp that is to run, from `resume`. Afterwards, those of them that have not
    // ended, each of which then has its `alive` and `resume`.
    uint32_t turns, resume;
    bool is_whole;        // no other warp is alive, so they may pass __syncthreads
    uint32_t more_blocks; // along x, to be run after this one, if all its warps have turns
    uint32_t jumps;       // back, since the clock was read; a loop may leave at every round

    // Those that are false have stopped the block.
    bool (*interpret)(Frame *, uint32_t op, uint32_t mask);
    // A load into `words`, or a store from there. It also renews the site.
    bool (*transfer)(Frame *, Access, uint64_t base, uint32_t mask);
    void (*renew_site)(Frame *, Access, uint64_t base, uint32_t mask);
    Site (*find_home)(Frame *, uint32_t op, uint64_t address);
    // From that address on, or for its word alone. The tally may stay empty.
    void (*open_tally)(Frame *, uint32_t tally, uint32_t op, uint64_t address, bool is_one_word);
    bool (*describe)(Frame *, uint32_t op, Picture *, uint32_t mask);
    bool (*may_go_on)(Frame *);
    // Whether no lane would have to wait at the collective.
    bool (*can_meet)(Frame *, uint32_t op, uint32_t mask);
    uint32_t (*apply)(Frame *, uint32_t op, uint32_t input);
};

#endif
