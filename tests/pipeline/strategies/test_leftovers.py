"""Untranslated words, told from names and from words that two languages share."""

import pytest

from pivotmt.pipeline.strategies.leftovers import leftover_shares

ROMANIAN = "Maria citește o carte în grădina din Cluj."
ENGLISH = "Maria reads a book in the garden in Cluj."
FRENCH = "Maria lit un livre dans le jardin de Cluj."


def test_the_share_is_counted_in_letters_and_spares_names():
    patchy = "Maria CITEȘTE un livre dans grădina de Cluj."
    shares = leftover_shares([FRENCH, patchy, ""], ROMANIAN, ENGLISH, [FRENCH])
    assert shares == [0, pytest.approx(14 / 36), 0]


def test_a_lone_word_is_no_evidence():
    assert leftover_shares([FRENCH.replace("livre", "carte")], ROMANIAN, ENGLISH, [FRENCH]) == [0]


def test_a_word_that_the_pivots_beam_also_finds_is_shared():
    text = "Maria citește une carte dans le jardin de Cluj."
    assert leftover_shares([text], ROMANIAN, ENGLISH, [FRENCH]) > [0]
    assert leftover_shares([text], ROMANIAN, ENGLISH, [FRENCH, "Maria lit une carte."]) == [0]


def test_close_languages_may_share_many_words():
    spanish, english = "La casa grande está cerca de la costa.", "The big house is near the coast."
    direct, pivoted = "A casa grande está perto da costa.", "A casa grande fica perto do litoral."
    assert leftover_shares([direct], spanish, english, [pivoted]) == [0]


def test_a_script_without_spaces_is_counted_by_characters():
    shares = leftover_shares(
        ["The 小猫 sleeps."], "小猫在睡觉。", "Le chat dort.", ["The cat sleeps."]
    )
    assert shares == [pytest.approx(2 / 11)]
