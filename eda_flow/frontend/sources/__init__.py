"""Between the user's own files and the one text that everything else works on."""
