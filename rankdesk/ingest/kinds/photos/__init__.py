"""Importing photos as perceptual hashes, by which re-posts are found."""
