"""What compilers emit: ELF objects, assembly and mangled names."""
