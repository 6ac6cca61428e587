"""Two fixed, small texts: one on which int8 is calibrated, and another on which it is checked."""

from itertools import permutations

from ..core.records import Json
from .model import Forced, LoadedModel

CALIBRATION = {
    "eng_Latn": (
        "A woman is carrying two heavy bags across the street.",
        "The government said on Monday that 14 schools would stay closed until May.",
        "Why didn't you tell me?",
    ),
    "deu_Latn": (
        "Eine Frau trägt zwei schwere Taschen über die Straße.",
        "Die Regierung teilte am Montag mit, dass 14 Schulen bis Mai geschlossen bleiben.",
        "Warum hast du es mir nicht gesagt?",
    ),
    "fra_Latn": (
        "Une femme traverse la rue avec deux sacs lourds.",
        "Le gouvernement a annoncé lundi que 14 écoles resteraient fermées jusqu'en mai.",
        "Pourquoi tu ne me l'as pas dit ?",
    ),
    "rus_Cyrl": (
        "Женщина несёт через улицу две тяжёлые сумки.",
        "В понедельник правительство сообщило, что 14 школ останутся закрытыми до мая.",
        "Почему ты мне не сказал?",
    ),
}

# Each language is translated into the next that the model knows, so the scripts alternate.
_CHECK = {
    "eng_Latn": (
        "Heavy rain flooded the old bridge, so the farmers could not reach the market.",
        "Two children in red shirts are playing with a dog on the beach.",
    ),
    "zho_Hans": (
        "大雨淹没了那座旧桥，所以农民们无法到达市场。",
        "两个穿红色衬衫的孩子正在海滩上和一只狗玩耍。",
    ),
    "arb_Arab": (
        "غمرت الأمطار الغزيرة الجسر القديم، فلم يتمكن المزارعون من الوصول إلى السوق.",
        "يلعب طفلان يرتديان قميصين أحمرين مع كلب على الشاطئ.",
    ),
    "deu_Latn": (
        "Starker Regen überflutete die alte Brücke, sodass die Bauern den Markt nicht erreichten.",
        "Zwei Kinder in roten Hemden spielen am Strand mit einem Hund.",
    ),
    "hin_Deva": (
        "भारी बारिश से पुराना पुल डूब गया, इसलिए किसान बाज़ार नहीं पहुँच सके।",
        "लाल कमीज़ पहने दो बच्चे समुद्र तट पर एक कुत्ते के साथ खेल रहे हैं।",
    ),
    "ukr_Cyrl": (
        "Сильний дощ затопив старий міст, тому фермери не змогли дістатися до ринку.",
        "Двоє дітей у червоних сорочках граються із собакою на пляжі.",
    ),
    "kor_Hang": (
        "폭우로 오래된 다리가 물에 잠겨서 농부들은 시장에 갈 수 없었다.",
        "빨간 셔츠를 입은 두 아이가 해변에서 개와 놀고 있다.",
    ),
    "fra_Latn": (
        "De fortes pluies ont inondé le vieux pont, et les paysans n'ont pas pu aller au marché.",
        "Deux enfants en chemise rouge jouent avec un chien sur la plage.",
    ),
    "tha_Thai": (
        "ฝนตกหนักจนน้ำท่วมสะพานเก่า ชาวนาจึงไปตลาดไม่ได้",
        "เด็กสองคนใส่เสื้อสีแดงกำลังเล่นกับสุนัขบนชายหาด",
    ),
    "ell_Grek": (
        "Η δυνατή βροχή πλημμύρισε την παλιά γέφυρα, και οι αγρότες δεν έφτασαν στην αγορά.",
        "Δύο παιδιά με κόκκινα πουκάμισα παίζουν με έναν σκύλο στην παραλία.",
    ),
    "jpn_Jpan": (
        "大雨で古い橋が水につかり、農家の人たちは市場に行けなかった。",
        "赤いシャツを着た二人の子どもが浜辺で犬と遊んでいる。",
    ),
    "tam_Taml": (
        "கனமழையால் பழைய பாலம் மூழ்கியதால், விவசாயிகளால் சந்தைக்குச் செல்ல முடியவில்லை.",
        "சிவப்புச் சட்டை அணிந்த இரண்டு குழந்தைகள் கடற்கரையில் ஒரு நாயுடன் விளையாடுகிறார்கள்.",
    ),
}

_Texts = dict[str, tuple[str, ...]]


def probe_scores(model: LoadedModel) -> list[float]:
    """The log-probability of every token of the calibrating translations, in one pass."""
    texts = _known(model, CALIBRATION)
    directions = list(permutations(texts, 2))[:6]
    inputs = [item for direction in directions for item in _inputs(texts, *direction)]
    scores = model.token_scores(model.forced_pairs(inputs))
    return [score for sentence in scores for score in sentence]


def checking_pairs(model: LoadedModel) -> list[list[Forced]]:
    """For each direction, translations that share no sentence with the calibrating ones."""
    texts = _known(model, _CHECK)
    languages = list(texts)
    return [
        model.forced_pairs(_inputs(texts, source, target))
        for source, target in zip(languages, languages[1:] + languages[:1], strict=True)
    ]


def _known(model: LoadedModel, texts: _Texts) -> _Texts:
    """The texts in the model's languages. If under two fit, any two are labelled as its own."""
    known = model.vocabulary.languages
    some = {code: lines for code, lines in texts.items() if code in known}
    return some if len(some) > 1 else dict(zip(known[:2], texts.values(), strict=False))


def _inputs(texts: _Texts, source: str, target: str) -> list[Json]:
    pairs = zip(texts[source], texts[target], strict=True)
    return [{"given": [source, given], "text": [target, text]} for given, text in pairs]
