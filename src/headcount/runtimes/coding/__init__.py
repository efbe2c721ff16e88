"""What the adapters of coding programs share."""
