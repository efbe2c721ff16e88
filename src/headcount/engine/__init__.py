"""What moves by itself: admitting, preparing, following and finishing runs."""
