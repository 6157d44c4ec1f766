//! Products of matrices, vectors and tensors.

mod matmul;
