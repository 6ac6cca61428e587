"""The guards on short cases. All texts and expected flags here are model-labelled."""
# ruff: noqa: E501

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pivotmt.core.languages import CODES, resolve_language
from pivotmt.guards import GUARDS, check


def cases(table):
    """Rows of `from>to | source | output`."""
    return pytest.mark.parametrize("row", [row.strip() for row in table.strip().splitlines()])


def flags(row):
    direction, source, text = (cell.strip() for cell in row.split("|"))
    source_language, language = map(resolve_language, direction.split(">"))
    return check(source, source_language, text, language)


@cases("""
    de>fr | Zwei Hunde laufen über eine Wiese. | Zwei Hunde laufen über eine Wiese.
    de>en | Ich bin müde. | Ich bin müde.
    de>en | Guten Morgen! | Guten Morgen!
    de>fr | Guten Morgen. | Guten Morgen.
    fr>it | Merci beaucoup. | Merci beaucoup.
    de>it | Danke schön. | Danke schön.
    de>en | DER ZUG FÄHRT HEUTE NICHT WEITER | DER ZUG FÄHRT HEUTE NICHT WEITER
    de>en | Der Zug fährt heute nicht weiter. | "der Zug fährt heute nicht weiter"
    de>en | Zwei Frauen trinken Tee in einem Garten. | Two Frauen trinken Tee in einem Garten.
    de>en | Ein Mann mit einem Hut. | Ein Mann mit einem Hut.
    en>de | The old man sits outside while the children are playing with their dog. | Der alte Mann sitzt draußen, while the children are playing with their dog.
    en>de | The dog is in the garden. | The dog is in the garden.
    en>de | A man on a bike. | A man on a bike.
    es>pt | Los niños juegan con una pelota en la calle. | Los niños juegan con una pelota en la calle.
    es>ast | Los niños juegan con su perro en la calle. | Los niños juegan con su perro en la calle.
    cs>sk | Děti si hrají s míčem na ulici. | Děti si hrají s míčem na ulici.
    ru>uk | Дети играют с мячом на улице. | Дети играют с мячом на улице.
    ru>en | Спасибо | Спасибо
    zh>en | 孩子们在街上玩球。 | 孩子们在街上玩球
    zh>ja | 孩子们在街上玩球。 | 孩子们在街上玩球。
    zh>zh-TW | 这个问题还没有解决。 | 这个问题还没有解决。
    th>en | เด็กๆ เล่นบอลบนถนน | เด็กๆ เล่นบอลบนถนน
    hi>mr | बच्चे सड़क पर गेंद से खेल रहे हैं। | बच्चे सड़क पर गेंद से खेल रहे हैं।
    en>fon | The children are playing in the street. | The children are playing in the street.
""")
def test_a_copy_is_flagged(row):
    assert flags(row) in (["copy"], ["copy", "wrong_language"])


@cases("""
    en>it | John Smith. | John Smith.
    en>de | Manchester United. | Manchester United.
    de>fr | Bayern München. | Bayern München.
""")
def test_a_name_with_a_stop_is_no_copy(row):
    assert flags(row) == []


@cases("""
    de>cs | Eine Frau liest im Park ein Buch. | A woman is reading a book in the park.
    de>fr | Der Hund schläft. | The dog is sleeping.
    de>fr | Eine Frau liest im Park ein Buch. | Una mujer lee un libro en el parque.
    en>pt | The children play with a ball in the street. | Los niños juegan con una pelota en la calle.
    en>cs | The children play with a ball in the street. | Deti sa hrajú s loptou na ulici pred domom.
    en>ast | The children play with a ball in the street. | Los niños están jugando con una pelota en la calle.
    en>uk | The children play with a ball in the street. | Дети играют с мячом на улице.
    en>ur | The children play with a ball in the street. | बच्चे सड़क पर गेंद से खेल रहे हैं।
    en>ps | The children play with a ball in the street. | بچے سڑک پر گیند سے کھیل رہے ہیں۔
    en>ja | The children play with a ball in the street. | 孩子们正在街上一起玩球。
    en>zh | The children play with a ball in the street. | 子供たちは通りでボールで遊んでいます。
    en>zh-TW | This question has not been settled yet. | 这个问题还没有解决。
    de>ru | Der Hund schläft. | The dog sleeps.
    de>bam | Die Kinder spielen auf der Straße. | Les enfants jouent avec un ballon dans la rue.
    de>sat | Die Kinder spielen auf der Straße. | The children are playing in the street.
""")
def test_another_language_is_flagged(row):
    assert flags(row) == ["wrong_language"]


