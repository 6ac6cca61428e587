"""`pivotmt web`: LibreTranslate's and DeepL's APIs, and the pages, over one `Translator`."""
