"""One memory and its file: fields, tolerant reading, in-place edits, secret redaction."""
