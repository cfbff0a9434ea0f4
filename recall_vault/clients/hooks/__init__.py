"""`recall-vault hook`: what runs when an IDE reports an event. It must start fast and never fail."""
