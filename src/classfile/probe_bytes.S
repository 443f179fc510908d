// The classes of java/probe as javac made them, and their sizes.

  .macro class name, file
  .globl \name\()_bytes, \name\()_size
  .hidden \name\()_bytes, \name\()_size
\name\()_bytes:
  .incbin "\file"
1:
  .balign 4
\name\()_size:
  .long 1b - \name\()_bytes
  .endm

  .section .rodata
  class heapreel_probe, HEAPREEL_PROBE_CLASS
  class heapreel_hook, HEAPREEL_HOOK_CLASS

  .section .note.GNU-stack, "", @progbits
