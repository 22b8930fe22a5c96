"""The Experiments page, which sets up, controls and reads out A/B tests of strategies."""
