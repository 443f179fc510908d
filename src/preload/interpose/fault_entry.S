// void heapreel_fault_entry(int signal, siginfo_t* info, void* context)
// The SIGSEGV handler. The thread may have no more stack than the kernel's frame took, so this moves to a stack of the
// recorder's to call heapreel_on_fault. If that names a handler, this moves back, unblocks the signals that it names
// too, and jumps there, so that the handler finds the stack as the kernel left it.
//
// The stacks are on a list that grows to the most handlers that ever ran at once. Each has a header above its top.

#include <sys/syscall.h>

// The recorder needs a tenth of this. The rest is for HotSpot's crash report, should the recorder crash.
#define STACK_SIZE 0x40000
#define HEADER_SIZE 64
#define NEXT 0
#define IS_TAKEN 8
#define OLD_RSP 16
#define SIGNAL 24
#define INFO 32
#define CONTEXT 40
#define READ_WRITE 3
#define PRIVATE_ANONYMOUS_NORESERVE_STACK 0x24022
#define UNBLOCK 1

        .intel_syntax noprefix
        .local  first_stack
        .comm   first_stack, 8, 8
        .section .tbss, "awT", @nobits
        .balign 8
last_used_stack:
        .zero   8

        // Registers that a system call leaves alone.
        .macro  keep_arguments
        movq    xmm0, rdi
        movq    xmm1, rsi
        movq    xmm2, rdx
        .endm
        .macro  restore_arguments
        movq    rdi, xmm0
        movq    rsi, xmm1
        movq    rdx, xmm2
        .endm

        .text
        .globl  heapreel_fault_entry
        .hidden heapreel_fault_entry
        .type   heapreel_fault_entry, @function
heapreel_fault_entry:
        .cfi_startproc
        endbr64
        // The one that this thread used last is likely to be free, and in its cache.
        mov     rcx, [rip + last_used_stack@gottpoff]
        mov     rcx, fs:[rcx]
        jrcxz   .Lsearch
        lock bts dword ptr [rcx + IS_TAKEN], 0
        jnc     .Lrun
.Lsearch:
        lea     rcx, [rip + first_stack]
1:      mov     rcx, [rcx + NEXT]
        jrcxz   .Lmap
        cmp     dword ptr [rcx + IS_TAKEN], 0
        jne     1b
        lock bts dword ptr [rcx + IS_TAKEN], 0
        jc      1b
        jmp     .Lremember

.Lmap:
        keep_arguments
        xor     edi, edi
        mov     esi, STACK_SIZE
        mov     edx, READ_WRITE
        mov     r10d, PRIVATE_ANONYMOUS_NORESERVE_STACK
        mov     r8, -1
        xor     r9d, r9d
        mov     eax, SYS_mmap
        syscall
        restore_arguments
        // With no memory to be had, the thread's own stack must do.
        lea     rcx, [rsp - 8 - HEADER_SIZE]
        test    rax, rax
        js      .Lrun
        lea     rcx, [rax + STACK_SIZE - HEADER_SIZE]
        mov     dword ptr [rcx + IS_TAKEN], 1
        mov     rax, [rip + first_stack]
1:      mov     [rcx + NEXT], rax
        lock cmpxchg [rip + first_stack], rcx
        jne     1b
.Lremember:
        mov     rax, [rip + last_used_stack@gottpoff]
        mov     fs:[rax], rcx

.Lrun:
        mov     [rcx + OLD_RSP], rsp
        mov     [rcx + SIGNAL], rdi
        mov     [rcx + INFO], rsi
        mov     [rcx + CONTEXT], rdx
        mov     rsp, rcx
        // For unwinders: the caller's frame is at [rsp + OLD_RSP] + 8.
        .cfi_escape 0x0f, 5, 0x77, OLD_RSP, 0x06, 0x23, 8
        call    heapreel_on_fault
        mov     r8, rax
        mov     r9, rdx
        mov     rcx, rsp
        mov     rdi, [rcx + SIGNAL]
        mov     rsi, [rcx + INFO]
        mov     rdx, [rcx + CONTEXT]
        mov     rsp, [rcx + OLD_RSP]
        .cfi_def_cfa rsp, 8
        mov     dword ptr [rcx + IS_TAKEN], 0
        test    r8, r8
        jnz     .Lpass_on
        ret

.Lpass_on:
        test    r9, r9
        jz      1f
        keep_arguments
        mov     [rsp - 8], r9
        mov     edi, UNBLOCK
        lea     rsi, [rsp - 8]
        xor     edx, edx
        mov     r10d, 8
        mov     eax, SYS_rt_sigprocmask
        syscall
        restore_arguments
1:      xor     eax, eax
        jmp     r8
        .cfi_endproc
        .size   heapreel_fault_entry, . - heapreel_fault_entry

        .section .note.GNU-stack, "", @progbits