@cases("""
    de>en | Ein Hund rennt. | A dog runs runs runs runs.
    de>en | Ein Mann steht am Ufer. | A man stands on the shore of the shore of the shore of the shore.
    de>en | Ein Mann steht am Ufer. | A man stands on the shore. A man stands on the shore.
    de>en | Ein Mann mit Hut. | A man in a hat and a red hat and a blue hat and a red hat and a tall hat and a red hat.
    de>en | Ein Hund rennt. | A dog runsunsunsunsunsunsunsunsunsunsuns.
    de>en | Ein Hund rennt. | A dog runs. . . . . . . . . . . . . .
    de>en | Ein Hund rennt. | A dog runs!!!!!!!!!!!!!!!!!!!!
    de>en | Sie rufen: Tor, Tor, Tor! | They shout: goal, goal, goal, goal, goal, goal, goal, goal!
    de>en | Die Frau, die die Tür öffnet. | The woman who opens the door the door the door.
    en>zh | A dog runs on the grass. | 一只狗在草地上草地上草地上草地上跑。
    en>th | A dog runs on the grass. | สุนัขวิ่งบนหญ้าบนหญ้าบนหญ้าบนหญ้า
""")
def test_a_loop_is_flagged(row):
    assert flags(row) == ["loop"]


@cases("""
    de>en | Der Zug fährt von Gleis 2 ab. | The train leaves from the platform.
    de>en | Ein Zug fährt von Gleis 1 ab. | A train leaves from platform 7.
    de>en | X1 gibt X2 einen Ball. | He gives X2 a ball.
    de>en | Es kostet 100 Euro. | It costs 1000 euros.
    de>en | Es kostet 10.000 Euro. | It costs 10 euros.
    de>en | Es kostet 2,5 Euro. | It costs 25 euros.
    de>en | Es kostet 12,50 Euro. | It costs 50.12 euros.
    de>en | Es kostet 2.350,75 Euro. | It costs 2,350.57 euros.
    de>en | Es kostet 3 Millionen Euro. | It costs 3 billion euros.
    de>en | Es kostet 3 Millionen Euro. | It costs 3 euros.
    de>en | Sie kauft 14 Äpfel. | She buys fifteen apples.
    de>en | Sie kauft 7 Äpfel. | She buys seventeen apples.
    de>en | Sie kauft 20 Äpfel. | She buys twenty-five apples.
    de>en | Sie kauft 6 Äpfel. | She buys sixty apples.
    de>en | Es sind 5 Männer und 5 Frauen. | There are 5 men and 6 women.
    de>en | Der Zug fährt um 07:45 ab. | The train leaves at 7:54.
    de>en | Der Zug fährt um 20:30 ab. | The train leaves at 9:30 pm.
    de>en | Sie kam am 12.03.2020 an. | She arrived on 13 March 2020.
    de>en | Sie kam am 12.03.2020 an. | She arrived on 2020-04-12.
    de>fr | Er wurde 1984 geboren. | Il est né en 1948.
    en>zh | About 10,000 people came. | 大约来了10万人。
    en>zh | About 14 people came. | 大约来了四十人。
    en>ar | The room has 25 chairs. | في الغرفة ٢٦ كرسيًا.
    en>sw | The room has 250 chairs. | Chumba kina viti vingi.
    en>yo | The room has 7 chairs. | Yàrá náà ní àga 9.
""")
def test_a_lost_or_changed_number_is_flagged(row):
    assert flags(row) == ["lost_number"]


