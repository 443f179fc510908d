// dlsym answers RTLD_NEXT and RTLD_DEFAULT from its return address, so an interposer must jump to it, never call it.
// heapreel_choose_dlsym(handle, name) says where to.

        .intel_syntax noprefix
        .text
        .globl  dlsym
        .type   dlsym, @function
dlsym:
        .cfi_startproc
        endbr64
        sub     rsp, 24
        .cfi_adjust_cfa_offset 24
        mov     [rsp], rdi
        mov     [rsp + 8], rsi
        call    heapreel_choose_dlsym
        mov     rdi, [rsp]
        mov     rsi, [rsp + 8]
        add     rsp, 24
        .cfi_adjust_cfa_offset -24
        jmp     rax
        .cfi_endproc
        .size   dlsym, . - dlsym

        .section .note.GNU-stack, "", @progbits
