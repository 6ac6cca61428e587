import pytest

from pivotmt.text.lists import item_mark_length


@pytest.mark.parametrize(
    "mark",
    [
        "1. ",
        "12) ",
        "a) ",
        "(b) ",
        "(iv) ",
        "2.1 ",
        "2.1.3 ",
        "c. ",
        "б) ",
        "- [x] ",
        "①",
        "（2）",
        "3、",
    ],
)
def test_an_items_mark_is_set_aside(mark):
    assert item_mark_length(f"{mark}Äpfel waschen.", "deu_Latn") == len(mark)


@pytest.mark.parametrize(
    "text", ["3. Mai ist frei.", "2. großer Preis", "2.5 kg Mehl", "d. h. nein", "1990 war es so."]
)
def test_a_number_that_belongs_to_its_sentence_stays(text):
    assert item_mark_length(text, "deu_Latn") == 0