@cases("""
    de>en | Sie kauft 14 Äpfel. | She buys fourteen apples.
    de>en | Sie kauft 125 Äpfel. | She buys one hundred and twenty-five apples.
    de>en | Sie kauft 100 Äpfel. | She buys a hundred apples.
    de>en | Sie kauft zwölf Äpfel. | She buys 12 apples.
    de>en | Er wohnt im 3. Stock. | He lives on the third floor.
    en>de | She buys 21 apples. | Sie kauft einundzwanzig Äpfel.
    en>de | A 13-year-old boy won. | Ein dreizehnjähriger Junge gewann.
    en>fr | She buys 80 apples. | Elle achète quatre-vingts pommes.
    en>fr | It was built in the 19th century. | Il a été construit au XIXe siècle.
    en>cs | She came with 3 dogs. | Přišla se třemi psy.
    en>ru | She came with 25 dogs. | Она пришла с двадцатью пятью собаками.
    en>ur | She buys 14 apples. | وہ چودہ سیب خریدتی ہے۔
    en>ps | It lasted 48 hours. | دا اته څلوېښت ساعته دوام وکړ.
    en>ast | She buys 30 apples. | Ella merca trenta mazanes.
    en>yo | The room has 7 chairs. | Yàrá náà ní àga méje.
    en>zh | About 14 people came. | 大约来了十四人。
    en>zh | About 10,000 people came. | 大约来了1万人。
    en>zh | About 10,000 people came. | 大约来了一万人。
    en>zh | It costs 2.5 million dollars. | 它价值250万美元。
    en>ja | It costs 350 million yen. | 3億5000万円かかります。
    en>ko | About 25,000 people came. | 약 2만 5천 명이 왔다.
    en>hi | It costs 2.5 million rupees. | इसकी कीमत २५ लाख रुपये है।
    en>hi | It costs 250,000 rupees. | इसकी कीमत 2,50,000 रुपये है।
    en>ar | It costs 1,250.5 dinars. | يكلف ١٬٢٥٠٫٥ دينار.
    en>th | The room has 25 chairs. | ห้องนี้มีเก้าอี้ ๒๕ ตัว
    en>es | It costs 5 billion euros. | Cuesta 5000 millones de euros.
    en>de | It costs 5 billion euros. | Es kostet 5 Milliarden Euro.
    en>de | It costs $5m. | Es kostet 5 Millionen Dollar.
    en>sw | It costs 2,500,000 shillings. | Inagharimu shilingi milioni 2.5.
    de>fr | Es kostet 12.500,50 Euro. | Cela coûte 12 500,5 euros.
    de>fr | Es kostet 12,50 Euro. | Cela coûte 12 euros 50.
    de>en | Es kostet 12'500 Franken. | It costs 12,500 francs.
    de>en | Es sind -5 Grad. | It is minus 5 degrees.
    de>en | Es sind -5 Grad. | It is −5 degrees.
    de>en | Es sind -5 Grad. | It is 5 degrees below zero.
    de>en | Lies die Seiten 5-10. | Read pages 5 to 10.
    de>en | Der Raum hat 20 m². | The room has 20 square metres.
    de>en | Nimm 1/2 Tasse Zucker. | Take half a cup of sugar.
    de>en | Nimm 0,5 Liter Milch. | Take ½ litre of milk.
    de>en | Der Zug fährt um 20:30 ab. | The train leaves at 8.30 pm.
    de>en | Der Zug fährt um 15 Uhr ab. | The train leaves at 3 p.m.
    de>en | Der Zug fährt um 15:00 Uhr ab. | The train leaves at three o'clock.
    de>fr | Der Zug fährt um 07:45 ab. | Le train part à 7 h 45.
    en>fr | The train leaves at 3 pm. | Le train part à 15h00.
    en>ja | The train leaves at 8:30. | 電車は8時半に出発します。
    de>en | Sie kam am 12.03.2020 an. | She arrived on March 12, 2020.
    de>en | Sie kam am 12.03.2020 an. | She arrived on 2020-03-12.
    de>fr | Sie kam am 12.1.21 an. | Elle est arrivée le 12/01/2021.
    cs>en | Koncert je dnes v 17,30. | The concert is today at 17:30.
    en>de | She arrived on 03/25/2020. | Sie kam am 25. März 2020 an.
    fr>en | Elle est arrivée le 25/03/2020. | She arrived on 25 March 2020.
    cs>en | Přijela 12. 3. 2020 večer. | She arrived on the evening of 12 March 2020.
    zh>en | 她于2020年3月12日到达。 | She arrived on 12 March 2020.
    en>fr | It began in the 1960s. | Cela a commencé dans les années 60.
    zh>en | 它始于20世纪60年代。 | It began in the 1960s.
    en>de | The 1995-96 season was long. | Die Saison 1995/1996 war lang.
    en>de | Call 030 1234567 now. | Rufen Sie jetzt 030-1234567 an.
    en>de | Call 555 123 4567 now. | Rufen Sie jetzt 555-123-4567 an.
    en>de | Take rooms 101, 102 and 103. | Nimm die Zimmer 101 und 102 und 103.
""")
def test_a_number_in_another_form_is_clean(row):
    assert flags(row) == []


