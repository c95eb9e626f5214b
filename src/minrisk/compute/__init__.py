"""How minrisk compiles its kernels and splits rows among threads."""
