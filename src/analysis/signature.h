// What a kernel takes, and what it does with each thing: names and types from the source, use from
// the PTX.
#pragma once

#include "analysis/poly.h"
#include "ptx/program.h"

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
    GEOMETRY_CUBE_LAYERED,
} Geometry;

enum { GEOMETRIES = GEOMETRY_CUBE_LAYERED + 1, CUBE_FACES = 6 };

static inline bool geometry_is_cube(Geometry geometry) {
    return geometry >= GEOMETRY_CUBE;
}

typedef VEC(Poly) Polys;

typedef struct {
    bool reached; // the kernel touches it at all
    bool read, written, atomic;
    bool keeps_least;    // by an atomic minimum
    AtomSet depends;     // what its addresses or coordinates are computed from
    AtomSet across;      // the same, of a texture's or surface's x alone
    Polys loads, stores; // a pointer's addresses, or a surface's x; the first few that differ
    Format accessed;     // what the widest access moves; the best guess at a texel
    bool texel_is_known; // `accessed` is the source's own texel type
    Geometry geometry;
    bool fetched; // by integer index, as linear memory is
    bool gathered;
    bool takes_level; // a fetch names a mipmap's level, or gives gradients
    bool reads_float; // a texture's fetches give floats
    bool conflicting; // it is used in ways that no one binding can serve
} Use;

// What a number does for the kernel's indexing, whatever it is called.
typedef struct {
    bool bounds[3];     // an index along that axis is held below it
    bool guards[3];     // and threads past it write nothing
    bool bounds_flat;   // an index that both x and y go into is held below it
    bool strides;       // it multiplies something in an address
    bool strides_index; // that is a thread's own place
    bool meets_index;   // it goes into some value together with a thread's place
    bool ends_loop;
} Indexing;

// One thing to bind: a parameter or a member of one, a reference, or a variable or its member.
typedef struct {
    const char *name;     // from the source; else the parameter's index
    const char *spelling; // its type
    bool named;           // the source's name and type are known
    SlotKind kind;
    Atom atom;                   // what stands for it in a polynomial
    int parameter;               // or -1
    const PtxVariable *variable; // the reference or variable, or NULL for a parameter
    size_t offset, size;         // inside the parameter block or the variable
    Format format;               // of a value or of what a pointer points to, if known
    size_t count;                // an array's length; else 1
    Use use;
    Indexing indexing;
} Slot;

// How the kernel indexes along one axis of the launch.
typedef struct {
    bool thread, block, block_dim; // it reads threadIdx, blockIdx, blockDim
    bool guarded;                  // threads past the bound write nothing
    Polys bounds;                  // each is negative for the threads that are inside
    uint32_t guards;               // a bit for each bound that guards the axis by itself
    uint32_t fixed_block;          // the side that the kernel's constants imply, or 0
    uint32_t tile; // threads that a static shared array has room for along this axis, or 0
} Axis;

enum { MAX_DERIVED = 256 };

typedef enum { DERIVED_QUOTIENT, DERIVED_REMAINDER, DERIVED_MIN, DERIVED_MAX } DerivedKind;

// An atom that is no polynomial, but follows from factor * dividend and the divisor.
typedef struct {
    Atom atom;
    DerivedKind kind;
    Poly dividend, divisor;
    long double factor;
    AtomSet slots; // those that the dividend grows with
} Derived;

typedef struct {
    const Program *program;
    Kernel kernel;
    const char *defaults; // or NULL
    bool is_binary;       // nothing is known of use
    VEC(Slot) slots;      // parameters in order, then references and variables as declared
    Axis axes[3];
    Polys flat_bounds;    // bounds on an index that both x and y go into
    VEC(Derived) derived; // each uses only those before it
    AtomSet steers;       // what its branches and guarded instructions go by
    bool prints, uses_dynamic_shared;
    bool uses_tiles; // static shared memory is indexed by thread
} Signature;

MUST_USE bool signature_build(Arena *arena, const Program *program, Kernel kernel,
                              Signature *signature, Error *err);

bool slot_is_reference(const Slot *slot);
// Whether --arg NAME means the slot; with `as_member`, the struct or array that it is part of.
bool slot_answers_to(const Slot *slot, const char *name, bool as_member);
bool slot_is_bool(const Slot *slot);
// Whether its declared type or its texel can hold that format, when it is bound as that kind.
bool slot_admits(const Slot *slot, SlotKind kind, Format format);
// "parameter", "texture reference", "variable" and so on.
const char *slot_noun(const Slot *slot);
// What the kernel does with it, in a few words.
const char *slot_describe_use(Arena *arena, const Signature *signature, const Slot *slot);
const char *slot_kind_name(SlotKind kind);
const char *geometry_name(Geometry geometry);
// The coordinates that go through a sampler: a layer's does not, and a cubemap's face has two.
size_t geometry_axes(Geometry geometry);
Geometry geometry_of(const PtxInstruction *instruction);
