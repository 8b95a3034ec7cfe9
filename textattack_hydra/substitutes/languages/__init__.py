"""What is known of any language that is written with spaces."""
