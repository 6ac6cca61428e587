"""Number words that Unicode CLDR's spelling rules lack, by locale."""

# Each row starts at its key and counts in ones; "|" separates spellings of one number.
_ROWS = {
    "ast": {
        0: "cero un|unu|una|primer dos|segundu tres|tercer cuatro|cuartu cinco|quintu seis|sestu "
        "siete ocho nueve diez once doce|dolce trece|trelce catorce quince dieciséis|selce "
        "diecisiete dieciocho diecinueve venti",
        30: "trenta", 40: "cuarenta|cuaranta", 50: "cincuenta", 60: "sesenta", 70: "setenta",
        80: "ochenta", 90: "noventa", 100: "cien|cientu", 1000: "mil", 10**6: "millón",
    },
    "ps": {
        0: "صفر یو|لومړی دوه|دوو|دویم|دوهم درې|دریم څلور پنځه|پنځو|پنځم شپږ اووه|اوه|اووم "
        "اته|اتو|اتم نهه|نهو|نهم لس یوولس|یولس دولس|دوولس دیارلس څوارلس|څورلس پنځلس شپاړس|شپاړلس "
        "اوولس|اولس اتلس نولس|نوولس|نورلس شل|ویشت",
        30: "دېرش", 40: "څلوېښت", 50: "پنځوس", 60: "شپېته", 70: "اویا", 80: "اتیا", 90: "نوي",
        100: "سل|سوه|سوو", 1000: "زر|زره", 10**5: "لک|لاکه", 10**6: "ملیون|میلیون",
    },
    "ur": {
        0: "صفر ایک|پہل|یکم دو|دوسر تین|تیسر چار|چوتھ پانچ چھ سات آٹھ نو دس گیارہ بارہ تیرہ چودہ "
        "پندرہ سولہ سترہ اٹھارہ انیس بیس اکیس بائیس تئیس چوبیس پچیس چھبیس ستائیس اٹھائیس انتیس تیس",
        40: "چالیس", 45: "پینتالیس", 48: "اڑتالیس", 50: "پچاس", 60: "ساٹھ", 70: "ستر",
        75: "پچھتر", 80: "اسی", 90: "نوے", 100: "سو", 1000: "ہزار", 10**5: "لاکھ",
        10**6: "ملین", 10**7: "کروڑ",
    },
}  # fmt: skip
WORD_LISTS = {
    locale: {
        start + step: words.split("|")
        for start, row in rows.items()
        for step, words in enumerate(row.split())
    }
    for locale, rows in _ROWS.items()
}

# Everyday words and irregular forms, in languages that CLDR does spell.
OTHER_WORDS = {
    "ar": {3: "ثلاث", 4: "أربع", 5: "خمس", 6: "ست", 7: "سبع", 8: "ثمان", 9: "تسع", 10: "عشر"},
    "cs": {
        1: "jedn první", 2: "dvou dvěma oba druhý", 3: "třech třem třetí", 4: "čtvrtý",
        5: "pěti pátý", 6: "šesti", 7: "sedmi", 8: "osmi osmý", 9: "devíti devátý", 10: "desátý",
    },
    "de": {2: "beide doppelt", 12: "dutzend", 100: "hundert", 1000: "tausend"},
    "en": {
        0: "nil", 1: "a an once single", 2: "both twice double couple pair", 4: "quarter",
        12: "dozen noon", 100: "century",
    },
    "fr": {10: "dizaine", 12: "douzaine midi", 20: "vingtaine", 100: "centaine siècle"},
    "uk": {
        1: "одного перший", 2: "двох двоє другий", 3: "трьох троє третій", 4: "четвертий четверо",
        6: "шести шостий", 7: "семи сьомий", 8: "восьми",
    },
    "zh": {2: "两 双", 100: "百分之百"},
    "zh_Hant": {2: "兩 雙", 100: "百分之百"},
    "yue": {2: "兩 雙", 100: "百分之百"},
}  # fmt: skip
