"""What a long computation needs from the machine: memory, BLAS threads, a progress line."""
