"""Writing a model: affine expressions, and the assembler that turns them into a program."""
