"""Names what a file is from its first bytes, for the message when it is the wrong kind of input."""

import re

ARPA = "an ARPA language model"
JSON = "a JSON document"
MODEL = "a likeliest model file"

_SIGNATURES = {
    MODEL: rb'.{8}\{"__metadata__":\{"likeliest"',
    ARPA: rb"(.*\n)?\s*\\data\\\s*\n\s*ngram\s+\d+\s*=",
    "a KenLM binary model": rb"mmap lm ",
    "an SRILM binary model": rb"SRILM_BINARY",
    "an OpenFst binary file": rb"\xd6\xfd\xb2\x7e",
    "a binary Kaldi archive (`lattice-copy ark:IN ark,t:OUT` makes it text)": rb"\S+ (\0B)?\xd6\xfd\xb2\x7e",
    "a Python pickle": rb"\x80[\x02-\x05]",
    "a NumPy file": rb"\x93NUMPY",
    "a zip archive or an office document": rb"PK\x03\x04",
    "a tar archive": rb".{257}ustar[\0 ]",
    "a PDF document": rb"%PDF-\d",
    JSON: rb'(\xef\xbb\xbf)?\s*[\[\s]*\{\s*"[^"\n]*"\s*:',
}


def kind_of(head: bytes) -> str | None:
    """A phrase such as "a KenLM binary model", or None if the file is nothing that we know."""
    start = head[:8192]
    return next((kind for kind, mark in _SIGNATURES.items() if re.match(mark, start, re.DOTALL)), None)
