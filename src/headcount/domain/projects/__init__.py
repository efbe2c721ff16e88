"""Projects, which group issues under goals."""
