// The page that web/build.js made, as a C string.

  .section .rodata
  .globl heapreel_page_template
  .hidden heapreel_page_template
heapreel_page_template:
  .incbin HEAPREEL_PAGE_TEMPLATE
  .byte 0

  .section .note.GNU-stack, "", @progbits
