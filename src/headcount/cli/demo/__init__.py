"""What `up --demo` tells of the sample company's one story."""
