"""What people wrote: the translation memory, the glossary and review sheets."""
