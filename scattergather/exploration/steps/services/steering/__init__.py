"""The steps that correct or redirect a scatter. `actions` creates them and `computation` runs them."""