@cases("""
    de>en | Das Rad kostet 450 € im Laden. | The bicycle costs $450 in the shop.
    de>en | Das Haus kostet 2 Millionen Euro. | The house costs 2 million dollars.
    en>fr | The house costs £2.5m now. | La maison coûte 2,5 millions d'euros.
    de>en | Der Hund wiegt 18 kg und läuft. | The dog weighs 18 lbs and runs.
    de>en | Nimm täglich 5 mg davon. | Take 5 g of it daily.
    en>ru | The town is 12 miles away. | Город находится в 12 километрах.
    en>zh | The town is 12 miles away. | 小镇在12公里以外。
    en>de | Heat it to 90 °F first. | Erhitze es zuerst auf 90 Grad Celsius.
""")
def test_a_swapped_unit_is_flagged(row):
    assert flags(row) == ["changed_unit"]


@cases("""
    de>en | Das Rad kostet 450 € im Laden. | The bicycle costs EUR 450 in the shop.
    de>en | Der Hund wiegt 18 Pfund. | The dog weighs 18 lbs.
    en>de | The bicycle costs £450. | Das Rad kostet 450 Pfund.
    en>de | It is 5 km (3 miles) away. | Es ist 5 km (3 Meilen) entfernt.
    en>de | Take 5 kg of flour and 5 g of salt. | Nimm 5 g Salz und 5 Kilo Mehl.
    en>fr | He drove at 50 mph. | Il roulait à 50 miles par heure.
    en>es | The ticket costs $20. | El boleto cuesta 20 pesos.
    en>my | It is far from the tower. | တာ၀ါႏွင့္ ၄င္းသည္ ေ၀းသည္။
    my>en | တာ၀ါႏွင့္ ၄င္းသည္ ေ၀းသည္။ | It is far from the tower.
    en>yo | The man is 45 years old. | Ọkùnrin náà jẹ́ ẹni ọdún márùndínláàádọ́ta.
    en>pa | It has 2.4 million viewers. | ਇਸ ਦੇ ੨੪ ਲੱਖ ਦਰਸ਼ਕ ਹਨ।
    en>hy | It has 2.4 million viewers. | Այն ունի 2.4 միլիոն դիտող։
    ru>en | Там живёт 2 миллиона 400 тысяч человек. | 2.4 million people live there.
    en>knc_Latn | The children are playing in the street today. | Duliwa dawal lan biske sadin ku
""")
def test_units_and_unknown_ways_of_writing_are_clean(row):
    assert flags(row) == []


@cases("""
    de>en | Der Verein fördert seit Jahren junge Musiker aus der Region. | The association supports young musicians, and young musicians support the association.
    de>en | Die Firma baut Pumpen und liefert sie in alle Welt. | The company is a company that the company founded.
""")
def test_words_that_come_back_where_the_source_has_none_are_a_loop(row):
    assert flags(row) == ["loop"]


@cases("""
    de>en | Das Zimmer war klein. | The room was small, but the staff were friendly and we would happily stay here again next summer.
    en>zh | Write a poem. | 春风吹过山岗，花儿悄悄开放，小溪唱着歌谣，流向遥远的地方，孩子们在田野里奔跑。
""")
def test_an_output_that_says_far_more_is_too_long(row):
    assert flags(row) == ["too_long"]


