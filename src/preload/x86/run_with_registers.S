// void heapreel_run_with_registers(uint64_t registers[17], const void* code, const void* vectors, uint64_t components)
// Calls `code` with the given general registers and flags, in the order of format::Register, and stores them back.
// rsp is left alone. Unless `vectors` is null it is an xsave area, or with no `components` an fxsave area, to load first.

        .intel_syntax noprefix
        .text
        .globl  heapreel_run_with_registers
        .hidden heapreel_run_with_registers
        .type   heapreel_run_with_registers, @function

        .macro  each_register action
        \action rax, 0
        \action rcx, 8
        \action rdx, 16
        \action rbx, 24
        \action rbp, 40
        \action rsi, 48
        \action r8, 64
        \action r9, 72
        \action r10, 80
        \action r11, 88
        \action r12, 96
        \action r13, 104
        \action r14, 112
        \action r15, 120
        .endm
        .macro  load register, offset
        mov     \register, [rdi + \offset]
        .endm
        .macro  save register, offset
        mov     [rdi + \offset], \register
        .endm

heapreel_run_with_registers:
        .cfi_startproc
        // A profiler's unwinder ends here, rather than trust registers that are the program's.
        .cfi_undefined rip
        test    rdx, rdx
        jz      2f
        mov     r8, rdx
        mov     eax, ecx
        xor     edx, edx
        test    eax, eax
        jz      1f
        xrstor64 [r8]
        jmp     2f
1:      fxrstor64 [r8]
2:
        .irp    register, rbx, rbp, r12, r13, r14, r15, rdi, rsi
        push    \register
        .endr
        push    qword ptr [rdi + 128]
        popfq
        each_register load
        mov     rdi, [rdi + 56]
        call    qword ptr [rsp]
        mov     [rsp], rdi
        mov     rdi, [rsp + 8]
        each_register save
        pushfq
        pop     qword ptr [rdi + 128]
        pop     qword ptr [rdi + 56]
        .irp    register, rdi, r15, r14, r13, r12, rbp, rbx
        pop     \register
        .endr
        ret
        .cfi_endproc
        .size   heapreel_run_with_registers, . - heapreel_run_with_registers

        .section .note.GNU-stack, "", @progbits
