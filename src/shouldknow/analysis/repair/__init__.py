"""What a repair teaches: people's labels and rationales, counter-examples, and labels from rules."""