@cases("""
    en>de | Who wrote this old song? | Dieses alte Lied schrieb Schubert.
    en>ja | Where does the river end? | その川は北の海で終わります。
    ar>en | أين تقع المحطة الجديدة؟ | The new station is in the north.
""")
def test_a_statement_for_a_question_is_unfaithful(row):
    assert flags(row) == ["unfaithful"]


@cases("""
    en>ja | Where does the river end? | その川はどこで終わりますか。
    en>el | Where does the river end? | Πού τελειώνει το ποτάμι;
    en>de | She said: "Who wrote this song?" | Sie fragte, wer das Lied geschrieben habe.
    de>en | Allmählich wurde es hell. | Little by little it grew light.
    en>de | FAQ | Häufig gestellte Fragen
    en>kik | The school has 250 pupils. | Cukuru ĩyo ĩrĩ na arutwo magana meerĩ ma mĩrongo ĩtano.
""")
def test_a_question_an_idiom_a_term_or_a_number_in_another_form_is_clean(row):
    assert flags(row) == []


def test_a_run_of_spaces_is_a_loop():
    assert flags(f"de>en | Ein Hund rennt. | A dog{' ' * 30_000}runs.") == ["loop"]


@cases("""
    de>en | {name} spielt im Garten. | Name plays in the garden.
    de>en | %s gibt %s einen Ball. | %s gives him a ball.
    de>en | Ein <b>großer</b> Hund springt. | A <b>big dog jumps.
    de>en | Siehe https://example.org/a dazu. | See https://example.org/b for this.
    de>en | Siehe https://example.org/a dazu. | See https://example.org/about for this.
    de>en | Schreib an kurs@example.org bitte. | Please write to course@example.org.
""")
def test_a_lost_placeholder_is_flagged(row):
    assert flags(row) == ["lost_placeholder"]


@cases("""
    de>en | Ein Hund rennt. |
    de>en | Ein Hund rennt. | ...
    de>en | ... |
    de>en | Ein Mann mit einem Hut geht über die Brücke. | A man with a
    de>fr | Zwei Kinder spielen am Strand mit einem roten Ball. | Deux enfants jouent sur la plage avec un
    en>de | It rains all day. She opens her umbrella and runs. | Es regnet den ganzen Tag lang.
    en>zh | An old man reads the paper while two children play in the garden. | 一位老人在看报。
    zh>en | 一位老人在看报纸，两个孩子在花园里和狗玩耍。 | An old man is reading.
""")
def test_a_cut_output_is_flagged(row):
    assert flags(row) == ["truncated"]


@pytest.mark.parametrize("mark", ["<unk>", "\u2047", "\ufffd"])
def test_unknown_characters_count_only_beyond_the_sources(mark):
    assert flags(f"de>en | Ein Hund bellt. | A dog {mark} barks.") == ["unknown_characters"]
    assert flags(f"de>en | Ein {mark} Hund bellt. | A {mark} dog barks.") == []


