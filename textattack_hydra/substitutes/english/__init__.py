"""What is known of English: its word tables, tagging, inflection, and the words that never change."""
