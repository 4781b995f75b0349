/* Lets a source that includes the toolkit's header of this name compile with clang. prelude.cuh has come before it. */
