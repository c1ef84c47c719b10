"""Co-occurrence, wavelet and CHARM features of patches."""
