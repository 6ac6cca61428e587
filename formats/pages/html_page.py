"""HTML: a segment per run of text and inline elements, and per attribute that people read."""

import re
from collections.abc import Iterator

from ..passages import Passage, PassageDocument
from ..splicing import Edit
from .front_matter import FrontMatter
from .html_tags import HtmlReader
from .pairing import passages_of
from .templates import TAGS, Page, inside_tag

_EMBEDDED = inside_tag("<[%?]")
# PHP and Ruby: what prints a value is a word, and other code is a wall.
_TAGS = re.compile(
    rf"""{TAGS} | <[%?]={_EMBEDDED}[%?]>
    | (?P<wall><%{_EMBEDDED}%> | <\?php.*?(?:\?>|\Z) | <!\[CDATA\[.*?(?:\]\]>|\Z))""",
    re.DOTALL | re.VERBOSE,
)
_STALE_XML_ENCODING = re.compile(r"""\s*<\?xml[^>]*?encoding\s*=\s*["'](?!utf)([\w.:-]+)""", re.I)


class HtmlDocument(PassageDocument):
    encoding_declaration = re.compile(
        rb"""<(?:meta\s[^>]*?charset|\?xml\s[^>]*?encoding)\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE
    )

    def changes(self) -> Iterator[Passage | Edit]:
        front = FrontMatter(self.text)
        yield from front.changes(self)
        reader = HtmlReader(Page(self.text, _TAGS), self)
        fragments = list(reader.fragments(front.end, len(self.text)))
        yield from passages_of(self.text, fragments, reader.write)
        if stale := _STALE_XML_ENCODING.match(self.text):
            yield Edit(*stale.span(1), "utf-8")
        elif self.is_recoded and not reader.states_encoding and not front.end:
            yield Edit(0, 0, "\ufeff")  # Browsers would take it for the old code page still.
