// The handles of textures and surfaces.
#include "device/cpu/warp.h"

#include "base/checked.h"

// NULL if the handle is no reference's.
static const PtxVariable *reference_named(const Grid *grid, uint64_t handle) {
    const PtxVariables *variables = &grid->module->program->module.variables;
    uint64_t id = handle - window_start(WINDOW_REFERENCES);
    return id < variables->count ? variables->items[id] : NULL;
}

const CpuView *view_named(const Grid *grid, uint64_t handle) {
    if (handle - 1 < grid->cpu->views.count)
        return &grid->cpu->views.items[handle - 1];
    const PtxVariable *reference = reference_named(grid, handle);
    return reference ? &grid->module->references[reference->id] : NULL;
}

static bool geometry_fits(const Grid *grid, const CpuView *view, Geometry used) {
    Geometry own = view->layout.geometry;
    // A cubemap's faces are a surface's layers. To a card, a 1D array is a 2D one with one row.
    return !used || used == own ||
           (view->is_surface && used == GEOMETRY_2D_LAYERED && geometry_is_cube(own)) ||
           (grid->launch->host && view->layout.kind != MEMORY_LINEAR && used <= GEOMETRY_2D &&
            own <= GEOMETRY_2D);
}

static void fault_of_no_view(Warp *warp, const Op *op, unsigned lane, const CpuView *view,
                             const char *wanted) {
    uint64_t handle = reg_get(warp, op->in[0], lane);
    const PtxVariable *reference = reference_named(warp->grid, handle);
    Arena *arena = &warp->worker->arena;
    const char *name = reference
                           ? arena_printf(arena, "%s reference '%s'", wanted,
                                          demangle(arena, reference->name).name)
                           : arena_printf(arena, "%s object 0x%jx", wanted, (uintmax_t)handle);
    if (!warp->grid->launch->host)
        fault(warp, op, lane,
              "0x%jx is used as a %s, and is the handle of none" REMEDY
              "pass the handle on unchanged from a parameter, or bind it "
              "with " SETTING_TO("arg", "NAME.kind=%s"),
              (uintmax_t)handle, wanted, wanted);
    else if (!view)
        fault(warp, op, lane,
              "0x%jx is used as a %s, and is the handle of none" REMEDY
              "create the object before the launch, check that the call succeeded, and pass its "
              "handle by value",
              (uintmax_t)handle, wanted);
    else if (view->exists && !view->serial)
        fault(warp, op, lane,
              "%s does not lie inside its memory" REMEDY
              "check its size and pitch against the allocation's size",
              name);
    else if (view->exists)
        fault(warp, op, lane,
              "%s is used after its memory was freed" REMEDY "free the memory after its last use",
              name);
    else if (reference)
        fault(warp, op, lane,
              "%s is used, and is bound to nothing" REMEDY "bind it before the launch", name);
    else
        fault(warp, op, lane,
              "%s is used after it was destroyed" REMEDY "destroy it after its last use", name);
}

// `view` is NULL if the handle is the region's address.
static void fault_of_use(Warp *warp, const Op *op, unsigned lane, const CpuView *view,
                         const Region *region, const char *wanted) {
    const char *name = region_name(warp, region), *own = !view              ? "pointer"
                                                         : view->is_surface ? "surface"
                                                                            : "texture";
    bool is_programs = warp->grid->launch->host, is_other_kind = !string_is(own, wanted);
    if (is_other_kind && is_programs)
        fault(warp, op, lane,
              "a %s %s %s is used as a %s" REMEDY
              "they look alike, but are not interchangeable: pass a handle from "
              "cudaCreate%sObject",
              own, view ? "over" : "to", name, wanted, *wanted == 's' ? "Surface" : "Texture");
    else if (is_other_kind)
        fault(warp, op, lane,
              "%s is a %s, and is used as a %s" REMEDY
              "they look alike, but are not interchangeable: give the %s a parameter of its own",
              name, own, wanted, wanted);
    else if (view)
        fault(warp, op, lane, "%s %s%s is %s, and is used as %s" REMEDY "%s", wanted,
              is_programs ? "over " : "", name,
              is_programs && view->layout.kind == MEMORY_LINEAR
                  ? "linear memory"
                  : geometry_name(view->layout.geometry),
              geometry_name(op->geometry),
              remedy_for(warp, "give each use a parameter of its own",
                         "give the memory the dimensions and flags that this use needs, or use "
                         "the function that matches it"));
}

const CpuView *view_of(Warp *warp, const Op *op, unsigned lane, const Region **region) {
    const Grid *grid = warp->grid;
    uint64_t handle = reg_get(warp, op->in[0], lane);
    const CpuView *view = view_named(grid, handle);
    bool wants_surface = ptx_family(op->source) == FAMILY_SURFACE;
    *region = region_find(grid->cpu, view ? view->address : handle);
    bool is_there = *region && (!view || (view->exists && (*region)->serial == view->serial));
    if (is_there && view && view->is_surface == wants_surface &&
        geometry_fits(grid, view, op->geometry))
        return view;
    const char *wanted = wants_surface ? "surface" : "texture";
    fault_classify(warp, FAULT_HANDLE, handle);
    if (is_there)
        fault_of_use(warp, op, lane, view, *region, wanted);
    else
        fault_of_no_view(warp, op, lane, view, wanted);
    return NULL;
}

bool run_query(Warp *warp, const Op *op, Mask mask) {
    EACH_ACTIVE (lane, mask) {
        const Region *region;
        const CpuView *view = view_of(warp, op, lane, &region);
        if (!view)
            return false;
        Extent extent = view->layout.extent;
        size_t width = view->layout.kind == MEMORY_LINEAR ? extent_count(extent) : extent.width;
        const size_t sides[] = {width, extent.height, extent.depth};
        reg_set(warp, op->out[0], lane, sides[op->target]);
    }
    return true;
}
