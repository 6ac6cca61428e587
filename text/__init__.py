"""A segment on its way to a model and back: sentences, placeholders and markup."""
