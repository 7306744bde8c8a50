"""Document vectors: term weighting, sparse and dense matrices, and their products."""
