"""Speed, memory and accuracy. Each module has `measure() -> dict[str, float]`, keyed by description and unit."""
