"""One run at work: its prompts, tool rounds and repairs, and the meter that every call passes."""
