// What a kernel takes, and what it does with each thing: names and types from the source, use from
// the PTX.
#pragma once

#include "kernel/poly.h"
#include "kernel/program.h"

typedef enum {
    SLOT_VALUE,
    SLOT_POINTER,
    SLOT_TEXTURE,
    SLOT_SURFACE,
    SLOT_UNKNOWN, // in a binary
} SlotKind;

typedef enum {
    GEOMETRY_NONE,
    GEOMETRY_1D,
    GEOMETRY_2D,
    GEOMETRY_3D,
    GEOMETRY_1D_LAYERED,
    GEOMETRY_2D_LAYERED,
    GEOMETRY_CUBE,
} Geometry;

typedef VEC(Poly) Polys;

typedef struct {
    bool reached; // the kernel touches it at all
    bool read, written, atomic;
    AtomSet depends;     // what its addresses or coordinates are computed from
    AtomSet across;      // the same, of a texture's or surface's x alone
    Polys loads, stores; // a pointer's addresses, or a surface's x; the first few that differ
    Format accessed;     // what the widest access moves; the best guess at a texel
    bool texel_is_known; // `accessed` is the source's own texel type
    Geometry geometry;
    bool fetched; // by integer index, as linear memory is
    bool gathered;
    bool reads_float; // a texture's fetches give floats
    bool compared;    // a value: it is compared with something that a block's index goes into
    bool conflicting; // it is used in ways that no one binding can serve
} Use;

// One thing to bind: a parameter or a member of one, a reference, or a variable or its member.
typedef struct {
    const char *name;     // from the source; else the parameter's index
    const char *spelling; // its type
    bool named;           // the source's name and type are known
    SlotKind kind;
    int parameter;               // or -1
    const PtxVariable *variable; // the reference or variable, or NULL for a parameter
    size_t offset, size;         // inside the parameter block or the variable
    Format format;               // of a value or of what a pointer points to, if known
    size_t count;                // an array's length; else 1
    Use use;
} Slot;

// How the kernel indexes along one axis of the launch.
typedef struct {
    bool thread, block, block_dim; // it reads threadIdx, blockIdx, blockDim
    bool guarded;                  // threads past the bound write nothing
    Polys bounds;                  // each is negative for the threads that are inside
    uint32_t fixed_block;          // the side that the kernel's constants imply, or 0
    uint32_t tile; // threads that a static shared array has room for along this axis, or 0
} Axis;

typedef enum {
    DERIVED_QUOTIENT, // rounded down
    DERIVED_REMAINDER,
    DERIVED_MIN, // of the quotient and zero
    DERIVED_MAX,
    DERIVED_OR, // of the two sides' bits, as in (x | y) & 1
} DerivedKind;

enum { MAX_DERIVED = 256 };

// An atom that is no polynomial, but follows from factor * dividend and the divisor.
typedef struct {
    Atom atom;
    DerivedKind kind;
    Poly dividend, divisor;
    long double factor;
} Derived;

// One instruction of the kernel itself, as a thread first meets it.
typedef struct {
    const Poly *left, *difference; // a comparison's first side, and that less the second
    const Poly *address;           // of an access through a pointer
    bool guard_may_bound; // its predicate is not known to come from data or parameters alone
} Step;

typedef struct {
    const Program *program;
    Kernel kernel;
    const char *defaults; // or NULL
    bool is_binary;       // nothing is known of use
    VEC(Slot) slots;      // parameters in order, then references and variables as declared
    Axis axes[3];
    Polys flat_bounds;    // bounds on an index that both x and y go into
    VEC(Derived) derived; // each uses only those before it
    const Step *steps;    // one for each instruction; NULL in a binary
    bool prints, uses_dynamic_shared;
    bool uses_tiles; // static shared memory is indexed by thread
} Signature;

MUST_USE bool signature_build(Arena *arena, const Program *program, Kernel kernel,
                              Signature *signature, Error *err);

bool slot_is_reference(const Slot *slot);
// "parameter", "texture reference", "variable" and so on.
const char *slot_noun(const Slot *slot);
// What the kernel does with it, in a few words.
const char *slot_describe_use(Arena *arena, const Signature *signature, const Slot *slot);
const char *slot_kind_name(SlotKind kind);
const char *geometry_name(Geometry geometry);
Geometry geometry_of(const PtxInstruction *instruction);
