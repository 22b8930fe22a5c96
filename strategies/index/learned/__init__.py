"""Learning-to-rank models as the catalog holds them: their inputs, their trees and the LightGBM runtime."""
