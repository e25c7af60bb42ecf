// A libcuda with two GPUs, whose memory is the host's and whose kernels do nothing.
// It aborts when a rule of the driver's documentation is broken, or when something leaks.

#include <assert.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OK = 0, INVALID_VALUE = 1, OUT_OF_MEMORY = 2, INVALID_PTX = 218 };
enum Kind { CONTEXT = 100, STREAM, EVENT, MODULE, DEVICE_MEMORY, PINNED_MEMORY };
enum { MEMORY = 1 << 24, HEADER = 256, UNIFIED = 4, NO_TIMING = 2 };

typedef struct Object {
    enum Kind kind;
    struct Object *context;
    atomic_int children, retained, is_busy;
    unsigned flags;
} Object;

typedef struct {
    size_t x, y, z, level;
    int type;
    char *host, *device;
    void *array, *reserved;
    size_t pitch, height;
} Side;

typedef struct {
    Side from, to;
    size_t width, height, depth;
} Copy;

static Object contexts[2] = {{.kind = CONTEXT}, {.kind = CONTEXT}};
static _Thread_local Object *current;

static int setting(const char *name, int otherwise) {
    return getenv(name) ? atoi(getenv(name)) : otherwise;
}

static Object *make(enum Kind kind, size_t bytes, unsigned flags) {
    assert(current && current->retained);
    Object *object = aligned_alloc(HEADER, (bytes / HEADER + 2) * HEADER);
    *object = (Object){.kind = kind, .context = current, .flags = flags};
    memset((char *)object + HEADER, 0xa5, bytes);
    current->children++;
    return object;
}

static Object *check(Object *object, enum Kind kind) {
    assert(object->kind == kind && object->context == current);
    return object;
}

static int destroy(Object *object, enum Kind kind) {
    check(object, kind)->kind = 0;
    current->children--;
    free(object);
    return OK;
}

static int enqueue(Object *stream) {
    if (stream) check(stream, STREAM);
    current->is_busy = 1;
    return OK;
}

int cuInit(unsigned flags) { return flags ? INVALID_VALUE : OK; }
int cuDriverGetVersion(int *version) { return *version = setting("MOCK_DRIVER", 12080), OK; }
int cuGetErrorString(int error, const char **text) { return *text = error ? "mock error" : "", OK; }
int cuDeviceGetCount(int *count) { return *count = 2, OK; }
int cuDeviceGet(int *device, int ordinal) { return *device = ordinal, OK; }
int cuDeviceGetName(char *name, int length, int device) { return snprintf(name, length, "Mock %d", device), OK; }
int cuDeviceTotalMem_v2(size_t *bytes, int device) { return *bytes = MEMORY, device < 2 ? OK : INVALID_VALUE; }

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    enum { MAJOR = 75, MINOR = 76 };
    *value = attribute == MAJOR ? setting("MOCK_MAJOR", 9) : 0;
    int is_known = attribute <= MINOR || setting("MOCK_DRIVER", 12080) >= 11020;
    return is_known && device < 2 ? OK : INVALID_VALUE;
}

int cuDevicePrimaryCtxRetain(Object **context, int device) {
    (*context = &contexts[device])->retained++;
    return OK;
}

int cuDevicePrimaryCtxRelease_v2(int device) {
    assert(--contexts[device].retained > 0 || contexts[device].children == 0);
    return OK;
}

__attribute__((destructor)) static void all_released(void) {
    assert(contexts[0].retained == 0 && contexts[1].retained == 0);
}

int cuCtxGetCurrent(Object **context) { return *context = current, OK; }
int cuCtxSetCurrent(Object *context) { return current = context, OK; }
int cuCtxSynchronize(void) { return current->is_busy = 0, OK; }

int cuMemAlloc_v2(char **address, size_t bytes) {
    assert(bytes > 0);
    if (bytes > MEMORY) return OUT_OF_MEMORY;
    return *address = (char *)make(DEVICE_MEMORY, bytes, 0) + HEADER, OK;
}

