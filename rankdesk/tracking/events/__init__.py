"""What guests searched for, saw and did."""
