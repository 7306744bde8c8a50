"""Classification of newly imported documents into topic trees."""
