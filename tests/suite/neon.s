// Serves calls under QEMU: maps the tests' heap, then reads a function's position and five
// arguments from standard input, and writes its result. `neon.rs` defines the capitals and `functions`.
    .globl _start
_start:
    ldr x0, =HEAP
    ldr x1, =HEAP_BYTES
    mov x2, 3               // PROT_READ | PROT_WRITE
    mov x3, 0x11            // MAP_SHARED | MAP_FIXED
    mov x4, HEAP_FILE
    mov x5, 0
    mov x8, 222             // mmap
    svc 0
    sub sp, sp, 48
serve:
    mov x0, 0
    mov x1, sp
    mov x2, 48
    mov x8, 63              // read
    svc 0
    cmp x0, 48
    b.ne leave
    ldp x9, x0, [sp]
    ldp x1, x2, [sp, 16]
    ldp x3, x4, [sp, 32]
    ldr x10, =functions
    ldr x9, [x10, x9, lsl 3]
    blr x9
    str w0, [sp]
    mov x0, 1
    mov x1, sp
    mov x2, 4
    mov x8, 64              // write
    svc 0
    b serve
leave:
    mov x0, 0
    mov x8, 93              // exit
    svc 0