int cuMemHostAlloc(char **address, size_t bytes, unsigned flags) {
    return *address = (char *)make(PINNED_MEMORY, bytes, flags) + HEADER, OK;
}

int cuMemFree_v2(char *address) { return destroy((Object *)(address - HEADER), DEVICE_MEMORY); }
int cuMemFreeHost(char *address) { return destroy((Object *)(address - HEADER), PINNED_MEMORY); }

int cuMemsetD8Async(char *address, unsigned char value, size_t bytes, Object *stream) {
    return memset(address, value, bytes), enqueue(stream);
}

int cuMemcpyAsync(char *to, const char *from, size_t bytes, Object *stream) {
    return memcpy(to, from, bytes), enqueue(stream);
}

int cuMemcpy3DAsync_v2(const Copy *copy, Object *stream) {
    for (const Side *side = &copy->from; side <= &copy->to; side++) {
        assert(side->type == UNIFIED && !side->x && !side->y && !side->z && !side->level);
        assert(side->pitch >= copy->width && side->height >= copy->height && !side->reserved);
    }
    assert(copy->depth == 1);
    for (size_t y = 0; y < copy->height; y++)
        memcpy(copy->to.device + y * copy->to.pitch, copy->from.device + y * copy->from.pitch, copy->width);
    return enqueue(stream);
}

int cuStreamCreate(Object **stream, unsigned flags) { return *stream = make(STREAM, 0, flags), OK; }
int cuStreamDestroy_v2(Object *stream) { return destroy(stream, STREAM); }
int cuEventCreate(Object **event, unsigned flags) { return *event = make(EVENT, 0, flags), OK; }
int cuEventDestroy_v2(Object *event) { return destroy(event, EVENT); }
int cuEventRecord(Object *event, Object *stream) { return check(event, EVENT), enqueue(stream); }
int cuEventSynchronize(Object *event) { return check(event, EVENT), OK; }

int cuStreamWaitEvent(Object *stream, Object *event, unsigned flags) {
    assert(flags == 0);
    return check(event, EVENT), enqueue(stream);
}

int cuEventElapsedTime(float *milliseconds, Object *start, Object *end) {
    assert(!((check(start, EVENT)->flags | check(end, EVENT)->flags) & NO_TIMING));
    return *milliseconds = 1.5f, OK;
}

int cuModuleLoadDataEx(Object **module, const char *ptx, unsigned count, int *options, void **values) {
    enum { ERROR_LOG = 5, ERROR_LOG_BYTES = 6 };
    assert(count == 2 && options[0] == ERROR_LOG && options[1] == ERROR_LOG_BYTES);
    assert(atoi(strstr(ptx, ".target sm_") + strlen(".target sm_")) <= 10 * setting("MOCK_MAJOR", 9));
    if (setting("MOCK_REFUSES", 0)) return snprintf(values[0], (size_t)values[1], "mock log"), INVALID_PTX;
    *module = make(MODULE, strlen(ptx) + 1, 0);
    return strcpy((char *)*module + HEADER, ptx), OK;
}

int cuModuleGetFunction(Object **function, Object *module, const char *name) {
    assert(strstr((char *)check(module, MODULE) + HEADER, name));
    return *function = module, OK;
}

int cuModuleUnload(Object *module) {
    assert(!current->is_busy);
    return destroy(module, MODULE);
}

int cuLaunchKernel(Object *function, unsigned columns, unsigned rows, unsigned layers, unsigned across,
                   unsigned down, unsigned deep, unsigned shared, Object *stream, void **parameters, void **extra) {
    assert(columns && rows && layers && rows < 65536 && layers < 65536);
    assert(across * down * deep <= 1024 && shared <= 48 << 10 && parameters && !extra);
    return check(function, MODULE), enqueue(stream);
}
