"""Records in, figures and the verdict out."""
