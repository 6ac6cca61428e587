"""Telling a program's code from prose, where no fence marks it."""

import regex

# No line of prose looks like one of these.
_FIRST_LINE = (
    r"(?:async )?def \w+\(.*|class \w+(?:\([\w., =]*\))?:(?=\s*\n[ \t])"
    r"|from [\w.]+ import [\w*(][\w, ]*|#include ?[<\"].*|import [a-z][\w.]*(?: as \w+|;)"
    r"|import [a-z][\w.]*(?=\s*\n(?:import \w|from \S+ import|def |class |[\w.]+(?: = |\()))"
    r"|(?:for [\w, ]+ in|while|if|with) .*[])\d]:(?=\r?\n[ \t])"
    r"|[a-z].*\)(?: ?(?:->|:|=>) ?[\w<>\[\]]*)? ?\{|(?:[a-z]+ )*(?:class|struct) \w.* \{"
    r"|(?:const|let|var) \w+ = .*[;{\[]"
)
_LATER_LINE = (
    rf"{_FIRST_LINE}|[ \t]+\S.*|[]{{}})].*|@?[A-Za-z_][\w.]*\(.*[(),;]|@[\w.]+"
    r"|[A-Za-z_][\w.\[\]]*(?:, \w+)* [-+*/]?= .*|[a-z].*[;{]"
    r"|import [\w.]+|(?:else|elif .*|try|except.*|finally|(?:for|while|if|with) .*):(?=\r?\n[ \t])"
)
_END = r"[ \t]*(?=\r?$)"
UNFENCED = (
    rf"(?-s:^(?=.{{1,300}}$)(?:{_FIRST_LINE}){_END}"
    rf"(?:\s*\n(?:(?:#|//) .*+\n){{0,20}}+(?=.{{1,300}}$)(?:{_LATER_LINE}){_END})*+)"
)
"""A pattern for whole lines of code that begin at the margin, as chat models write them."""

LIKE_CODE = regex.compile(
    r"""(?mx) \w\((?!e?s\)) | [;{}]\r?$ | \w\ (?:[-+*!=:]?=|<-)\ \S | \w\[\w*\]
    | ^\s*(?: (?:import|def|return|\$|>>>|SELECT|INSERT|UPDATE)\ \S
            | (?:sudo|pip3?|npm|git|apt(?:-get)?|cd|ls|curl|docker|python3?|conda|brew)\ [-.~/a-z]
            | (?:for|while|if)\ .*:\r?$ | </?[a-z]+[ >] )"""
)
"""Finds a sign that an indented block is code."""
