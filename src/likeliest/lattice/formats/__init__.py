"""Readers and writers of lattice files."""
