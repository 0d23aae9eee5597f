"""What pictures and documents are made of, and a writer for each format. Nothing here knows of any model."""