@cases("""
    de>en | Hotel | Hotel
    en>de | OK. | OK.
    en>fr | important | important
    de>fr | Angela Merkel | Angela Merkel
    de>fr | Angela Merkel. | Angela Merkel.
    de>fr | Ludwig van Beethoven | Ludwig van Beethoven
    de>fr | Frankfurter Allgemeine Zeitung | Frankfurter Allgemeine Zeitung
    en>de | The Lord of the Rings | The Lord of the Rings
    en>de | New York, Los Angeles, San Francisco. | New York, Los Angeles, San Francisco.
    en>de | Paris, London, Madrid and Lisbon | Paris, London, Madrid und Lissabon
    en>zh | iPhone 15 Pro Max | iPhone 15 Pro Max
    en>ru | Install Microsoft Visual Studio Code. | Установите Microsoft Visual Studio Code.
    en>ja | Run git rebase now. | 今すぐ git rebase を実行。
    de>fr | Er singt „I want to hold your hand tonight“. | Il chante « I want to hold your hand tonight ».
    en>de | She works at the Massachusetts Institute of Technology. | Sie ist am Massachusetts Institute of Technology.
    de>en | The line is in English already. | The line is in English already.
    de>en | 12:30 | 12:30
    de>en | https://example.org/karte | https://example.org/karte
    hr>bs | Djeca se igraju loptom na ulici. | Djeca se igraju loptom na ulici.
    es>pt | A casa. | A casa.
    es>gl | Ana come pan. | Ana come pan.
    en>fr | Thank you very much. | Merci.
    de>en | Herzlichen Glückwunsch zum Geburtstag! | Happy birthday!
    de>en | Geschwindigkeitsbegrenzung | Speed limit
    fr>en | Qu'est-ce que c'est que ça ? | What's that?
    en>zh | A man is riding a bicycle down the street. | 一名男子在街上骑车。
    en>th | A man is riding a bicycle down the street. | ผู้ชายขี่จักรยานบนถนน
    de>en | Nein, nein, nein! | No, no, no, no!
    de>en | Los, los, los! | Come on, come on, come on!
    zh>en | 哈哈哈哈哈 | Hahahahahahahaha
    de>es | Tooooor! | ¡Goooooooooooooooool!
    de>fr | Wir waschen uns. | Nous nous lavons.
    de>fr | Raum 1, Raum 2, Raum 3, Raum 4. | Salle 1, salle 2, salle 3, salle 4.
    de>fr | Es sind eine Billion Sterne. | Il y a 1 000 000 000 000 étoiles.
    de>en | {name} sieht {count} Hunde. | {count} dogs are seen by {name}.
    en>ko | See https://example.org/a for this. | https://example.org/a를 참조하세요.
    de>en | Das ist gut 👍😂 | That is good 👍 😂
    de>ru | X1 gibt X2 einen Ball. | X1 даёт X2 мяч.
    de>en | X1 X2 X3 X4 Hallo | X1 X2 X3 X4 Hello
    en>tpi | The children are playing in the street. | Ol pikinini i pilai long rot.
    en>pap | The children are playing in the street. | E muchanan ta hunga riba kaya.
""")
def test_what_only_looks_wrong_is_clean(row):
    assert flags(row) == []


def test_decomposed_letters_are_the_same_letters():
    row = "de>fr | Zwei Ma\u0308dchen u\u0308ben fu\u0308r sich. | Zwei Mädchen üben für sich."
    assert "copy" in flags(row)


def test_the_result_is_the_callers_to_change():
    check("Ein Hund rennt.", "deu_Latn", "", "eng_Latn").append("failed")
    assert check("Ein Hund rennt.", "deu_Latn", "", "eng_Latn") == ["truncated"]


def test_very_long_numbers_and_loops_are_judged():
    digits = "7" * 5000
    assert flags(f"de>en | Die Zahl {digits} endet. | The number {digits} ends.") == []
    assert "lost_number" in flags(f"de>en | Die Zahl 1{digits} endet. | The number {digits} ends.")
    assert "loop" in flags("de>en | Die Zahl 5 endet. | The number " + "5 " * 5000)
    assert "loop" in flags("de>en | Die Zahl endet. | The number 1" + "0" * 200)


@pytest.mark.parametrize("language", CODES)
def test_every_language_can_be_judged(language):
    assert "lost_number" in check("Page 4711 of 37.", "eng_Latn", "4117 / 37.", language)


PIECES = ["1", "0", "25", "٣", ".", ",", ":", "/", "-", " ", "万", "千", " million", "h", "a", "\n"]
TEXTS = st.one_of(
    st.text(st.characters(), max_size=40), st.lists(st.sampled_from(PIECES)).map("".join)
)
LANGUAGES = st.sampled_from(["eng_Latn", "zho_Hans", "pbt_Arab", "fon_Latn"])


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(TEXTS, LANGUAGES, TEXTS, LANGUAGES)
def test_any_text_gets_a_verdict_and_nothing_is_lost_from_itself(source, first, text, second):
    assert set(check(source, first, text, second)) <= set(GUARDS)
    assert set(check(source, first, source + " ", second)) <= {"copy", "wrong_language"}


@pytest.mark.slow
def test_the_guards_import_no_torch():
    code = (
        "import sys; from pivotmt.guards import check;"
        "check('Es sind 3 Hunde im Garten.', 'deu_Latn', 'There are three dogs.', 'fra_Latn');"
        "sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
